"""Reads signals from a table in long format, which has one row for each step of each series."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from mlcore.datasets.columns import find_id_column, list_id_like_columns, match_columns, read_strings
from mlcore.datasets.limits import check_array_bytes
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list
from mlcore.tables import Table, normalise_name

SERIES_NAMES = ("series_id", "sequence_id", "sequence", "series")
# Matched against normalised names, so 'Time (s)' and 'time_ms' match.
_TIME_NAME_PATTERN = re.compile(
    r"(t|time|timestamp|elapsed)([mun]?s|secs?|seconds|min)?|seconds|date|datetime|measurementnumber"
    r"|(time|timestep|step|frame)(index|idx|number)?"
)


def is_long_format(ids: list[str]) -> bool:
    """Return whether each of `ids` occurs at least three times on average."""
    return len(ids) >= 3 * len(set(ids))


def find_series_id_column(table: Table, targets: list[int]) -> int | None:
    """Return the column of series ids, if the rows are steps of series whose `targets` are constant."""
    candidates = [index for index in match_columns(SERIES_NAMES, table) if index is not None]
    if any(map(_is_time_name, table.names)) and find_id_column(table, ()) is None:
        candidates += list_id_like_columns(table)
    for column in candidates:
        ids = read_strings(table, column)
        labelled_ids = set(zip(ids, *(read_strings(table, target) for target in targets), strict=True))
        if is_long_format(ids) and len(labelled_ids) == len(set(ids)):
            return column
    return None


def _is_time_name(name: str) -> bool:
    return _TIME_NAME_PATTERN.fullmatch(normalise_name(name)) is not None


class SeriesLayout:
    """The time column, channels and length of the signals, as detected in the training table.

    The constructor raises InvalidFile if no column is a channel.
    """

    def __init__(self, frame: pd.DataFrame, ids: list[str], notes: list[str]) -> None:
        series_codes = pd.factorize(np.array(ids, dtype=object))[0]
        numeric_names = [name for name in frame if is_numeric_dtype(frame[name])]
        date_names = [name for name in frame if is_datetime64_any_dtype(frame[name])]
        time_names = [name for name in numeric_names if _is_time_name(name)] + date_names
        self.time_column = time_names[0] if time_names else None
        order = self._sort_rows(frame, series_codes)
        is_same_series = np.diff(series_codes[order]) == 0
        # A column that increases by 1 within every series is a step counter, and not a channel.
        self.channels = [
            name
            for name in numeric_names
            if name not in time_names
            and not (np.diff(frame[name].to_numpy()[order])[is_same_series] == 1).all()
        ]
        if not self.channels:
            raise InvalidFile.from_problem(
                "missing_columns", "Its ids repeat, as in a table of series, but no column holds a signal."
            )
        lengths = np.bincount(series_codes)
        self.length = int(np.median(lengths))
        channel_names = format_quoted_list(self.channels)
        notes.append(f"Read rows with the same id as one series, with the channels {channel_names}.")
        if lengths.min() < lengths.max():
            notes.append(
                f"Series of {lengths.min():,} to {lengths.max():,} steps were resampled to {self.length:,}."
            )

    def stack_signals(self, frame: pd.DataFrame, ids: list[str]) -> tuple[np.ndarray, list[str], np.ndarray]:
        """Return the signals, resampled linearly to `length`, their ids, and the first row of each."""
        series_codes, series_ids = pd.factorize(np.array(ids, dtype=object))
        check_array_bytes(4 * len(series_ids) * len(self.channels) * self.length)
        order = self._sort_rows(frame, series_codes)
        values = frame[self.channels].to_numpy(np.float32)[order]
        lengths = np.bincount(series_codes)
        starts = np.cumsum(lengths) - lengths
        positions = (
            np.arange(self.length) * (lengths[:, None] - 1) / max(1, self.length - 1) + starts[:, None]
        )
        previous_values = values[np.floor(positions).astype(int)]
        next_values = values[np.ceil(positions).astype(int)]
        signals = (
            previous_values + (next_values - previous_values) * (positions % 1).astype(np.float32)[..., None]
        )
        return signals.swapaxes(1, 2), list(series_ids), order[starts]

    def _sort_rows(self, frame: pd.DataFrame, series_codes: np.ndarray) -> np.ndarray:
        """Return the row indexes, sorted by series and then by time."""
        if self.time_column is None:
            return np.argsort(series_codes, kind="stable")
        return np.lexsort((frame[self.time_column].rank(method="dense").to_numpy(), series_codes))
