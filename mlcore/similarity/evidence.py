"""Statistics that measure whether one of two different files is an edited copy of the other.

A *witness* is a file of neither team. Two similar but independent models disagree on hard rows, where
witnesses disagree too, and are about as far from each other as from the nearest witness. An edited copy is
much closer to its source than any witness is, and its changes fall on arbitrary rows.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import betaln

# Beta priors of the share of a file's unusual mistakes that a copy and an independent model repeat.
COPY_PRIOR, INDEPENDENT_PRIOR = (40, 1), (4, 2)
# Candidate shares of two independent models' disagreements that no witness predicts.
UNPREDICTED_SHARES = np.array([0.05, 0.2])

# Noise is at most this share of the distance to the nearest witness, and its correlation with the offset of
# any witness is within this many standard errors of zero.
MAX_NOISE_RATIO, MAX_CORRELATION_Z_SCORE = 0.3, 3
# Noise has no outlier: no value over both this many times its mean size and this share of the largest offset
# of any witness.
MAX_PEAK_TO_MEAN, MAX_PEAK_TO_WITNESS = 15, 0.05


class CopyFeatures(NamedTuple):
    """The inputs of the linear classifier that `WEIGHTS` and `THRESHOLD` define."""

    isolation: float
    """The log ratio of the source's distance from the nearest witness to its distance from the suspect."""
    closeness: float
    """The negative log of the share of rows on which the two differ."""
    editing: float
    """The log odds that the differences are random edits, compressed by `asinh`."""
    repetition: float
    """The log odds that the unusual mistakes were copied, compressed by `asinh`."""


# Chosen from logistic regressions on simulated courses. `benchmarks/copy_detection.py` evaluates them on
# different ones.
WEIGHTS, THRESHOLD = CopyFeatures(isolation=0.5, closeness=0.45, editing=0.7, repetition=1.2), 2.6


def compute_repetition_log_odds(repeated_counts: np.ndarray, unusual_counts: np.ndarray) -> np.ndarray:
    """Return the log odds of a copy against an independent model, from the repeated unusual mistakes."""

    def compute_log_likelihood(alpha: float, beta: float) -> np.ndarray:
        return betaln(alpha + repeated_counts, beta + unusual_counts - repeated_counts) - betaln(alpha, beta)

    return compute_log_likelihood(*COPY_PRIOR) - compute_log_likelihood(*INDEPENDENT_PRIOR)


def compute_editing_log_odds(supports: np.ndarray, distances: np.ndarray, edit_count: int) -> float:
    """Return the log odds that the suspect's changed answers are random edits, not an independent model's.

    `supports[w, i]` says whether witness w makes the suspect's i-th change too, and `distances[w]` is the
    number of rows on which w differs from the source. `edit_count` is the number of possible single edits.
    """
    distances = np.maximum(distances, 1)
    weights = 1 / distances / (1 / distances).sum()
    # The probability of each change for an independent model, over its probability as a random edit.
    ratios = edit_count * (weights / distances) @ supports
    shares = UNPREDICTED_SHARES[:, None]
    return -float(np.log(shares + (1 - shares) * ratios).sum(axis=1).max())


def is_added_noise(suspect_offsets: np.ndarray, witness_offsets: np.ndarray) -> bool:
    """Return whether `suspect_offsets` are much smaller than `witness_offsets` and uncorrelated with them.

    Offsets are differences from the source file, with one row for each witness. Two independent models
    differ by some function of the features, which correlates with the offsets of other models.
    """
    if not len(witness_offsets):
        return False
    sizes, witness_sizes = np.abs(suspect_offsets), np.abs(witness_offsets)
    if not 0 < sizes.mean() < MAX_NOISE_RATIO * witness_sizes.mean(axis=1).min():
        return False
    if sizes.max() > max(MAX_PEAK_TO_MEAN * sizes.mean(), MAX_PEAK_TO_WITNESS * witness_sizes.max()):
        return False
    products = witness_offsets * suspect_offsets
    limits = MAX_CORRELATION_Z_SCORE * np.linalg.norm(products, axis=1)
    return bool((np.abs(products.sum(axis=1)) <= limits).all())
