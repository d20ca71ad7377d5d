"""Reads the files that accompany the samples: labels, groups and the sample submission."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.datasets.column_values import read_target_column
from mlcore.datasets.columns import (
    GROUP_NAMES,
    find_all_columns,
    find_column,
    find_id_column,
    is_distinct,
    list_named_columns,
    read_strings,
    require_column,
)
from mlcore.datasets.id_matching import require_distinct_ids
from mlcore.datasets.numpy_files import choose_array, open_arrays
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list
from mlcore.tables import ReadHints, Source, Table, is_unnamed, read_table
from mlcore.tables.header_detection import is_header_a_data_row
from mlcore.tables.numbers import is_number


@dataclass(frozen=True)
class SampleSubmission:
    """The ids of a sample submission, and the names of its prediction `columns`."""

    id_column: str
    ids: list[str]
    columns: tuple[str, ...]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Annotation:
    """The labels or groups in a sidecar file. If `ids` is None, they are in the order of the samples."""

    values: pd.DataFrame
    ids: list[str] | None = None
    id_column: str | None = None
    groups: np.ndarray | None = None
    notes: Sequence[str] = ()


def read_sample_submission(
    source: Source, id_column: str | None, encoding: str | None = None
) -> SampleSubmission:
    """Read the sample submission in `source`. Raises InvalidFile."""
    table = read_table(source, ReadHints(encoding=encoding))
    named_columns = list_named_columns(table)
    if len(table.names) < 2 or not named_columns or not len(table):
        raise InvalidFile.from_problem(
            "missing_columns", "It needs an id column, at least one prediction column and at least one row."
        )
    id_index = _choose_id_column(table, [id_column]) or 0
    ids = read_strings(table, id_index)
    require_distinct_ids(ids, "it")
    return SampleSubmission(
        table.names[id_index],
        ids,
        tuple(table.names[column] for column in named_columns if column != id_index),
        table.notes,
    )


def read_labels(
    path: Path,
    targets: Sequence[str],
    target_hints: Sequence[str],
    id_column: str | None,
    group_column: str | None,
    encoding: str | None,
) -> Annotation:
    """Read a labels file, which is a table or an array. Raises InvalidFile.

    The labels are the columns `targets`, which must exist. If that is empty, they are the columns
    `target_hints`, or else the only column that is neither the id nor the group.
    """
    if (array := _read_sidecar_array(path, "labels", targets)) is not None:
        return Annotation(build_label_frame(array, targets or target_hints))
    table = _read_sidecar_table(path, encoding)
    label_columns = [require_column(table, name) for name in targets] or find_all_columns(table, target_hints)
    id_index = _choose_id_column(table, [id_column], excluded=label_columns)
    group_index = find_column(table, [group_column, *GROUP_NAMES])
    if not label_columns:
        label_columns = [
            column
            for column in list_named_columns(table) or range(len(table.names))
            if column not in (id_index, group_index)
        ]
        if len(label_columns) != 1:
            names = format_quoted_list([table.names[column] for column in label_columns])
            message = f"Specify the target column. It could be any of {names}."
            raise InvalidFile.from_problem(
                "ambiguous_columns", message if label_columns else "It has no column of labels."
            )
    groups = (
        None
        if group_index is None or group_index in (id_index, *label_columns)
        else np.array(read_strings(table, group_index))
    )
    return _build_annotation(table, build_target_frame(table, label_columns), id_index, groups)


def read_groups(
    path: Path, targets: Sequence[str], id_column: str | None, group_column: str | None, encoding: str | None
) -> Annotation:
    """Read a groups file, which is a table or an array. Raises InvalidFile.

    The groups are in `group_column`, else in a column with one of GROUP_NAMES, else in the only column that
    is neither the id nor one of `targets`.
    """
    if (array := _read_sidecar_array(path, "groups", ())) is not None:
        return Annotation(pd.DataFrame(array.reshape(len(array), -1)[:, :1]))
    table = _read_sidecar_table(path, encoding)
    group_index = require_column(table, group_column) if group_column else find_column(table, GROUP_NAMES)
    id_index = _choose_id_column(table, [id_column], excluded=[] if group_index is None else [group_index])
    if group_index is None:
        excluded = (id_index, *find_all_columns(table, targets))
        candidates = [
            column
            for column in list_named_columns(table) or range(len(table.names))
            if column not in excluded
        ]
        if len(candidates) != 1:
            message = f"Specify the group column. The columns are {format_quoted_list(table.names)}."
            raise InvalidFile.from_problem("ambiguous_columns", message)
        group_index = candidates[0]
    return _build_annotation(table, pd.DataFrame(read_strings(table, group_index)), id_index)


def build_target_frame(table: Table, columns: Sequence[int]) -> pd.DataFrame:
    """Return the `columns` of `table` as a data frame of targets."""
    return pd.DataFrame(
        {table.names[column] or "Prediction": read_target_column(table, column) for column in columns}
    )


def build_label_frame(array: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """Return the labels in `array` as a data frame, with `names` if there is one for each column.

    Raises InvalidFile unless `array` has one or two axes and is not empty.
    """
    if array.ndim not in (1, 2) or not array.size:
        raise InvalidFile.from_problem("wrong_shape", f"Labels cannot have the shape {array.shape}.")
    values = (array.astype(str) if array.dtype.kind == "S" else array).reshape(len(array), -1)
    if len(names) != values.shape[1]:
        names = ["Prediction"] if values.shape[1] == 1 else [str(i) for i in range(values.shape[1])]
    return pd.DataFrame(values, columns=list(names)).replace([np.inf, -np.inf], np.nan)


def _read_sidecar_array(path: Path, content: str, names: Sequence[str]) -> np.ndarray | None:
    """Return the array with one of `names` or with `content`, or None if `path` is not a NumPy file."""
    with open_arrays(path) as arrays:
        if not arrays:
            return None
        named = [array for array in arrays if array.name in names or len(arrays) == 1]
        if (array := named[0] if named else choose_array(arrays, content, "train")) is None:
            array_names = format_quoted_list([array.name for array in arrays])
            message = f"None of the arrays {array_names} has a name that indicates {content}."
            raise InvalidFile.from_problem("missing_columns", message)
        return np.atleast_1d(array.read())


def _read_sidecar_table(path: Path, encoding: str | None) -> Table:
    # pandas writes the header 0, 1, ... for unnamed columns. Any other row of numbers is data.
    def is_data_row(row: list[str]) -> bool:
        return all(map(is_number, row)) and (len(row) == 1 or row != [str(i) for i in range(len(row))])

    hints = ReadHints(is_data_row=is_data_row, encoding=encoding)
    table = read_table(path, hints)
    if table.has_header and is_header_a_data_row(table):
        return read_table(path, replace(hints, is_data_row=lambda row: True))
    return table


def _choose_id_column(
    table: Table, known_names: Sequence[str | None], excluded: Sequence[int] = ()
) -> int | None:
    """Return a column with one of `known_names` or an id-like name, else the first with distinct values."""
    column = find_column(table, [*known_names, "id"])
    if len(table.names) < 2:
        return None if column in excluded else column
    if column is None:
        column = find_id_column(table, ())
    if column is not None and column not in excluded:
        return column
    named = [index for index in list_named_columns(table) if index not in excluded]
    unnamed = [index for index, name in enumerate(table.names) if is_unnamed(name) and index not in excluded]
    # If no column is excluded, a single named column holds the values and not the ids.
    candidates = [*(named if excluded or len(named) > 1 else []), *unnamed]
    return next((index for index in candidates if is_distinct(table, index)), None)


def _build_annotation(
    table: Table, values: pd.DataFrame, id_index: int | None, groups: np.ndarray | None = None
) -> Annotation:
    if id_index is None:
        return Annotation(values, groups=groups, notes=table.notes)
    ids = read_strings(table, id_index)
    require_distinct_ids(ids, "it")
    id_name = None if is_unnamed(table.names[id_index]) else table.names[id_index]
    return Annotation(values, ids, id_name, groups, table.notes)
