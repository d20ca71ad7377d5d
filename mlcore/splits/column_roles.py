"""Assigns a role to each column of a labelled table, as the instructor chose or by detection."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from mlcore.exceptions import InvalidSolution
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.scoring.solution_file import ID_NAME_PATTERN, find_empty_values, guess_id_column
from mlcore.splits.series import SERIES_ID_PATTERN, find_series_column, has_common_start, is_constant_within
from mlcore.splits.times import find_time_column
from mlcore.tables import Table, is_unnamed, normalise_name

_GROUP_NAME_PATTERN = re.compile(
    r"(group|subject|patient|participant|speaker|recording|session)s?(id|no|number)?"
)
_MIN_GROUPS = 6
# With fewer repeats of its ids, a column may have a constant target by chance.
_MIN_REPEATED_ROWS = 20


@dataclass(frozen=True)
class ColumnRoles:
    """The index of the column with each role, or None if no column has it."""

    target: int
    id: int | None
    # Rows with the same value stay in one split.
    group: int | None
    # Rows with the same value are one sample.
    series: int | None
    time: int | None
    features: list[int]


def get_column_index(table: Table, name: str) -> int:
    """Return the index of the column `name`, ignoring letter case and punctuation. Raises InvalidSolution."""
    loose_matches = [
        index
        for index, column_name in enumerate(table.names)
        if normalise_name(column_name) == normalise_name(name)
    ]
    matches = [index for index in loose_matches if table.names[index] == name] or loose_matches
    if len(matches) != 1:
        code, quantity = (
            ("ambiguous_columns", "several columns") if matches else ("missing_columns", "no column")
        )
        raise InvalidSolution.from_problem(
            code, f"The table has {quantity} {quote_value(name)}. It has {format_quoted_list(table.names)}."
        )
    return matches[0]


def assign_column_roles(
    table: Table,
    target: int,
    *,
    has_classes: bool,
    id_name: str | None = None,
    group_name: str | None = None,
    series_name: str | None = None,
    time_name: str | None = None,
    drop_names: Iterable[str] = (),
) -> ColumnRoles:
    """Resolve the names to columns. A name that is None is detected, and an empty one means no column.

    Raises InvalidSolution.
    """
    names = id_name, group_name, series_name, time_name
    id_column, group, series, time = chosen = [
        get_column_index(table, name) if name else None for name in names
    ]
    if target in chosen or (
        group is not None and group == id_column != series and _is_distinct(table, group)
    ):
        raise InvalidSolution.from_problem(
            "ambiguous_columns", "Choose different columns as target, id and group."
        )
    dropped = {get_column_index(table, name) for name in drop_names}
    if series_name is None:
        group_candidates = _list_group_columns(table, {target}) if group is None else [group]
        series = find_series_column(table, target, id_column, group_candidates)
    elif series is not None:
        _validate_series(table, series, target)
    # Where the series was named as the id or the group, the table may have another column for that role.
    if id_name is None or (series is not None and id_column == series):
        id_column = _drop_if_taken(find_id_column(table), {target, group, series})
    if group_name is None or (series is not None and group == series):
        assigned = {target, id_column, series, time, *dropped}
        group = next(iter(_list_group_columns(table, assigned)), None)
        if group is None and series is None:
            group = _find_repeated_id_column(table, target, assigned)
    if time_name is None:
        time = _detect_time_column(table, {target, group, series}, series)
    group_is_feature = False
    if group is not None and series is None and not is_constant_within(table, target, group):
        # A series whose target changes is forecast or labelled per step, so students need its id.
        is_forecast = time is not None and (bool(time_name) or not has_classes)
        group_is_feature = SERIES_ID_PATTERN.fullmatch(normalise_name(table.names[group])) is not None
        group = None if is_forecast else group
    if group is not None and (problems := list(find_empty_values(table, group))):
        raise InvalidSolution(problems)
    id_column = _drop_if_taken(id_column, {time})
    dropped |= {index for index, name in enumerate(table.names) if is_metadata_column(name) and index != time}
    excluded = {target, id_column, series, None if group_is_feature else group, *dropped}
    if not (features := [index for index in range(len(table.names)) if index not in excluded]):
        raise InvalidSolution.from_problem("missing_columns", "The table has no column left to predict from.")
    return ColumnRoles(target, id_column, group, series, time, features)


def is_metadata_column(name: str) -> bool:
    """Return whether the column `name` is a saved index or an earlier split, and so never a feature."""
    return is_unnamed(name) or normalise_name(name) == "usage"


def find_id_column(table: Table) -> int | None:
    """Return the column of distinct values that is named like an id, if any."""
    candidates = [
        index
        for index, name in enumerate(table.names)
        if ID_NAME_PATTERN.fullmatch(name) and _is_distinct(table, index)
    ]
    return guess_id_column(table, candidates) if candidates else None


def find_group_column(table: Table) -> int | None:
    """Return the column that is named like a group, if any."""
    return next(iter(_list_group_columns(table, ())), None)


def _list_group_columns(table: Table, excluded: Collection[int | None]) -> list[int]:
    """Return the columns that are named like a group and have repeated values, at least _MIN_GROUPS.

    A 'Group' with fewer values is more likely a feature, such as treatment or control.
    """
    return [
        index
        for pattern in (_GROUP_NAME_PATTERN, SERIES_ID_PATTERN)
        for index, name in enumerate(table.names)
        if index not in excluded
        and pattern.fullmatch(normalise_name(name))
        and not table.columns[index].null_count
        and _MIN_GROUPS <= len(table.columns[index].unique()) < len(table)
    ]


def _find_repeated_id_column(table: Table, target: int, excluded: Collection[int | None]) -> int | None:
    """Return a column such as 'customer_id' whose repeated values each have one `target` to look up."""
    for index, name in enumerate(table.names):
        if index not in excluded and ID_NAME_PATTERN.fullmatch(name) and not table.columns[index].null_count:
            # A column of few values is a category. If it determines the target, the review reports it.
            has_repeats = (
                len(table) / 5 < len(table.columns[index].unique()) <= len(table) - _MIN_REPEATED_ROWS
            )
            if has_repeats and is_constant_within(table, target, index):
                return index
    return None


def _detect_time_column(table: Table, excluded: Collection[int | None], series: int | None) -> int | None:
    time = find_time_column(table, (column for column in range(len(table.names)) if column not in excluded))
    if time is None or series is None:
        return time
    # A column that starts at one value in every series orders the steps, and not the series.
    return None if has_common_start(table, time, series) else time


def _validate_series(table: Table, series: int, target: int) -> None:
    """Raise InvalidSolution if the column `series` has empty values, or `target` changes within a series."""
    if problems := list(find_empty_values(table, series)):
        raise InvalidSolution(problems)
    if not is_constant_within(table, target, series):
        target_name, series_name = quote_value(table.names[target]), quote_value(table.names[series])
        raise InvalidSolution.from_problem(
            "ambiguous_columns",
            f"{target_name} changes within a series of {series_name}, so a series has no single answer. "
            f"Choose {series_name} as the group column, and a time column if this is a forecast.",
        )


def _is_distinct(table: Table, column: int) -> bool:
    return len(table.columns[column].unique()) == len(table)


def _drop_if_taken(column: int | None, taken: Collection[int | None]) -> int | None:
    return None if column in taken else column
