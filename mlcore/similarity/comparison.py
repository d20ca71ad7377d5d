"""Comparison of one suspect file with its possible source. `evidence` defines a witness."""

import math
from functools import cached_property

import numpy as np

from mlcore.similarity import evidence
from mlcore.similarity.answer_matrix import AnswerMatrix

MAX_MISTAKES = 1500
# A file that differs on a larger share of the rows is never classified as an edited copy.
MAX_EDITED_SHARE = 0.2


class FileComparison:
    """Compares the answers `suspect` with the column `source` of `answers`, given the columns `witnesses`.

    Two answers are equal if they are within `tolerance`. The answer key is always a witness, so that the
    comparison also works with only two teams.
    """

    def __init__(
        self, answers: AnswerMatrix, source: int, suspect: np.ndarray, witnesses: list[int], tolerance: float
    ) -> None:
        self._answers, self._source, self._suspect, self._witnesses = answers, source, suspect, witnesses
        self.tolerance = tolerance
        source_values = answers.values[:, source]
        distances = np.abs(suspect - source_values)
        self.differs = distances > tolerance
        self.mistakes = np.flatnonzero(answers.is_wrong[source])[:MAX_MISTAKES]
        self.is_repeated = ~self.differs[self.mistakes]

    @cached_property
    def is_unusual(self) -> np.ndarray:
        """The mask of the `mistakes` that the witness most favourable to the suspect does not make."""
        avoided = self._witness_differs[:, self.mistakes]
        return avoided[self._compute_repetition_log_odds(avoided).argmin()]

    def is_edited_copy(self) -> bool:
        """Return whether the weighted evidence of copying exceeds `evidence.THRESHOLD`."""
        if not self.is_repeated.any() or self.differs.mean() > MAX_EDITED_SHARE:
            return False
        return float(np.dot(evidence.WEIGHTS, self._compute_features())) > evidence.THRESHOLD

    def _compute_features(self) -> evidence.CopyFeatures:
        key, changed_rows = self._answers.key, np.flatnonzero(self.differs)
        distances, row_count = self._witness_differs.sum(axis=1), len(self.differs)
        supports, edit_count = self._witness_differs[:, changed_rows], row_count
        if not key.schema.expects_numbers:
            # A witness supports a changed label only by giving the same one.
            labels = self._answers.values[np.ix_(changed_rows, np.array(self._witnesses, int))].T
            truth = key.truth[self._answers.rows[changed_rows]]
            supports = np.vstack([truth, labels]) == self._suspect[changed_rows]
            edit_count *= max(self._answers.label_count - 1, 1)
        return evidence.CopyFeatures(
            isolation=math.log((distances.min() + 1) / (len(changed_rows) + 1)),
            closeness=math.log(row_count / (len(changed_rows) + 1)),
            editing=math.asinh(evidence.compute_editing_log_odds(supports, distances, edit_count)),
            repetition=math.asinh(self._compute_repetition_log_odds(self.is_unusual[None])[0]),
        )

    @cached_property
    def _witness_differs(self) -> np.ndarray:
        """For the answer key and then each witness, the rows on which it differs from the source."""
        values = self._answers.values
        distances = np.abs(values.T[self._witnesses] - values[:, self._source])
        return np.vstack([self._answers.is_wrong[self._source], distances > self.tolerance])

    def _compute_repetition_log_odds(self, avoided: np.ndarray) -> np.ndarray:
        repeated_counts = (avoided & self.is_repeated).sum(axis=1)
        return evidence.compute_repetition_log_odds(repeated_counts, avoided.sum(axis=1))
