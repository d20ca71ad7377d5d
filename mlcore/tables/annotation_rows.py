"""Removal of a first or last row that holds units, totals or a remark instead of a sample."""

from dataclasses import replace

import numpy as np

from mlcore.formatting import format_quoted_list
from mlcore.tables import arrays
from mlcore.tables.numbers import is_number, read_numbers
from mlcore.tables.numeric_columns import MISSING_VALUE_MARKERS
from mlcore.tables.table import Table, normalise_name

# Normalised labels of a row that aggregates the others.
SUMMARY_LABELS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average"})
# In a shorter table, the other rows do not establish which columns are numeric.
_MIN_ROW_COUNT = 5
_MAX_CHECKED_COLUMNS = 50


def drop_annotation_rows(table: Table) -> Table:
    """Return `table` without its first and last row where they are not samples, with a note for each."""
    if len(table) < _MIN_ROW_COUNT or len(table.names) < 2:
        return table
    keep, notes = np.ones(len(table), bool), list(table.notes)
    for row in (0, len(table) - 1):
        cells = {
            column: cell
            for column in range(min(len(table.names), _MAX_CHECKED_COLUMNS))
            if (cell := table.get_cell(column, row)) and cell not in MISSING_VALUE_MARKERS
        }
        if _is_remark_row(table, cells) or _is_summary_row(table, row, cells):
            keep[row] = False
            line, values = table.cite_lines(np.array([row])), format_quoted_list([*cells.values()], 3)
            notes.append(f"Skipped {line}, which is not a sample: {values}.")
    return replace(table.keep_rows(keep), notes=notes)


def _is_remark_row(table: Table, cells: dict[int, str]) -> bool:
    """Return whether `cells`, by column index, are all text and mostly in numeric columns, as units are."""
    if any(map(is_number, cells.values())):
        return False
    return 2 * sum(_has_numeric_interior(table, column) for column in cells) > len(cells)


def _is_summary_row(table: Table, row: int, cells: dict[int, str]) -> bool:
    """Return whether `row` is a label such as 'Total' in a numeric column, or beside a column's sum."""
    text_columns = [column for column, cell in cells.items() if not is_number(cell)]
    if len(text_columns) != 1 or normalise_name(cells[text_columns[0]]) not in SUMMARY_LABELS:
        return False
    if _has_numeric_interior(table, text_columns[0]):
        return True
    columns = (read_numbers(table, column).values for column in cells if column not in text_columns)
    return any(values[row] and np.isclose(2 * values[row], np.nansum(values)) for values in columns)


def _has_numeric_interior(table: Table, column: int) -> bool:
    """Return whether `column` holds only numbers and missing values between its first and last row."""
    cells = table.columns[column][1 : len(table) - 1]
    if not any(map(is_number, arrays.to_strings(cells[:20]))):
        return False
    unreadable = read_numbers(replace(table, columns=[cells]), 0).unreadable
    return MISSING_VALUE_MARKERS.issuperset(arrays.take_rows(cells, unreadable).unique().to_pylist())
