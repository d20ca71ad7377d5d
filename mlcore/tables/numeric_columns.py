"""Reading of a dataset's numeric columns, which may have missing values."""

import numpy as np
import pyarrow as pa

from mlcore.exceptions import InvalidFile
from mlcore.tables import arrays
from mlcore.tables.numbers import describe_ambiguity, is_exact_integer, is_number, read_numbers
from mlcore.tables.table import Table

MISSING_VALUE_MARKERS = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "?", "-", "."}
)


def read_numeric_column(table: Table, column: int) -> np.ndarray | None:
    """Return `column` as integers or floats, or None if it holds text.

    Among numbers, each of `MISSING_VALUE_MARKERS` becomes NaN. Raises `InvalidFile` for ambiguous numbers.
    """
    cells = table.columns[column]
    leading_cells = arrays.to_strings(cells[:20]) if cells.type == pa.string() else []
    if not all(not cell or cell in MISSING_VALUE_MARKERS or is_number(cell) for cell in leading_cells):
        return None
    numbers = read_numbers(table, column)
    if len(numbers.unreadable):
        non_numeric = arrays.take_rows(cells, numbers.unreadable).unique()
        if (
            np.isnan(numbers.values).all()
            or len(non_numeric) > len(MISSING_VALUE_MARKERS)
            or not MISSING_VALUE_MARKERS.issuperset(non_numeric.to_pylist())
        ):
            return None
    if len(numbers.ambiguous):
        raise InvalidFile.from_problem("not_a_number", describe_ambiguity(table, column, numbers.ambiguous))
    values = numbers.values
    return values.astype(np.int64) if is_exact_integer(values).all() else values
