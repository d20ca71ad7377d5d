"""Detection of leaderboard probing: submissions crafted to infer public labels from their score.

A probe starts from a file whose score is computable or known: a constant, or the team's earlier submission.
It changes a few rows, so that the change in score depends only on the labels of those rows.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlcore.debrief.decisions import get_row_ids
from mlcore.metrics import Input
from mlcore.metrics.probabilistic import EPSILON
from mlcore.scoring.answer_key import AnswerKey

# Each file is compared with this many of the team's latest earlier ones.
HISTORY_LENGTH = 10
# A series needs this many files, each of which changes at most this share of the rows.
MIN_SERIES_LENGTH, MAX_SERIES_SHARE = 3, 0.05
# A geometric progression has this many consecutive ratios of at least this size, equal within this factor.
MIN_RATIO_COUNT, MIN_RATIO, MAX_RATIO_SPREAD = 5, 1.5, 1.05
# An extreme value is this many times the target's range away from its median.
EXTREME_FACTOR = 100
# Deviations from a constant come from a model if they agree with the truth by this many standard errors.
MIN_SKILL_Z_SCORE = 3
EXAMPLE_COUNT = 5


class ProbeTechnique(StrEnum):
    """The way in which a probe was crafted."""

    GEOMETRIC_WEIGHTS = "geometric_weights"
    """Rows are weighted in a geometric progression, so that each has its own digits of the score."""
    NEAR_CONSTANT = "near_constant"
    """Most rows have one value. The others have values of their own, unrelated to the truth."""
    EXTREME_VALUES = "extreme_values"
    """A few rows have huge round numbers, whose errors dominate the score."""
    SMALL_CHANGES = "small_changes"
    """One of a series of files that each change a few rows of a constant or of an earlier file."""


@dataclass(frozen=True)
class Probe:
    """A submission that appears to be a probe."""

    index: int
    """The file's index in the `predictions` that were passed to `find_probes`."""
    technique: ProbeTechnique
    rows: int
    """The number of crafted rows."""
    public_rows: int
    """The number of crafted rows that are public. The score reveals nothing about the others."""
    examples: list[str]
    """The ids of some crafted rows."""


def find_probes(key: AnswerKey, predictions: Iterable[np.ndarray]) -> list[Probe]:
    """Return the probes among one team's `predictions`: values from `AnswerKey.read`, oldest first."""
    history: deque[np.ndarray] = deque(maxlen=HISTORY_LENGTH)
    probes: list[Probe] = []
    series: list[Probe] = []
    for index, predicted in enumerate(predictions):
        values = predicted.reshape(len(predicted), -1)
        if detection := next(_detect_techniques(key, values, history), None):
            technique, rows = detection
            public_count = int(np.isin(rows, key.public_rows).sum())
            probe = Probe(index, technique, len(rows), public_count, get_row_ids(key, rows[:EXAMPLE_COUNT]))
            (series if technique is ProbeTechnique.SMALL_CHANGES else probes).append(probe)
        history.append(values)
    if len(series) + len(probes) >= MIN_SERIES_LENGTH:
        probes += series
    return sorted(probes, key=lambda probe: probe.index)


def _detect_techniques(
    key: AnswerKey, values: np.ndarray, history: Iterable[np.ndarray]
) -> Iterator[tuple[ProbeTechnique, np.ndarray]]:
    """Yield each technique that `values` match, with the crafted row indices, the most specific first."""
    modal_row = _find_modal_row(values)
    deviating_rows = np.flatnonzero((values != modal_row).any(axis=1))
    is_unskilled = len(deviating_rows) > 0 and not _has_skill(key, values, deviating_rows)
    max_changed = max(1, MAX_SERIES_SHARE * len(values))
    changes = [(earlier, np.flatnonzero((values != earlier).any(axis=1))) for earlier in history]
    if key.schema.expects_numbers:
        if is_unskilled and _has_geometric_weights(key, values[deviating_rows], modal_row):
            yield ProbeTechnique.GEOMETRIC_WEIGHTS, deviating_rows
        for earlier, rows in changes:
            if len(rows) <= len(values) / 2 and _has_geometric_weights(key, values[rows], earlier[rows]):
                yield ProbeTechnique.GEOMETRIC_WEIGHTS, rows
        is_sparse = is_unskilled and len(deviating_rows) <= len(values) / 2
        if is_sparse and len(np.unique(values[deviating_rows], axis=0)) > len(deviating_rows) / 2:
            yield ProbeTechnique.NEAR_CONSTANT, deviating_rows
        if key.metric.input is Input.NUMBERS and len(rows := _find_extreme_rows(key, values)):
            yield ProbeTechnique.EXTREME_VALUES, rows
    if any(not len(rows) for _, rows in changes):
        return  # A repeated file reveals nothing new.
    if is_unskilled and len(deviating_rows) <= max_changed:
        yield ProbeTechnique.SMALL_CHANGES, deviating_rows
    for _, rows in changes:
        # Retraining changes a few labels too, but scattered over the file.
        is_deliberate = key.schema.expects_numbers or np.ptp(rows) < 3 * len(rows)
        if is_deliberate and len(rows) <= max_changed:
            yield ProbeTechnique.SMALL_CHANGES, rows


