"""Reads the training and test samples from two tables."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from mlcore.datasets.column_values import read_feature_column
from mlcore.datasets.columns import (
    GROUP_NAMES,
    find_all_columns,
    find_column,
    find_column_with_ids,
    find_id_column,
    find_unshared_id_column,
    is_date_column,
    list_named_columns,
    match_columns,
    read_strings,
    require_column,
)
from mlcore.datasets.layouts import apply_layout, guess_layout
from mlcore.datasets.long_tables import SERIES_NAMES, SeriesLayout, find_series_id_column, is_long_format
from mlcore.datasets.messages import TEST_PREFIX, TRAIN_PREFIX, prefix_errors, prefix_notes
from mlcore.datasets.parts import DatasetPart, ReadContext
from mlcore.datasets.sidecar_files import build_target_frame
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list
from mlcore.tables import ReadHints, Table, is_unnamed, normalise_name, read_table
from mlcore.tables.annotation_rows import drop_annotation_rows
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.header_detection import is_header_a_data_row
from mlcore.tables.numbers import is_number

# With any expected name, the reader also accepts spaces as separators, which np.savetxt writes.
HEADERLESS_HINTS = ReadHints(names=frozenset({"id"}), is_data_row=lambda row: True)


def read_table_parts(
    train_path: Path, test_path: Path, context: ReadContext
) -> tuple[DatasetPart, DatasetPart]:
    """Read two tables as data frames, or as signals or images if they hold those. Raises InvalidFile."""
    train_table, test_table = _read_tables(train_path, test_path, context)
    context.notes.extend(prefix_notes(TRAIN_PREFIX, train_table.notes))
    context.notes.extend(prefix_notes(TEST_PREFIX, test_table.notes))
    with prefix_errors(TRAIN_PREFIX):
        targets = [require_column(train_table, name) for name in context.targets]
        targets = targets or find_all_columns(train_table, context.target_hints)
        id_index, test_id_index = _find_id_columns(train_table, test_table, targets, context)
        group_index = _find_group_column(train_table, test_table, context.group_column)
    train_part = _make_empty_part(train_table, id_index)
    test_part = _make_empty_part(test_table, test_id_index)
    is_long = bool(
        train_part.ids and test_part.ids and is_long_format(train_part.ids) and context.layout != "table"
    )

    excluded = {id_index, group_index, *targets}
    if is_long:
        excluded.add(find_id_column(train_table, ()))
    elif id_index is not None and is_date_column(train_table, id_index):
        excluded.remove(id_index)  # In a forecast, the date is both the id and a feature.
    feature_columns = [column for column in list_named_columns(train_table) if column not in excluded]
    frame, train_part.unshared_columns = _read_features(
        train_table, test_table, feature_columns, context.notes
    )
    train_part.samples = frame.iloc[: len(train_table)]
    test_part.samples = frame.iloc[len(train_table) :].reset_index(drop=True)

    frame_without_id = (
        frame if id_index is None else frame.drop(columns=train_table.names[id_index], errors="ignore")
    )
    with prefix_errors(TRAIN_PREFIX):
        train_part.labels = build_target_frame(train_table, targets) if targets else None
        train_part.groups = None if group_index is None else np.array(read_strings(train_table, group_index))
        if is_long:
            _stack_series(train_part, test_part, context.notes)
        elif context.layout not in (None, "table") or (
            context.layout is None and _has_numbered_columns(frame_without_id)
        ):
            _convert_to_arrays(train_part, test_part, list(frame_without_id), context)
    if test_id_index is None:
        order = "taken in the sample submission's order" if context.test_ids else "numbered from 0"
        context.notes.append(f"Found no ids in the test data, so its rows are {order}.")
    return train_part, test_part


def _read_tables(train_path: Path, test_path: Path, context: ReadContext) -> tuple[Table, Table]:
    """Read both tables. If they have no header, name their columns 1, 2 and so on."""
    hints = ReadHints(encoding=context.encoding)
    train_table = _read_data_table(train_path, TRAIN_PREFIX, hints)
    column_names = frozenset(normalise_name(name) for name in train_table.names if _is_column_name(name))
    test_table = _read_data_table(test_path, TEST_PREFIX, replace(hints, single_column_names=column_names))
    if _have_headers(train_table, test_table):
        return train_table, test_table
    hints = replace(HEADERLESS_HINTS, encoding=context.encoding)
    train_table = _read_data_table(train_path, TRAIN_PREFIX, hints)
    test_table = _read_data_table(test_path, TEST_PREFIX, hints)
    names = [str(index + 1) for index in range(len(train_table.names))]
    test_names = [
        name for name in names if name not in context.targets or len(test_table.names) == len(names)
    ]
    if len(test_names) != len(test_table.names):
        raise InvalidFile.from_problem(
            "missing_columns",
            f"The tables have no header, and {len(names)} and {len(test_table.names)} columns. "
            "Add headers, or specify the target column by its number, counted from 1.",
        )
    context.notes.append("The tables have no header, so their columns are numbered from 1.")
    return replace(train_table, names=names), replace(test_table, names=test_names)


def _have_headers(train_table: Table, test_table: Table) -> bool:
    # Numbers such as years or wavelengths can be column names, but then both tables have the same ones.
    train_numbers, test_numbers = (
        {*filter(is_number, " ".join(table.names).split())} for table in (train_table, test_table)
    )
    if is_header_a_data_row(train_table) and (not test_numbers or is_header_a_data_row(test_table)):
        return False
    shared_names = {*train_table.names} & {*test_table.names}
    return test_numbers <= train_numbers or any(map(_is_column_name, shared_names))


def _is_column_name(header: str) -> bool:
    return not is_unnamed(header) and not is_number(header)


def _read_data_table(path: Path, error_prefix: str, hints: ReadHints) -> Table:
    with prefix_errors(error_prefix):
        table = drop_annotation_rows(read_table(path, hints))
        if not len(table):
            raise make_unreadable_error("It has a header and no rows.")
    return table


def _find_id_columns(
    train_table: Table, test_table: Table, targets: list[int], context: ReadContext
) -> tuple[int | None, int | None]:
    """Return the id column of each table: the one with the sidecar files' ids, else one chosen by name."""
    names = [*context.id_names, *SERIES_NAMES]
    id_index = find_column_with_ids(train_table, context.train_ids, names)
    test_id_index = find_column_with_ids(test_table, context.test_ids, names)
    if id_index is None:
        test_id_name = None if test_id_index is None else test_table.names[test_id_index]
        id_index = find_column(train_table, [test_id_name, *context.id_names])
    if id_index is None and test_id_index is None:
        id_index = find_series_id_column(train_table, targets)
    if id_index is None:
        id_index = find_id_column(train_table, ())
    id_index = None if id_index in targets else id_index
    if test_id_index is None:
        id_name = None if id_index is None else train_table.names[id_index]
        test_id_index = find_column(test_table, [*context.id_names, id_name])
    if test_id_index is None and context.test_ids is None:
        test_id_index = find_unshared_id_column(test_table, train_table)
    return id_index, test_id_index


