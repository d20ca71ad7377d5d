"""Reading of numeric prediction columns, within bounds that keep every score finite."""

import re
from dataclasses import dataclass

import numpy as np

from mlcore.exceptions import Problem
from mlcore.formatting import format_count
from mlcore.tables import Table, arrays
from mlcore.tables.numbers import describe_ambiguity, read_numbers

# The sum of the squares of such values over any number of rows is still a finite float.
MAX_MAGNITUDE = 1e100
# float32 arithmetic can leave a probability this far outside the range 0 to 1.
PROBABILITY_TOLERANCE = 1e-6
MISSING_VALUE_WORDS = frozenset({"nan", "na", "n/a", "#n/a", "none", "null", "<na>"})
_FORMATTING_ADVICE = [
    (r"(tf\.)?[tT]ensor\(.*", "These are printed tensors: call .item() on each, or .cpu().numpy() on all."),
    (r"(np\.\w+|array)\(.*", "These are printed NumPy values: call .item() on each, or .tolist() on all."),
    (
        r"[\[(].*[\])]",
        "These are printed lists: keep one value per row, with .ravel(), [:, 1] or .argmax(1).",
    ),
    (r"b(['\"]).*\1", "These are printed bytes: call .decode() on each."),
    (r"'.*'", "Remove the single quotes."),
    (r"[-0-9.,]+ ?%", "Write a fraction from 0 to 1 instead of a percentage."),
    (r"[$€£] ?[-0-9.,]+|[-0-9.,]+ ?[$€£]", "Remove the currency sign."),
]


@dataclass(frozen=True)
class ValueBounds:
    """The valid range of a numeric prediction: 0 to 1 if `probability`, or else greater than `above`."""

    above: float | None = None
    probability: bool = False

    def is_out_of_range(self, values: np.ndarray) -> np.ndarray:
        """Return the mask of the `values` that are out of range or NaN."""
        if self.probability:
            return ~((values >= -PROBABILITY_TOLERANCE) & (values <= 1 + PROBABILITY_TOLERANCE))
        return ~((values > (-MAX_MAGNITUDE if self.above is None else self.above)) & (values < MAX_MAGNITUDE))

    def get_advice(self) -> str:
        """Return the sentence that tells a student how to correct out-of-range values."""
        if self.probability:
            return "Probabilities run from 0 to 1: use predict_proba, or apply a sigmoid or softmax."
        if self.above is not None:
            valid_range = f"above {self.above:g} and below {MAX_MAGNITUDE:g}"
            return f"Values must be {valid_range}: clip them, as with np.clip."
        return f"Values must lie between {-MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}. Did the model diverge?"


def get_formatting_advice(text: str) -> str:
    """Return advice if `text` is a formatted value, such as 'tensor(0.3)' or '30%', and otherwise ''."""
    return next(
        (advice for pattern, advice in _FORMATTING_ADVICE if re.fullmatch(pattern, text[:200], re.DOTALL)), ""
    )


def report_empty_values(table: Table, column: int, rows: np.ndarray) -> Problem:
    """Return the `empty_values` problem for the null `rows` of `column`."""
    return Problem(
        "empty_values",
        f"{format_count(len(rows), 'value is', 'values are')} empty in {table.describe_column(column)}, on "
        f"{table.cite_lines(rows)}. Every row needs one. pandas writes NaN as an empty value.",
    )


def read_bounded_numbers(
    table: Table, column: int, bounds: ValueBounds, problems: list[Problem]
) -> np.ndarray:
    """Return `column` as floats, appending to `problems` for cells that are invalid or outside `bounds`."""
    numbers = read_numbers(table, column, is_below_1000=bounds.probability)
    values = numbers.values
    if len(numbers.ambiguous):
        problems.append(Problem("not_a_number", describe_ambiguity(table, column, numbers.ambiguous)))
    if not bounds.is_out_of_range(np.array([values.min(), values.max()])).any():
        return values

    def add_problem(code: str, rows: np.ndarray, defect: str, advice: str) -> None:
        problems.append(Problem(code, f"{table.describe_invalid_cells(column, rows, defect)} {advice}"))

    is_empty = arrays.get_null_mask(table.columns[column])
    if is_empty.any():
        problems.append(report_empty_values(table, column, np.flatnonzero(is_empty)))
    if len(rows := np.flatnonzero(np.isnan(values) & ~is_empty)):
        add_problem(
            "not_a_number", rows, "not a number", _get_non_numeric_advice(table.get_cell(column, rows[0]))
        )
    if len(rows := np.flatnonzero(bounds.is_out_of_range(values) & ~np.isnan(values))):
        add_problem("out_of_range", rows, "out of range", bounds.get_advice())
    return values


def _get_non_numeric_advice(text: str) -> str:
    if text.casefold() in MISSING_VALUE_WORDS:
        return "Look for missing values in the features, or a loss that diverged."
    return get_formatting_advice(text) or "Write plain numbers, such as 0.25."
