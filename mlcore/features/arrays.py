"""Features for both signals and images.

Signals have the shape samples × channels × time, and images samples × height × width × channels.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import validate_data

# A batch of this size keeps the intermediate arrays in the CPU cache.
MAX_BATCH_VALUES = 250_000


class StatelessExtractor(TransformerMixin, BaseEstimator):
    """A transformer that computes features from each sample alone.

    It has no fitted state, so it can run once before cross-validation without leaking data between folds.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, allow_nd=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, allow_nd=True, reset=False)
        if X.ndim == 2:
            X = X[:, None, :]
        batches = gen_batches(len(X), max(1, MAX_BATCH_VALUES // X[0].size))
        return np.concatenate(
            [self._extract_features(X[rows].astype(np.float32)) for rows in batches], dtype=np.float32
        )

    def _extract_features(self, batch: np.ndarray) -> np.ndarray:
        """Return a row of features for each sample of the float32 `batch`."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class Flatten(StatelessExtractor):
    """All values of a sample, flattened to one row."""

    def _extract_features(self, batch: np.ndarray) -> np.ndarray:
        return batch.reshape(len(batch), -1)


class MeanDeviation(StatelessExtractor):
    """The mean and the standard deviation of each channel."""

    def _extract_features(self, batch: np.ndarray) -> np.ndarray:
        axes = (1, 2) if batch.ndim == 4 else (2,)
        return np.hstack([batch.mean(axes), batch.std(axes)])
