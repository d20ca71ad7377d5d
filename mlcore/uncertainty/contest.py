"""Paired comparison of submissions from their resampled scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr

from mlcore.uncertainty.bootstrap import Bootstrap

# The relative rounding error between two equal scores.
_RELATIVE_TOLERANCE = 1e-12
_SMALLEST_FLOAT = float(np.finfo(float).tiny)


class ConfidenceInterval(NamedTuple):
    """The bounds of a score at the bootstrap's confidence level."""

    low: float
    high: float


class Contest:
    """Compares submissions, each identified by its index in `scores`, the results of `Bootstrap.scores`.

    The first `ranked` of them (by default, all) compete for ranks. The others, such as baselines, are only
    compared. `intervals` holds the confidence interval of each.
    """

    def __init__(self, bootstrap: Bootstrap, scores: Sequence[np.ndarray], ranked: int | None = None) -> None:
        matrix = np.array(scores)
        self._critical_value, self._ranked_count = (
            bootstrap.critical_value,
            len(matrix) if ranked is None else ranked,
        )
        self._signed_scores = matrix if bootstrap.key.metric.higher_is_better else -matrix
        # A percentile interval, widened to the critical value, keeps a skewed score within its range.
        bounds = np.quantile(matrix[:, 1:], ndtr([-self._critical_value, self._critical_value]), axis=1)
        self.intervals = [ConfidenceInterval(low, high) for low, high in bounds.T.tolist()]
        # Standard errors and correlations are stored separately, because an outlier's variance may overflow.
        deviations = matrix[:, 1:] - matrix[:, 1:].mean(axis=1, keepdims=True)
        norms = np.hypot.reduce(deviations, axis=1)
        self._unit_deviations = deviations / norms.clip(_SMALLEST_FLOAT)[:, None]
        self._standard_errors = norms / math.sqrt(deviations.shape[1] - 1)

    def leads(self, entry: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the lead of submission `entry` over each submission, and each lead's margin of error."""
        errors = self._standard_errors
        scales = np.maximum(errors, errors[entry]).clip(_SMALLEST_FLOAT)
        entry_errors, other_errors = errors[entry] / scales, errors / scales
        correlations = self._unit_deviations @ self._unit_deviations[entry]
        variances = entry_errors**2 + other_errors**2 - 2 * entry_errors * other_errors * correlations
        margins = self._critical_value * scales * np.sqrt(variances.clip(0))
        score = self._signed_scores[entry, 0]
        return score - self._signed_scores[:, 0], margins.clip(_RELATIVE_TOLERANCE * abs(score))

    def compute_rank_range(self, leads: np.ndarray, margins: np.ndarray) -> tuple[int, int]:
        """Return the best and worst plausible rank of a submission, given its `leads` and `margins`."""
        leads, margins = leads[: self._ranked_count], margins[: self._ranked_count]
        return 1 + int((leads < -margins).sum()), self._ranked_count - int((leads > margins).sum())

    def compute_win_shares(self) -> list[float]:
        """Return the share of resamples that each ranked submission wins. A tie splits the win."""
        scores = self._signed_scores[: self._ranked_count, 1:]
        is_best = scores == scores.max(axis=0, initial=-np.inf)
        return (is_best / is_best.sum(axis=0)).mean(axis=1).tolist()
