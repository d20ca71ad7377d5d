"""Metrics of class labels, rankings and clusters, given as codes from 0. A ratio of 0/0 counts as 0."""

from typing import Literal

import numpy as np

type Average = Literal["binary", "macro", "weighted"]


def _count_by_class(truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the number of true, of predicted and of correctly predicted rows of each class."""
    class_count = max(int(truth.max()), int(predicted.max()), 1) + 1
    true_counts, predicted_counts = (
        np.bincount(codes, minlength=class_count).astype(float) for codes in (truth, predicted)
    )
    return true_counts, predicted_counts, np.bincount(truth, truth == predicted, class_count)


def _average_ratios(
    numerators: np.ndarray,
    denominators: np.ndarray,
    true_counts: np.ndarray,
    predicted_counts: np.ndarray,
    average: Average,
) -> float:
    ratios = numerators / np.maximum(denominators, 1)
    if average == "binary":
        return float(ratios[1])
    weights = true_counts if average == "weighted" else true_counts + predicted_counts > 0
    return float(np.average(ratios, weights=weights))


def compute_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the share of rows whose predicted class is correct."""
    return np.count_nonzero(truth == predicted) / len(truth)


def compute_balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the mean recall of the classes that occur in `truth`."""
    true_counts, _, correct_counts = _count_by_class(truth, predicted)
    present_codes = np.flatnonzero(true_counts)
    return float((correct_counts.take(present_codes) / true_counts.take(present_codes)).mean())


def compute_precision(truth: np.ndarray, predicted: np.ndarray, average: Average = "binary") -> float:
    """Return the precision of class 1, or its macro or weighted `average` over the classes."""
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted)
    return _average_ratios(correct_counts, predicted_counts, true_counts, predicted_counts, average)


def compute_recall(truth: np.ndarray, predicted: np.ndarray, average: Average = "binary") -> float:
    """Return the recall of class 1, or its macro or weighted `average` over the classes."""
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted)
    return _average_ratios(correct_counts, true_counts, true_counts, predicted_counts, average)


def compute_f1(truth: np.ndarray, predicted: np.ndarray, average: Average = "binary") -> float:
    """Return the F1 score of class 1, or its macro or weighted `average` over the classes."""
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted)
    return _average_ratios(
        2 * correct_counts, true_counts + predicted_counts, true_counts, predicted_counts, average
    )


def compute_mcc(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the Matthews correlation coefficient."""
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted)
    row_count = len(truth)
    covariance = correct_counts.sum() * row_count - true_counts @ predicted_counts
    true_variance = row_count**2 - true_counts @ true_counts
    predicted_variance = row_count**2 - predicted_counts @ predicted_counts
    variance_product = true_variance * predicted_variance
    return float(covariance / np.sqrt(variance_product)) if variance_product else 0.0


def compute_kappa(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return Cohen's kappa."""
    true_counts, predicted_counts, correct_counts = _count_by_class(truth, predicted)
    row_count = len(truth)
    expected_errors = row_count**2 - true_counts @ predicted_counts
    observed_errors = (row_count - correct_counts.sum()) * row_count
    return float(1 - observed_errors / expected_errors) if expected_errors else 0.0


def compute_quadratic_kappa(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return Cohen's kappa with quadratic weights."""
    true_counts, predicted_counts, _ = _count_by_class(truth, predicted)
    # As in scikit-learn, distances are steps among the classes that occur.
    steps = np.cumsum(true_counts + predicted_counts > 0).astype(float)
    true_steps, predicted_steps = steps[truth], steps[predicted]
    bias = true_steps.mean() - predicted_steps.mean()
    expected_error = true_steps.var() + predicted_steps.var() + bias**2
    return float(1 - np.mean((true_steps - predicted_steps) ** 2) / expected_error) if expected_error else 0.0


def compute_adjusted_rand(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the adjusted Rand index of two clusterings."""
    shared_pairs = _count_pairs(truth.astype(np.int64) * (int(predicted.max()) + 1) + predicted)
    true_pairs, predicted_pairs = _count_pairs(truth), _count_pairs(predicted)
    if shared_pairs == true_pairs == predicted_pairs:
        return 1.0
    all_pairs, product = len(truth) * (len(truth) - 1) // 2, true_pairs * predicted_pairs
    denominator = (true_pairs + predicted_pairs) * all_pairs - 2 * product
    return 2 * (shared_pairs * all_pairs - product) / denominator


def _count_pairs(codes: np.ndarray) -> int:
    """Return the number of pairs of rows that have the same code."""
    sizes = np.unique(codes, return_counts=True)[1].astype(np.int64)
    return int(sizes @ (sizes - 1)) // 2


def compute_top_k_accuracy(truth: np.ndarray, ranked: np.ndarray, k: int) -> float:
    """Return the share of rows whose true class is among the first `k` columns of `ranked`."""
    return float((ranked[:, :k] == truth[:, None]).any(axis=1).mean())


def compute_map_at_k(truth: np.ndarray, ranked: np.ndarray, k: int) -> float:
    """Return the mean average precision at `k`, for one true class per row."""
    hits = ranked[:, :k] == truth[:, None]
    return float(np.mean(hits.any(axis=1) / (hits.argmax(axis=1) + 1)))
