"""The test rows that most submissions got wrong. They are often mislabelled."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from mlcore.debrief.decisions import decide_classes, get_class_name, get_row_ids
from mlcore.metrics import Input
from mlcore.scoring.answer_key import AnswerKey

# A numeric prediction is wrong if its error is within this top share of its submission's errors.
LARGE_ERROR_SHARE = 0.1


@dataclass(frozen=True)
class HardRow:
    """One row and target that submissions got wrong."""

    id: str
    target: str
    truth: str
    wrong: int
    """The number of submissions that got it wrong."""
    answer: str
    """Their most frequent prediction, or their mean prediction for a numeric target."""


def hardest_rows(key: AnswerKey, entries: Iterable[np.ndarray], count: int = 50) -> list[HardRow]:
    """Return up to `count` public or private rows that the most submissions got wrong, hardest first.

    `entries` yields each submission's values from `AnswerKey.read`. Only one is in memory at a time.
    """
    rows = np.union1d(key.public_rows, key.private_rows)
    truth = key.truth[rows]
    tally = _NumericErrorTally(truth) if key.metric.input is Input.NUMBERS else _ClassErrorTally(key, truth)
    for values in entries:
        tally.add_predictions(decide_classes(key, values[rows], truth))
    cells = np.lexsort((-tally.compute_severity(), -tally.error_counts))[:count]
    cells = cells[tally.error_counts[cells] > 0]
    row_indices, targets = np.divmod(cells, truth.size // len(truth))
    ids = get_row_ids(key, rows[row_indices])
    return [
        HardRow(
            row_id,
            key.target_columns[target],
            tally.format_truth(cell),
            int(tally.error_counts[cell]),
            tally.format_answer(cell),
        )
        for row_id, target, cell in zip(ids, targets.tolist(), cells.tolist(), strict=True)
    ]


class _ClassErrorTally:
    """Counts wrong class predictions for each cell. A cell is one row of one target."""

    def __init__(self, key: AnswerKey, truth: np.ndarray) -> None:
        self.key, self.truth = key, truth.ravel()
        self.error_counts = np.zeros(truth.size, int)
        self.answer_counts = csr_array(
            (truth.size, max(len(key.classes), int(truth.max()) + 1)), dtype=np.int32
        )

    def add_predictions(self, predicted: np.ndarray) -> None:
        cells = np.flatnonzero(predicted.ravel() != self.truth)
        self.error_counts[cells] += 1
        self.answer_counts += csr_array(
            (np.ones(len(cells), np.int32), (cells, predicted.flat[cells])), self.answer_counts.shape
        )

    def compute_severity(self) -> np.ndarray:
        """Return the count of each cell's most frequent wrong prediction, which breaks ties."""
        return self.answer_counts.max(axis=1).toarray().ravel()

    def format_truth(self, cell: int) -> str:
        return get_class_name(self.key, int(self.truth[cell]))

    def format_answer(self, cell: int) -> str:
        return get_class_name(self.key, int(self.answer_counts[[cell]].toarray().argmax()))


class _NumericErrorTally:
    """Counts large numeric errors for each cell. A cell is one row of one target."""

    def __init__(self, truth: np.ndarray) -> None:
        self.truth = truth
        self.error_counts, self.prediction_sums = np.zeros(truth.size, int), np.zeros(truth.size)

    def add_predictions(self, predicted: np.ndarray) -> None:
        errors = np.abs(predicted - self.truth)
        is_wrong = (errors > np.quantile(errors, 1 - LARGE_ERROR_SHARE, axis=0)).ravel()
        self.error_counts += is_wrong
        # Predictions are clipped, so that one outlier does not dominate the mean.
        target_range = np.ptp(self.truth, axis=0)
        clipped = predicted.clip(self.truth.min(axis=0) - target_range, self.truth.max(axis=0) + target_range)
        self.prediction_sums += is_wrong * clipped.ravel()

    def compute_severity(self) -> np.ndarray:
        """Return the error of each cell's mean wrong prediction, which breaks ties."""
        return np.abs(self.prediction_sums / self.error_counts.clip(1) - self.truth.ravel())

    def format_truth(self, cell: int) -> str:
        return f"{self.truth.flat[cell]:.6g}"

    def format_answer(self, cell: int) -> str:
        return f"{self.prediction_sums[cell] / self.error_counts[cell]:.6g}"
