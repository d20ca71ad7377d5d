"""The predictions of many files as one matrix, with one answer per row and identical files merged."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.debrief.decisions import decide_classes, get_target_columns
from mlcore.metrics import Input
from mlcore.scoring.answer_key import AnswerKey

# The maximum size of the matrix. Above it, a random sample of the rows is compared.
MAX_ANSWERS = 12_000_000
# Bounds on the tolerance within which two numbers are equal, relative to their standard deviation. The
# tolerance of a file rises with its rounding.
MIN_RELATIVE_TOLERANCE, MAX_RELATIVE_TOLERANCE = 2e-6, 0.05
_MAX_MAGNITUDE = 1e30


@dataclass(frozen=True)
class PredictionFile:
    """A file to compare, with the facts from the submission history that decide whether it is flagged."""

    id: int
    team: int | None
    """None for a file that any team may reproduce: the sample submission or a baseline."""
    is_counted: bool = True
    """False for a submission that can no longer earn its team a rank or points."""
    is_superseded: bool = False
    """The team later submitted a file with a better public score."""
    beats_baselines: bool = True
    """It beats the pass mark, or every baseline while no pass mark is chosen."""
    beats_any_baseline: bool = True
    """It beats at least one baseline, or there are no baselines."""
    is_sanctioned: bool = False
    """Staff voided it, or disqualified its team."""
    claims_starter: bool = False
    """It has the description that the starter script sends. An edited script sends it too."""


class AnswerMatrix:
    """Column i of `values` holds the answers of the identical files `file_groups[i]`, on the sampled `rows`.

    `is_wrong[i]` marks the wrong answers of that column, and `tolerances[i]` is its numeric tolerance.
    """

    def __init__(
        self,
        key: AnswerKey,
        files: Sequence[PredictionFile],
        read_values: Callable[[PredictionFile], np.ndarray],
    ) -> None:
        self.key = key
        # The rows are shuffled, so that any prefix is a random sample too.
        self.rows = np.random.default_rng(0).permutation(len(key.truth))[: MAX_ANSWERS // max(len(files), 1)]
        self.values = np.empty((len(self.rows), len(files)), np.float32, order="F")
        self.is_wrong: list[np.ndarray] = []
        tolerances: list[float] = []
        groups_by_digest: dict[bytes, list[PredictionFile]] = {}
        for file in files:
            values = read_values(file)
            group = groups_by_digest.setdefault(self._compute_digest(values), [])
            group.append(file)
            if len(group) == 1:
                answers, correct_answers, tolerance = self._extract_answers(values)
                self.values[:, len(tolerances)] = answers
                self.is_wrong.append(np.abs(answers - correct_answers) > tolerance)
                tolerances.append(tolerance)
        self.file_groups = list(groups_by_digest.values())
        self.values = self.values[:, : len(groups_by_digest)]
        self.tolerances = np.array(tolerances, np.float32)
        # Clusters have no class list: `decide_classes` maps them to the codes of the true clusters.
        self.label_count = (
            0 if key.schema.expects_numbers else max(len(key.classes), int(key.truth.max()) + 1)
        )

    def compute_differences(
        self, column: int, rows: np.ndarray, other_columns: list[int] | None = None
    ) -> np.ndarray:
        """Return each of `other_columns` (by default, all) minus `column` on `rows`, one result row each."""
        if other_columns is None:
            return self.values[rows].T - self.values[rows, column]
        return self.values.T[np.ix_(np.array(other_columns), rows)] - self.values[rows, column]

    def _compute_digest(self, values: np.ndarray) -> bytes:
        if self.key.metric.input is Input.CLUSTERS:
            _, first_rows, cluster_indices = np.unique(values, return_index=True, return_inverse=True)
            values = first_rows[cluster_indices]  # Makes the digest independent of the cluster names.
        # Adding zero turns -0.0 into 0.0.
        return hashlib.sha256(np.ascontiguousarray(values + 0.0).data).digest()

    def _extract_answers(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Reduce `values` to one answer per row. Return those, the correct answers and the tolerance."""
        predicted, truth = values[self.rows], self.key.truth[self.rows]
        if not self.key.schema.expects_numbers:
            return decide_classes(self.key, predicted, truth), truth, 0
        row_indices = np.arange(len(truth))
        if self.key.schema.has_class_columns:
            answers, correct_answers = predicted[row_indices, truth], np.ones(len(truth))
        else:
            target_indices = self.rows % len(get_target_columns(truth))
            answers = get_target_columns(predicted)[target_indices, row_indices]
            correct_answers = get_target_columns(truth)[target_indices, row_indices]
        if self.key.metric.input is Input.SCORES:
            correct_answers = np.where(correct_answers, answers.max(), answers.min())
        # Centring on the truth makes float32 precise enough for targets of any magnitude.
        origin = np.median(truth) if self.key.metric.input is Input.NUMBERS else 0
        answers = answers.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
        # Rounded probabilities do not sum to 1, so rescaling adds the other columns' errors to each value.
        tolerance_factor = math.sqrt(len(self.key.classes)) if self.key.schema.has_class_columns else 1
        tolerance = tolerance_factor * _estimate_tolerance(answers[:1000])
        return answers - origin, correct_answers - origin, tolerance


def _estimate_tolerance(answers: np.ndarray) -> float:
    """Return one unit of the last decimal of `answers`, clipped to the relative tolerance bounds."""
    deviation = float(answers.std())
    # Values near the extremes are excluded: a confident model gives round numbers at any precision.
    interior = answers[np.minimum(answers - answers.min(), answers.max() - answers) > 0.05 * deviation]
    for step in 10.0 ** -np.arange(8):
        is_multiple = np.abs(interior / step - (interior / step).round()) < 1e-3
        if step <= MAX_RELATIVE_TOLERANCE * deviation and is_multiple.sum() > 0.2 * len(interior):
            return max(float(step), MIN_RELATIVE_TOLERANCE * deviation)
    return MIN_RELATIVE_TOLERANCE * deviation
