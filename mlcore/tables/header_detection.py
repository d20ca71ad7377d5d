"""Detection of a missing header in a table whose column names are not known in advance."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mlcore.tables import arrays
from mlcore.tables.numbers import is_number, read_numbers
from mlcore.tables.numeric_columns import MISSING_VALUE_MARKERS
from mlcore.tables.table import Table

_SAMPLE_ROWS = 200
_MAX_COLUMNS = 200
# In a categorical column, at most this share of the rows holds a value that occurs once.
_MAX_SINGLETON_SHARE = 0.1


def is_header_a_data_row(table: Table) -> bool:
    """Return whether `table.names` resembles the rows of `table`, as it does if the file has no header."""
    # pandas numbers the columns that have no name.
    if not len(table) or (len(table.names) > 2 and table.names == [*map(str, range(len(table.names)))]):
        return False
    numeric_columns, text_score = [], 0
    # The target is usually the first or the last column.
    indices = range(len(table.names))
    for index in sorted({*indices[:_MAX_COLUMNS], *indices[-_MAX_COLUMNS:]}):
        if not (name := table.names[index]) or name in MISSING_VALUE_MARKERS:
            continue
        if not _is_numeric_column(table, index):
            text_score += _score_text_column(table.get_strings(index), name)
        elif is_number(name):
            numeric_columns.append(index)
        else:
            return False
    if text_score or not numeric_columns:
        return text_score > 0
    return not _has_numeric_column_labels(table, numeric_columns)


def _is_numeric_column(table: Table, index: int) -> bool:
    cells = arrays.to_strings(table.columns[index][:_SAMPLE_ROWS])
    values = [cell for cell in cells if cell and cell not in MISSING_VALUE_MARKERS]
    return bool(values) and all(map(is_number, values))


def _score_text_column(column: arrays.Column, name: str) -> int:
    """Return 1 if `name` is a value of `column`, -1 if `column` is categorical and lacks it, else 0."""
    if pc.any(pc.equal(column, arrays.from_strings([name])[0])).as_py():
        return 1
    counts = np.array(pc.value_counts(column[:_SAMPLE_ROWS]).field("counts").to_pylist())
    return -int(np.count_nonzero(counts == 1) <= _MAX_SINGLETON_SHARE * counts.sum())


def _has_numeric_column_labels(table: Table, indices: list[int]) -> bool:
    """Return whether the numeric names of these columns are positions, years, wavelengths or the like."""
    names = [table.names[index] for index in indices]
    if len(names) > 1 and all(map(str.isdecimal, names)) and (np.diff([*map(float, names)]) == 1).all():
        return True
    outlier_count = 0
    for index, name in zip(indices, names, strict=True):
        column = arrays.from_strings([name, *arrays.to_strings(table.columns[index][:_SAMPLE_ROWS])])
        values = read_numbers(replace(table, names=[name], columns=[column]), 0).values
        name_value, cell_values = values[0], values[1:]
        is_finite = np.isfinite(cell_values)
        row_values = cell_values[is_finite]
        if len(row_values) > 1:
            outlier_count += abs(name_value - np.median(row_values)) > 3 * np.ptp(row_values)
    return 2 * outlier_count > len(indices)
