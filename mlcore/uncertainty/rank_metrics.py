"""First-order approximations of rank-based metrics on resamples, since sorting each one is too slow.

A row's influence is the derivative of the metric with respect to that row's weight. For AUC, this is DeLong's
method.
"""

import numpy as np
lazy from scipy.special import expit, logit

from mlcore.uncertainty.resamples import Resamples
from mlcore.uncertainty.sum_metrics import ResampledMetric, average_resamples_over_targets


class _RowOrder:
    """The rows ordered by `values`, for cumulative sums of weights."""

    def __init__(self, values: np.ndarray) -> None:
        self.ranks = np.unique(values, return_inverse=True)[1]

    def sum_below(self, weights: np.ndarray, tie_share: float = 0.5) -> np.ndarray:
        """Return for each row the total weight of lower rows, plus `tie_share` of that of equal rows."""
        rank_weights = np.bincount(self.ranks, weights)
        return (np.cumsum(rank_weights) - (1 - tie_share) * rank_weights)[self.ranks]

    def sum_above(self, weights: np.ndarray, tie_share: float = 0.5) -> np.ndarray:
        """Return for each row the total weight of higher rows, plus `tie_share` of that of equal rows."""
        return weights.sum() - self.sum_below(weights, 1 - tie_share)


def _shift_on_logit_scale(score: float, shifts: np.ndarray) -> np.ndarray:
    """Apply `shifts` to `score` on the logit scale, which reproduces the skew of a score near 0 or 1."""
    if not 0 < score < 1:
        return np.full(len(shifts), score)
    return expit(logit(score) + shifts / (score * (1 - score)))


def _resample_auc(truth: np.ndarray, scores: np.ndarray, resamples: Resamples) -> np.ndarray:
    is_positive, order = truth == 1, _RowOrder(scores)
    if is_positive.all() or not is_positive.any():
        return np.full(len(resamples.weights), 0.5)
    positive_count, negative_count = is_positive.sum(), (~is_positive).sum()
    # For each row, the share of the other class's rows with which it is correctly ordered.
    concordance = np.where(
        is_positive,
        order.sum_below(~is_positive) / negative_count,
        order.sum_above(is_positive) / positive_count,
    )
    auc = concordance[is_positive].mean()
    influence = (concordance - auc) / np.where(is_positive, positive_count, negative_count)
    return _shift_on_logit_scale(auc, resamples.compute_shifts(influence))


def _resample_auc_one_vs_rest(
    truth: np.ndarray, probabilities: np.ndarray, resamples: Resamples
) -> np.ndarray:
    if probabilities.ndim == 1:
        return _resample_auc(truth, probabilities, resamples)
    return np.mean(
        [_resample_auc(truth == code, probabilities[:, code], resamples) for code in np.unique(truth)], axis=0
    )


def _resample_average_precision(truth: np.ndarray, scores: np.ndarray, resamples: Resamples) -> np.ndarray:
    is_positive, order = truth == 1, _RowOrder(scores)
    if not is_positive.any():
        return np.zeros(len(resamples.weights))
    retrieved_counts = order.sum_above(np.ones(len(truth)), tie_share=1)
    precision = order.sum_above(is_positive, tie_share=1) / retrieved_counts
    score = precision[is_positive].mean()
    # A row also changes the precision at each positive row that it does not score below.
    numerator_effect, denominator_effect = (
        order.sum_below(is_positive * factor / retrieved_counts, tie_share=1) for factor in (1, precision)
    )
    influence = is_positive * (precision - score + numerator_effect) - denominator_effect
    return _shift_on_logit_scale(score, resamples.compute_shifts(influence / is_positive.sum()))


def _resample_spearman(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    orders = _RowOrder(truth), _RowOrder(predicted)
    ranks = [order.sum_below(np.ones(len(truth))) - len(truth) / 2 for order in orders]
    norms = [float(np.linalg.norm(centred)) for centred in ranks]
    if not all(norms):
        return np.zeros(len(resamples.weights))
    x, y = (centred / norm for centred, norm in zip(ranks, norms, strict=True))
    score = x @ y
    influence = x * y - score * (x * x + y * y) / 2
    # A row also raises the rank of each row above it.
    influence += orders[0].sum_above(y - score * x) / norms[0] + orders[1].sum_above(x - score * y) / norms[1]
    return 2 * _shift_on_logit_scale((score + 1) / 2, resamples.compute_shifts(influence) / 2) - 1


RANK_METRICS: dict[str, ResampledMetric] = {
    "auc": average_resamples_over_targets(_resample_auc),
    "auc_ovr": _resample_auc_one_vs_rest,
    "average_precision": average_resamples_over_targets(_resample_average_precision),
    "spearman": average_resamples_over_targets(_resample_spearman),
}
