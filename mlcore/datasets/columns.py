"""Finds the columns of a table by name or content. A column is identified by its index."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import pandas as pd

from mlcore.datasets.dates import read_dates
from mlcore.datasets.id_matching import locate_ids
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.tables import Table, arrays, is_unnamed, normalise_name

ID_NAMES = ("id", "index", "rowid", "file", "filename", "image", "imagename", "path")
GROUP_NAMES = ("group", "groups", "groupid")


def find_column(table: Table, names: Iterable[str | None]) -> int | None:
    """Return the column with the first of `names` that `table` has. Empty names and None are skipped."""
    columns = match_columns(list(filter(None, names)), table)
    return next((column for column in columns if column is not None), None)


def match_columns(names: Sequence[str], table: Table) -> list[int | None]:
    """Return the column for each of `names`: an exact match, else one that ignores case and punctuation."""
    # In reverse order, so that the first of several equal names wins.
    indexed_names = list(enumerate(table.names))[::-1]
    by_exact_name = {name: column for column, name in indexed_names}
    by_normalised_name = {normalise_name(name): column for column, name in indexed_names}
    return [by_exact_name.get(name, by_normalised_name.get(normalise_name(name))) for name in names]


def require_column(table: Table, name: str) -> int:
    """Return the column called `name`. Raises InvalidFile if there is none."""
    if (column := find_column(table, [name])) is None:
        message = (
            f"There is no column {quote_value(name)}. The columns are {format_quoted_list(table.names)}."
        )
        raise InvalidFile.from_problem("missing_columns", message)
    return column


def find_id_column(table: Table, known_names: Iterable[str | None]) -> int | None:
    """Return the column with one of `known_names`, else one with an id-like name and distinct values."""
    if (column := find_column(table, known_names)) is not None:
        return column
    return next(
        (candidate for candidate in list_id_like_columns(table) if is_distinct(table, candidate)), None
    )


def list_id_like_columns(table: Table) -> list[int]:
    """Return the columns with one of ID_NAMES, followed by those with an id suffix such as 'PassengerId'."""
    named = [column for column in match_columns(ID_NAMES, table) if column is not None]
    suffixed = [
        index
        for index, name in enumerate(table.names)
        if re.search(r"(?<=[a-z])(Id|ID)$|[_ .-](?i:id)$", name)
    ]
    return [*named, *suffixed]


def find_unshared_id_column(table: Table, other_table: Table) -> int | None:
    """Return an id column of `table` that cannot be a feature.

    This is an id-like column that `other_table` lacks, or the unnamed index that pandas or R writes.
    """
    named = [
        column
        for column in list_id_like_columns(table)
        if find_column(other_table, [table.names[column]]) is None
    ]
    unnamed = [column for column, name in enumerate(table.names) if is_unnamed(name)]
    return next((column for column in [*named, *unnamed] if is_distinct(table, column)), None)


def find_column_with_ids(table: Table, ids: Sequence[str] | None, names: Sequence[str | None]) -> int | None:
    """Return a column whose distinct values are exactly `ids`.

    The candidates are the columns with one of `names`, the id-like columns and the first three.
    """
    named = [index for index in match_columns(list(filter(None, names)), table) if index is not None]
    for column in dict.fromkeys([*named, *list_id_like_columns(table), *range(len(table.names))[:3]]):
        if ids and len(values := table.columns[column].unique()) == len(ids):
            with suppress(InvalidFile):
                locate_ids(ids, arrays.to_strings(values), "it")
                return column
    return None


def is_distinct(table: Table, column: int) -> bool:
    """Return whether no value of `column` is repeated."""
    return len(table.columns[column].unique()) == len(table)


def is_date_column(table: Table, column: int) -> bool:
    """Return whether the first 20 values of `column` are dates."""
    return read_dates("", pd.Series(arrays.to_strings(table.columns[column][:20])), []) is not None


def list_named_columns(table: Table) -> list[int]:
    """Return the columns that have a name, which excludes the index that pandas or R writes."""
    return [column for column, name in enumerate(table.names) if not is_unnamed(name)]


def read_strings(table: Table, column: int) -> list[str]:
    """Return the cells of `column` as Python strings."""
    return arrays.to_strings(table.columns[column])


def find_all_columns(table: Table, names: Sequence[str]) -> list[int]:
    """Return the column for each of `names`, or an empty list if any is missing."""
    columns = [column for column in match_columns(names, table) if column is not None]
    return columns if len(columns) == len(names) else []
