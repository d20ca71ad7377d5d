"""The expected format of a submission."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from mlcore.classes import UNKNOWN, ClassList
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.ids import IdIndex
from mlcore.metrics import Input, Metric
from mlcore.submission.numbers import ValueBounds
from mlcore.tables import ReadHints, TableLimits, arrays, is_unnamed, normalise_name, write_csv
from mlcore.tables.numbers import is_number


@dataclass(frozen=True)
class SubmissionSchema:
    """The ids, columns and classes that a submission must have.

    It holds only what students already know. Validation sees nothing else, so it cannot leak a hidden label.
    """

    metric: Metric
    id_column: str
    target_columns: list[str]
    ids: IdIndex
    classes: ClassList
    positive_class: str | None
    bounds: ValueBounds
    # Any text is a valid label, and `classes` holds only a placeholder.
    is_free_text: bool = False

    @property
    def has_class_columns(self) -> bool:
        """Whether a submission has one probability column for each class."""
        return self.metric.input is Input.PROBABILITIES and self.positive_class is None

    @property
    def expects_numbers(self) -> bool:
        """Whether predictions are numbers (values, scores or probabilities), as opposed to labels."""
        return self.metric.input in (Input.NUMBERS, Input.SCORES, Input.PROBABILITIES)

    @property
    def value_columns(self) -> list[str]:
        """The names of the prediction columns."""
        return self.classes.names if self.has_class_columns else self.target_columns

    @cached_property
    def label_separator(self) -> str:
        """The separator between the labels of a ranking."""
        return "|" if any(len(name.split()) > 1 for name in self.classes.names) else " "

    @cached_property
    def read_hints(self) -> ReadHints:
        """The hints and size limits with which a submission's table is read."""
        # Names that are numbers or labels do not identify the header, because a data row may contain them.
        names = [self.id_column, *self.target_columns, *self.value_columns]
        header_names = [name for name in names if not is_number(name)]
        if not self.expects_numbers:
            header_names = [name for name in header_names if self.classes.get_code(name) == UNKNOWN]
        known_words = names if self.expects_numbers else [*names, *self.classes.names]
        is_ranking = self.metric.input is Input.RANKED_LABELS
        max_column_count = max(len(self.classes) if is_ranking else len(self.value_columns), 2)
        return ReadHints(
            limits=TableLimits.for_shape(len(self.ids), max_column_count),
            names=frozenset(map(normalise_name, header_names)),
            is_data_row=self._is_data_row,
            get_column_type=self._get_column_type,
            is_id_column=self.ids.is_permutation,
            known_text="" if self.is_free_text else " ".join(known_words),
        )

    def _get_column_type(self, name: str, cell: str) -> pa.DataType:
        name = normalise_name(name)
        if self.expects_numbers and name in self._value_names:
            return pa.float64()
        # String ids and labels must stay verbatim, so a column that might hold them is never converted.
        is_numeric = self.ids.is_integer and (self.expects_numbers or name == normalise_name(self.id_column))
        if not is_numeric or not is_number(cell):
            return pa.string()
        return pa.int64() if cell.lstrip("-").isdigit() else pa.float64()

    @cached_property
    def _value_names(self) -> frozenset[str]:
        return frozenset(map(normalise_name, self.value_columns))

    def _is_data_row(self, row: list[str]) -> bool:
        cells = [cell for cell in row if cell]
        if is_unnamed(row[0]):
            return False
        if all(is_number(cell) or self.classes.get_code(cell) != UNKNOWN for cell in cells):
            return True
        if self.ids.is_integer:
            return is_number(row[0])
        return self.ids.contains_any(arrays.from_strings(cells[:3]))

    def describe_format(self) -> str:
        """Return the instructions that tell a student which columns and values to submit."""
        header = ",".join([self.id_column, *self.value_columns[:6], *["…"] * (len(self.value_columns) > 6)])
        intro = f"Upload a CSV file with the header {header} and a row for each of the {len(self.ids):,} ids."
        if self.has_class_columns:
            return f"{intro} Each class has a column with its probability, and each row sums to 1."
        verb = "holds" if len(self.target_columns) == 1 else "each hold"
        return f"{intro} {format_quoted_list(self.target_columns, 3)} {verb} {self._describe_value()}."

    def _describe_value(self) -> str:
        classes, positive = format_quoted_list(self.classes.names), quote_value(self.positive_class)
        match self.metric.input:
            case Input.LABELS if self.is_free_text:
                return "your answer, which must match the true one as a whole"
            case Input.LABELS:
                return f"one of the classes {classes}"
            case Input.SCORES:
                return f"a probability or other score that is higher where {positive} is more likely"
            case Input.PROBABILITIES:
                return f"the probability of {positive}, from 0 to 1"
            case Input.NUMBERS:
                return "a number" if self.bounds.above is None else f"a number above {self.bounds.above:g}"
            case Input.RANKED_LABELS:
                labels = "answers" if self.is_free_text else f"of the classes {classes}"
                separator = "spaces" if self.label_separator == " " else "'|'"
                return f"up to {self.metric.depth} {labels}, best first, with {separator} between them"
            case Input.CLUSTERS:
                return "a name or number of your choice for the row's cluster"

    def build_sample_values(self) -> np.ndarray:
        """Return valid predictions that are the same for every row."""
        row_count = len(self.ids)
        if self.has_class_columns:
            return np.full((row_count, len(self.classes)), 1 / len(self.classes))
        if self.metric.input is Input.RANKED_LABELS:
            return np.tile(np.arange(min(self.metric.depth, len(self.classes))), (row_count, 1))
        if not self.expects_numbers:
            return np.zeros(row_count, int)
        shape, lower_bound = (row_count, len(self.target_columns)), self.bounds.above
        if self.metric.has_classes:
            return np.full(shape, 0.5)
        return np.full(shape, 0.0 if lower_bound is None or lower_bound < 0 else lower_bound + 1)

    def write_submission(self, values: np.ndarray) -> bytes:
        """Return the CSV file, sorted by id, for `values` in the answer key's row order.

        Raises `ValueError` if `values` has the wrong number of rows or columns.
        """
        if len(values) != len(self.ids):
            raise ValueError(f"Expected {len(self.ids)} predictions, not {len(values)}.")
        rows = self.ids.sort_order
        columns = self._format_columns(values[rows].reshape(len(rows), -1))
        if len(columns) != len(self.value_columns):
            raise ValueError(
                f"Expected {len(self.value_columns)} columns of predictions, not {len(columns)}."
            )
        return write_csv(
            [self.id_column, *self.value_columns], [arrays.take_rows(self.ids.values, rows), *columns]
        )

    def _format_columns(self, values: np.ndarray) -> list[arrays.Column]:
        if self.expects_numbers:
            if self.positive_class is not None and len(self.target_columns) == 1 and values.shape[1] == 2:
                values = values[:, 1:]  # Only the probability of the positive class is submitted.
            return [arrays.from_numpy(column.astype(float)) for column in values.T]
        if self.metric.has_classes and values.dtype.kind in "iu":
            if values.shape[1] == 1:
                return [arrays.take_rows(self.classes.name_array, values[:, 0])]
            values = np.array([*self.classes.names, ""], object)[values]
        rows = (self.label_separator.join(filter(None, map(str, row))) for row in values.tolist())
        return [arrays.from_strings(list(rows))]
