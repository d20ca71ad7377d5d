"""Metrics of real-valued scores and of class probabilities."""

from collections.abc import Callable
from functools import wraps

import numpy as np

type MetricFunction = Callable[[np.ndarray, np.ndarray], float]
EPSILON = float(np.finfo(float).eps)


def average_over_targets(function: MetricFunction) -> MetricFunction:
    """Extend the single-target metric `function` to several targets, by averaging over the columns."""

    @wraps(function)
    def compute_mean(truth: np.ndarray, predicted: np.ndarray) -> float:
        if truth.ndim == 1:
            return function(truth, predicted)
        return float(np.mean([function(*columns) for columns in zip(truth.T, predicted.T, strict=True)]))

    return compute_mean


def _sort_scores_by_class(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted `scores` of the positive rows and of the negative rows."""
    # Two plain sorts are several times faster than one argsort.
    is_positive = truth == 1
    return np.sort(scores.compress(is_positive)), np.sort(scores.compress(~is_positive))


@average_over_targets
def compute_auc(truth: np.ndarray, scores: np.ndarray) -> float:
    """Return the area under the ROC curve, or 0.5 if `truth` has only one class."""
    positives, negatives = _sort_scores_by_class(truth, scores)
    if not len(positives) or not len(negatives):
        return 0.5
    lower_counts = negatives.searchsorted(positives)
    tied_rows = np.flatnonzero(negatives.take(lower_counts, mode="clip") == positives)
    tie_counts = negatives.searchsorted(positives[tied_rows], "right") - lower_counts[tied_rows]
    return (int(lower_counts.sum()) + int(tie_counts.sum()) / 2) / (len(positives) * len(negatives))


def compute_auc_one_vs_rest(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean AUC of each class in `truth` against all other classes."""
    if probabilities.ndim == 1:
        return compute_auc(truth, probabilities)
    present_codes = np.flatnonzero(np.bincount(truth))
    return float(np.mean([compute_auc(truth == code, probabilities[:, code]) for code in present_codes]))


@average_over_targets
def compute_average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean of the precision at each positive row, or 0 if there is none."""
    positives, negatives = _sort_scores_by_class(truth, scores)
    if not len(positives):
        return 0.0
    true_positives = len(positives) - positives.searchsorted(positives)
    false_positives = len(negatives) - negatives.searchsorted(positives)
    return float(np.mean(true_positives / (true_positives + false_positives)))


def _get_true_class_probabilities(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    if probabilities.ndim == 1:
        return np.where(truth == 1, probabilities, 1 - probabilities)
    return probabilities.ravel().take(np.arange(0, probabilities.size, probabilities.shape[1]) + truth)


def compute_log_loss(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the cross-entropy, with `probabilities` clipped to `EPSILON` from 0 and 1."""
    likelihoods = _get_true_class_probabilities(truth, probabilities).clip(EPSILON, 1 - EPSILON)
    return -float(np.log(likelihoods).mean())


def compute_brier(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the Brier score, the mean squared error of `probabilities`."""
    if probabilities.ndim == 1:
        return float(np.mean((probabilities - truth) ** 2))
    errors = probabilities.copy()
    errors[np.arange(len(truth)), truth] -= 1
    # With two classes both columns carry the same error, and scikit-learn counts it once.
    return float(np.square(errors).sum()) / len(truth) / (2 if errors.shape[1] == 2 else 1)
