"""Detects signals in long format: a row for each step of a series, and one label for each series."""

import re
from collections.abc import Iterable

import numpy as np

from mlcore.scoring.solution_file import ID_NAME_PATTERN
from mlcore.splits.row_identity import try_read_floats
from mlcore.tables import Table, arrays, normalise_name

SERIES_ID_PATTERN = re.compile(r"(series|sequence|seq|signal)(id|no|number)")
_MIN_SERIES = 3
_MIN_MEAN_LENGTH = 3


def is_constant_within(table: Table, column: int, key_column: int) -> bool:
    """Return whether `column` has a single value for each value of `key_column`."""
    keys, values = (arrays.factorize_column(table.columns[index])[1] for index in (key_column, column))
    value_by_key = np.zeros(keys.max() + 2, values.dtype)
    value_by_key[keys] = values
    return bool((value_by_key[keys] == values).all())


def find_series_column(
    table: Table, target: int, id_column: int | None, group_columns: Iterable[int]
) -> int | None:
    """Return the column of series ids, if the rows of `table` are steps of series with one `target` each.

    A column named like 'series_id' counts, as does an `id_column` that repeats. One of `group_columns`,
    or one named like an id, counts if another column numbers its steps.
    """
    names = [normalise_name(name) for name in table.names]
    certain_columns = [index for index, name in enumerate(names) if SERIES_ID_PATTERN.fullmatch(name)]
    certain_columns += [] if id_column is None else [id_column]
    possible_columns = [
        index
        for index, name in enumerate(table.names)
        if ID_NAME_PATTERN.fullmatch(name) or names[index] in ("series", "sequence")
    ]
    for column in dict.fromkeys([*certain_columns, *group_columns, *possible_columns]):
        cells = table.columns[column]
        if (
            column != target
            and not cells.null_count
            and _MIN_SERIES <= len(cells.unique()) <= len(table) / _MIN_MEAN_LENGTH
            and is_constant_within(table, target, column)
            and (column in certain_columns or _has_step_column(table, column))
        ):
            return column
    return None


def has_common_start(table: Table, column: int, series_column: int) -> bool:
    """Return whether `column` has the same value in the first row of every series."""
    first_rows = np.unique(arrays.factorize_column(table.columns[series_column])[1], return_index=True)[1]
    return len(arrays.take_rows(table.columns[column], first_rows).unique()) == 1


def _has_step_column(table: Table, series_column: int) -> bool:
    """Return whether some column starts at one value in every series, and rises from there."""
    series = arrays.factorize_column(table.columns[series_column])[1]
    order = np.argsort(series, kind="stable")
    is_same_series = np.diff(series[order]) == 0
    for column in range(len(table.names)):
        if has_common_start(table, column, series_column):
            steps = try_read_floats(table, column)
            if steps is not None and (np.diff(steps[order])[is_same_series] > 0).all():
                return True
    return False
