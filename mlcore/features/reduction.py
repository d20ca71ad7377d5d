"""Scaling and dimensionality reduction between feature extraction and the model."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_is_fitted, validate_data


class CommonScale(TransformerMixin, BaseEstimator):
    """Centres each column and divides all columns by one common deviation.

    Unlike standardisation, this does not amplify pixels that rarely change.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=[np.float64, np.float32])
        self.mean_ = X.mean(axis=0)
        self.scale_ = float(np.sqrt(X.var(axis=0).mean())) or 1.0
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return (
            validate_data(self, X, dtype=[np.float64, np.float32], reset=False) - self.mean_
        ) / self.scale_


class PrincipalComponents(TransformerMixin, BaseEstimator):
    """PCA to `n_components` dimensions, or to the number of rows or columns if that is smaller."""

    def __init__(self, n_components: int = 50, random_state: Any = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X)
        # The randomised solver's default of seven iterations gives more precision than a model needs.
        self.pca_ = PCA(
            min(self.n_components, *X.shape), iterated_power=2, random_state=self.random_state
        ).fit(X)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pca_.transform(validate_data(self, X, reset=False))