def _find_modal_row(values: np.ndarray) -> np.ndarray:
    # One number for each row, since `np.unique` is slow on whole rows.
    digests = (values * np.sqrt(np.arange(2, values.shape[1] + 2))).sum(axis=1)
    _, first_rows, counts = np.unique(digests, return_index=True, return_counts=True)
    return values[first_rows[counts.argmax()]]


def _has_skill(key: AnswerKey, values: np.ndarray, rows: np.ndarray) -> bool:
    """Return whether the deviations of `values` from their median, on `rows`, agree with the truth."""
    truth = key.truth.reshape(len(values), -1)
    if not key.schema.expects_numbers:
        labels = values[rows, 0]
        class_frequencies = np.bincount(truth[:, 0], minlength=labels.max() + 1)[labels] / len(truth)
        agreement = (labels == truth[rows, 0]) - class_frequencies
    else:
        if key.schema.has_class_columns:
            truth = truth == np.arange(values.shape[1])
        is_high = truth > truth.mean(axis=0)
        signs = np.sign(values[rows] - np.median(values, axis=0))
        agreement = (signs * (is_high[rows] - is_high.mean(axis=0))).sum(axis=1)
    return bool(agreement.sum() > MIN_SKILL_Z_SCORE * np.linalg.norm(agreement))


def _has_geometric_weights(key: AnswerKey, values: np.ndarray, base: np.ndarray) -> bool:
    """Return whether the rows' influences on the score, alone or against `base`, form a progression."""
    if key.metric.input is Input.PROBABILITIES:
        log_odds = _compute_log_odds(values)
        candidate_weights = [
            values - base,
            values - 0.5,
            log_odds,
            log_odds - _compute_log_odds(np.atleast_2d(base)),
        ]
    else:
        candidate_weights = [values - base, values]
    return any(_is_geometric(np.abs(candidate).max(axis=1, initial=0)) for candidate in candidate_weights)


def _compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return the log ratio of each row's largest probability to its smallest, signed for one column."""
    clipped = probabilities.clip(EPSILON, 1 - EPSILON)
    if clipped.shape[1] == 1:
        return np.log(clipped / (1 - clipped))
    return np.ptp(np.log(clipped), axis=1, keepdims=True)


def _is_geometric(magnitudes: np.ndarray) -> bool:
    """Return whether the distinct `magnitudes` contain a geometric progression."""
    # Rounding merges the values that differ by floating-point error.
    positive_magnitudes = magnitudes[magnitudes > 0]
    logarithms = np.log(positive_magnitudes).round(6)
    steps = np.diff(np.unique(logarithms))
    if np.count_nonzero(steps >= math.log(MIN_RATIO)) < MIN_RATIO_COUNT:
        return False
    windows = sliding_window_view(steps, MIN_RATIO_COUNT)
    is_regular = np.ptp(windows, axis=1) <= math.log(MAX_RATIO_SPREAD)
    return bool((is_regular & (windows.min(axis=1) >= math.log(MIN_RATIO))).any())


def _find_extreme_rows(key: AnswerKey, values: np.ndarray) -> np.ndarray:
    """Return the rows that hold a huge round number, if they are a minority.

    The values of a diverged model are huge too, but not round.
    """
    truth = key.truth.reshape(len(values), -1)
    is_extreme = np.abs(values - np.median(truth, axis=0)) > EXTREME_FACTOR * np.ptp(truth, axis=0)
    magnitudes = np.abs(values[is_extreme & (values != 0)])
    leading_digits = magnitudes / 10 ** (np.floor(np.log10(magnitudes)) - 2)
    is_round = (np.abs(leading_digits - leading_digits.round()) < 1e-9) | (np.frexp(magnitudes)[0] == 0.5)
    rows = np.flatnonzero(is_extreme.any(axis=1))
    return rows if is_round.all() and len(rows) <= len(values) / 2 else rows[:0]
