"""Regression metrics. With several targets, each metric is the mean over the columns."""

import math
import sys

import numpy as np

from mlcore.metrics.probabilistic import average_over_targets


def compute_mse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the mean squared error."""
    errors = truth - predicted
    return float(np.square(errors, out=errors).sum()) / errors.size


@average_over_targets
def compute_rmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the root mean squared error."""
    return math.sqrt(compute_mse(truth, predicted))


def compute_rmsle(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the root mean squared error of log(1 + value)."""
    return compute_rmse(np.log1p(truth), np.log1p(predicted))


def compute_mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the mean absolute error."""
    return float(np.abs(truth - predicted).mean())


@average_over_targets
def compute_r2(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the coefficient of determination. For a constant `truth` it is 1 if exact, and otherwise 0."""
    error, variance = compute_mse(truth, predicted), float(truth.var())
    if not variance or truth.min() == truth.max():
        return 0.0 if error else 1.0
    return max(1 - error / variance, -sys.float_info.max)


@average_over_targets
def compute_pearson(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the Pearson correlation, or 0 if either argument is constant."""
    if truth.min() == truth.max() or predicted.min() == predicted.max():
        return 0.0
    return float(np.clip(np.sum(_to_centred_unit_vector(truth) * _to_centred_unit_vector(predicted)), -1, 1))


@average_over_targets
def compute_spearman(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return the Spearman rank correlation, or 0 if either argument is constant."""
    return compute_pearson(compute_ranks(truth), compute_ranks(predicted))


def _to_centred_unit_vector(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    centred /= np.abs(centred).max()  # Prevents overflow and underflow in the squares.
    return centred / math.sqrt(np.square(centred).sum())


def compute_ranks(values: np.ndarray) -> np.ndarray:
    """Return the 1-based ranks of `values`. Ties get the mean of their ranks."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[codes]
