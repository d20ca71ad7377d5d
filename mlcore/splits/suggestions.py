"""Suggests the roles of a labelled table's columns, for an instructor to confirm."""

import re
from contextlib import suppress
from dataclasses import dataclass

from mlcore.exceptions import InvalidSolution
from mlcore.splits.column_roles import (
    assign_column_roles,
    find_group_column,
    find_id_column,
    is_metadata_column,
)
from mlcore.splits.times import find_time_column
from mlcore.tables import Source, Table, is_unnamed, normalise_name, read_dataset
from mlcore.tables.numeric_columns import read_numeric_column

_TARGET_NAME_PATTERN = re.compile(
    r"target|labels?|class|y|outcome|category|species|survived|diagnosis|.*price"
)
_MAX_INTEGER_CLASSES = 30


@dataclass(frozen=True)
class ColumnSuggestions:
    """The column `names` of a table, the suggested name for each role, and a suggested metric."""

    names: list[str]
    id_column: str | None
    target: str | None
    group_column: str | None
    metric: str
    series_column: str | None
    time_column: str | None
    # How the file was read.
    notes: list[str]


def suggest_columns(
    source: Source, *, encoding: str | None = None, has_header: bool | None = None
) -> ColumnSuggestions:
    """Guess the role of each column, and a metric. Raises InvalidFile."""
    table = read_dataset(source, encoding=encoding, has_header=has_header)
    id_column, group = find_id_column(table), find_group_column(table)
    series, time = None, find_time_column(table, range(len(table.names))) if len(table) else None
    candidates = [
        index
        for index, name in enumerate(table.names)
        if index not in (id_column, group, time) and not is_metadata_column(name)
    ]
    target = _find_target(table, candidates, is_dated=time is not None) if candidates and len(table) else None
    has_classes = target is None or _is_class_column(table, target)
    if target is not None:
        with suppress(InvalidSolution):
            roles = assign_column_roles(table, target, has_classes=has_classes)
            id_column, series, time = roles.id, roles.series, roles.time
            group = next((column for column in (roles.group, series, group) if column is not None), None)

    def get_name(column: int | None) -> str | None:
        return None if column is None else table.names[column]

    return ColumnSuggestions(
        names=[name for name in table.names if not is_unnamed(name)],
        id_column=get_name(id_column),
        target=get_name(target),
        group_column=get_name(group),
        metric="accuracy" if has_classes else "rmse",
        series_column=get_name(series),
        time_column=get_name(time),
        notes=table.notes,
    )


def _find_target(table: Table, candidates: list[int], *, is_dated: bool) -> int:
    """Return the last of `candidates` with a typical target name, or else the last or the first."""
    if named := [
        column for column in candidates if _TARGET_NAME_PATTERN.fullmatch(normalise_name(table.names[column]))
    ]:
        return named[-1]
    candidates = [column for column in candidates if not table.names[column].isdigit()] or candidates
    first, last = candidates[0], candidates[-1]
    if is_dated:
        return last  # In a forecast, a first column with few values identifies the series.
    return next((column for column in (last, first) if _is_class_column(table, column)), last)


def _is_class_column(table: Table, column: int) -> bool:
    numbers = read_numeric_column(table, column)
    distinct_count = len(table.columns[column].unique())
    if numbers is None:
        return distinct_count <= len(table) / 2
    return numbers.dtype.kind == "i" and distinct_count <= min(_MAX_INTEGER_CLASSES, len(table) / 2)