def _find_group_column(train_table: Table, test_table: Table, name: str | None) -> int | None:
    group_index = find_column(train_table, [name, *GROUP_NAMES])
    # If the caller did not name it and the test table has it too, it is a categorical feature.
    is_category = (
        group_index is not None
        and not name
        and find_column(test_table, [train_table.names[group_index]]) is not None
    )
    return None if is_category else group_index


def _make_empty_part(table: Table, id_index: int | None) -> DatasetPart:
    """Return a part with the ids of `table` and no samples yet."""
    if id_index is None:
        return DatasetPart(pd.DataFrame())
    name = table.names[id_index]
    return DatasetPart(pd.DataFrame(), read_strings(table, id_index), None if is_unnamed(name) else name)


def _read_features(
    train_table: Table, test_table: Table, columns: list[int], notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the `columns` that both tables have, training rows first, and the names of the others."""
    features, unshared_names = {}, []
    names = [train_table.names[column] for column in columns]
    for name, column, test_column in zip(names, columns, match_columns(names, test_table), strict=True):
        if test_column is None:
            unshared_names.append(name)
        else:
            with prefix_errors("The data"):
                features[name] = read_feature_column(
                    name, [(train_table, column), (test_table, test_column)], notes
                )
    if not features:
        test_names = format_quoted_list(test_table.names)
        message = f"The two tables have no feature column in common. The test data has {test_names}."
        raise InvalidFile.from_problem("missing_columns", message)
    if unshared_names:
        notes.append(f"Left out {format_quoted_list(unshared_names)}, which the test data lacks.")
    return pd.DataFrame(features), unshared_names


def _stack_series(train_part: DatasetPart, test_part: DatasetPart, notes: list[str]) -> None:
    """Convert both parts in place, from long format to one signal for each id."""
    layout = SeriesLayout(pd.DataFrame(train_part.samples), train_part.ids or [], notes)
    if train_part.labels is not None:
        label_counts = train_part.labels.groupby(np.array(train_part.ids)).nunique()
        if (label_counts > 1).any(axis=None):
            raise InvalidFile.from_problem(
                "duplicate_ids",
                "Its ids repeat, as in a table of series, but the target changes within a series. "
                "Specify another id column.",
            )
    for part in (train_part, test_part):
        signals, part.ids, first_rows = layout.stack_signals(pd.DataFrame(part.samples), part.ids or [])
        part.samples = apply_layout(signals, "signal")
        part.labels = None if part.labels is None else part.labels.iloc[first_rows]
        part.groups = None if part.groups is None else part.groups[first_rows]


def _has_numbered_columns(frame: pd.DataFrame) -> bool:
    """Return whether all columns are numeric and named like pixel0, pixel1, ..., as in a flattened array."""
    name_patterns = {re.sub(r"\d+", "#", name) for name in frame}
    return len(name_patterns) == 1 and all(map(is_numeric_dtype, frame.dtypes))


def _convert_to_arrays(
    train_part: DatasetPart, test_part: DatasetPart, names: list[str], context: ReadContext
) -> None:
    """Convert the columns `names` of both parts in place, if their layout is a signal or an image."""
    frame = pd.DataFrame(train_part.samples)[names]
    if text_names := [name for name in frame if not is_numeric_dtype(frame[name])]:
        raise InvalidFile.from_problem(
            "not_a_number", f"Signals and images must be numeric, unlike {format_quoted_list(text_names)}."
        )
    are_pixels = frame.columns[0].lower().startswith("pix") and math.sqrt(frame.shape[1]).is_integer()
    known_layout = context.layout or ("image" if are_pixels else None)
    layout = known_layout or guess_layout(frame.to_numpy(np.float32), context.notes)
    if layout != "table":
        for part in (train_part, test_part):
            part.samples = apply_layout(pd.DataFrame(part.samples)[names].to_numpy(np.float32), layout)
