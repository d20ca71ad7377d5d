"""Metrics that are functions of sums over rows, computed exactly on all resamples at once.

The tests check each against the metric of the same name in `mlcore.metrics`, on every resample.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlcore.debrief.decisions import get_target_columns
from mlcore.metrics.probabilistic import EPSILON
from mlcore.uncertainty.resamples import Resamples

type ResampledMetric = Callable[[np.ndarray, np.ndarray, Resamples], np.ndarray]


def average_resamples_over_targets(function: ResampledMetric) -> ResampledMetric:
    """Extend the single-target `function` to several targets, by averaging over the columns."""

    def compute_mean(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
        pairs = zip(get_target_columns(truth), get_target_columns(predicted), strict=True)
        return np.mean([function(*pair, resamples) for pair in pairs], axis=0)

    return compute_mean


def _divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)


def _count_by_class(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> tuple[np.ndarray, ...]:
    class_count = max(int(truth.max()), int(predicted.max()), 1) + 1
    return (
        resamples.count_codes(truth, class_count),
        resamples.count_codes(predicted, class_count),
        resamples.count_codes(truth, class_count, truth == predicted),
    )


def _resample_per_class_metric(
    truth: np.ndarray, predicted: np.ndarray, resamples: Resamples, *, name: str, average: str
) -> np.ndarray:
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted, resamples)
    denominators = {
        "precision": predicted_counts,
        "recall": true_counts,
        "f1": (true_counts + predicted_counts) / 2,
    }[name]
    ratios = _divide_or_zero(correct_counts, denominators)
    if average == "binary":
        return ratios[:, 1]
    weights = {
        "weighted": true_counts,
        "macro": true_counts + predicted_counts > 0,
        "balanced": true_counts > 0,
    }[average]
    return np.average(ratios, axis=1, weights=weights)


def _resample_mcc(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted, resamples)
    covariance = correct_counts.sum(axis=1) * resamples.sizes - np.vecdot(true_counts, predicted_counts)
    true_variance = resamples.sizes**2 - np.vecdot(true_counts, true_counts)
    predicted_variance = resamples.sizes**2 - np.vecdot(predicted_counts, predicted_counts)
    return _divide_or_zero(covariance, np.sqrt(true_variance * predicted_variance))


def _resample_kappa(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted, resamples)
    expected, observed = (
        np.vecdot(true_counts, predicted_counts),
        correct_counts.sum(axis=1) * resamples.sizes,
    )
    return _divide_or_zero(observed - expected, resamples.sizes**2 - expected)


def _compute_moments(x: np.ndarray, y: np.ndarray, resamples: Resamples) -> tuple[np.ndarray, ...]:
    """Return each resample's variance of `x`, variance of `y`, and covariance."""
    x, y = x - x.mean(), y - y.mean()
    x_mean, y_mean = resamples.compute_means(x), resamples.compute_means(y)
    x_variance = (resamples.compute_means(x * x) - x_mean**2).clip(0)
    y_variance = (resamples.compute_means(y * y) - y_mean**2).clip(0)
    return x_variance, y_variance, resamples.compute_means(x * y) - x_mean * y_mean


def _resample_quadratic_kappa(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    # The distances between classes are those of the whole split, not of each resample.
    steps = np.unique([truth, predicted], return_inverse=True)[1].reshape(2, -1).astype(float)
    true_variance, predicted_variance, covariance = _compute_moments(steps[0], steps[1], resamples)
    bias = resamples.compute_means(steps[0] - steps[1])
    return _divide_or_zero(2 * covariance, true_variance + predicted_variance + bias**2)


def _resample_log_loss(truth: np.ndarray, probabilities: np.ndarray, resamples: Resamples) -> np.ndarray:
    likelihoods = _to_class_columns(probabilities)[np.arange(len(truth)), truth]
    return resamples.compute_means(-np.log(likelihoods.clip(EPSILON, 1 - EPSILON)))


def _resample_brier(truth: np.ndarray, probabilities: np.ndarray, resamples: Resamples) -> np.ndarray:
    matrix = _to_class_columns(probabilities)
    errors = np.vecdot(matrix, matrix) - 2 * matrix[np.arange(len(truth)), truth] + 1
    return resamples.compute_means(errors) / (2 if matrix.shape[1] == 2 else 1)


def _to_class_columns(probabilities: np.ndarray) -> np.ndarray:
    return probabilities if probabilities.ndim == 2 else np.column_stack([1 - probabilities, probabilities])


def _resample_top_k_accuracy(
    truth: np.ndarray, ranked: np.ndarray, resamples: Resamples, *, k: int
) -> np.ndarray:
    return resamples.compute_means((ranked[:, :k] == truth[:, None]).any(axis=1))


def _resample_map_at_k(truth: np.ndarray, ranked: np.ndarray, resamples: Resamples, *, k: int) -> np.ndarray:
    hits = ranked[:, :k] == truth[:, None]
    return resamples.compute_means(hits.any(axis=1) / (hits.argmax(axis=1) + 1))


def _resample_mse(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    return resamples.compute_means((truth - predicted) ** 2)


def _resample_r2(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    variance = _compute_moments(truth, truth, resamples)[0]
    return _divide_or_zero(variance - _resample_mse(truth, predicted, resamples), variance)


def _resample_pearson(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    true_variance, predicted_variance, covariance = _compute_moments(truth, predicted, resamples)
    return _divide_or_zero(covariance, np.sqrt(true_variance) * np.sqrt(predicted_variance)).clip(-1, 1)


@average_resamples_over_targets
def _resample_rmse(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    return np.sqrt(_resample_mse(truth, predicted, resamples))


def _resample_rmsle(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    return _resample_rmse(np.log1p(truth), np.log1p(predicted), resamples)


def _resample_mae(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    return resamples.compute_means(np.abs(truth - predicted))


def _resample_accuracy(truth: np.ndarray, predicted: np.ndarray, resamples: Resamples) -> np.ndarray:
    return resamples.compute_means(truth == predicted)


# These store a count for each class in each block, so their memory grows with the number of classes.
CLASS_COUNT_METRICS: dict[str, ResampledMetric] = {
    "balanced_accuracy": partial(_resample_per_class_metric, name="recall", average="balanced"),
    **{
        name + suffix: partial(_resample_per_class_metric, name=name, average=suffix[1:] or "binary")
        for name in ("precision", "recall", "f1")
        for suffix in ("", "_macro", "_weighted")
    },
    "mcc": _resample_mcc,
    "kappa": _resample_kappa,
}
SUM_METRICS: dict[str, ResampledMetric] = {
    **CLASS_COUNT_METRICS,
    "accuracy": _resample_accuracy,
    "quadratic_kappa": _resample_quadratic_kappa,
    "log_loss": _resample_log_loss,
    "brier": _resample_brier,
    **{f"top_{k}_accuracy": partial(_resample_top_k_accuracy, k=k) for k in (2, 3, 5)},
    **{f"map_at_{k}": partial(_resample_map_at_k, k=k) for k in (3, 5, 10)},
    "mse": average_resamples_over_targets(_resample_mse),
    "rmse": _resample_rmse,
    "rmsle": _resample_rmsle,
    "mae": average_resamples_over_targets(_resample_mae),
    "r2": average_resamples_over_targets(_resample_r2),
    "pearson": average_resamples_over_targets(_resample_pearson),
}
