"""Detects and parses time columns, and splits rows in order of time."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from mlcore.exceptions import InvalidSolution
from mlcore.ids import IdIndex
from mlcore.scoring.solution_file import PRIVATE, PUBLIC
from mlcore.splits.row_identity import try_read_floats
from mlcore.tables import Table, arrays, normalise_name
lazy from mlcore.datasets.dates import describe_day_order, read_dates

TRAINING = -1
_ISO_DATE_PATTERN = "[12][0-9]{3}-[01][0-9]-[0-3][0-9]"
# Such as 2024-03, 2024Q1 and 2024-W07.
_PERIOD_PATTERN = r"(?i)[12][0-9]{3}([-/][01]?[0-9]|[-/ ]?[QMW][0-9]{1,2})"
# A cheap filter that avoids parsing columns that cannot hold dates.
_POSSIBLE_DATE_PATTERN = (
    rf"{_PERIOD_PATTERN}|.{{0,20}}[0-9][-/.][0-9]+[-/.][0-9].{{0,30}}|.{{1,20}}[-/ ][0-9]{{4}}( .{{1,20}})?"
    r"|([0-9]{1,2}[- ])?[A-Za-z]{3}[- ][0-9]{2}|[0-9]{8}T[0-9]{6}|[0-9]{4}年.{1,20}"
)
# The formats that `read_dates` does not infer: months, two-digit years and dates without separators.
_OTHER_FORMATS = (
    *("%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%m/%Y", "%m-%Y", "%Y%m%dT%H%M%S", "%Y年%m月%d日", "%Y年%m月"),
    *(
        date_format + time_format
        for date_format in (
            "%m/%d/%y",
            "%d/%m/%y",
            "%d.%m.%y",
            "%m-%d-%y",
            "%d-%m-%y",
            "%d-%b-%y",
            "%d %b %y",
        )
        for time_format in ("", " %H:%M", " %H:%M:%S")
    ),
)
_TIMESTAMP_NAME_PATTERN = re.compile(
    r".*(timestamp|datetime|unixtime)(ms|s|utc)?|date|datum|fecha|ds|yearmonth"
)
_COUNTER_NAME_PATTERN = re.compile(r"t|time|(time)?step|hour|day|week|month|quarter|period")
_BIRTH_NAME_PATTERN = re.compile(r".*(birth|born).*|dob")
_CALENDAR_PARTS = ("quarter", "month", "week", "day", "hour", "minute")
_MONTH_PREFIXES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MIN_DISTINCT_TIMES = 5
_MIN_DISTINCT_COUNTER_VALUES = 10
_MIN_PARSED_SHARE = 0.9


def read_times(table: Table, column: int, notes: list[str]) -> np.ndarray | None:
    """Return a number that increases with time for each row, or None if `column` does not hold times.

    A missing time is NaN. A column 'Year' is refined by the table's 'Month', 'Day' and so on. Assumptions are
    appended to `notes`.
    """
    values = try_read_floats(table, column)
    if values is None:
        return _read_dates(table, column, notes)
    names = [normalise_name(name) for name in table.names]
    if names[column] == "year":
        for part in (names.index(name) for name in _CALENDAR_PARTS if name in names):
            if (part_values := _read_calendar_part(table, part)) is not None:
                values = 100 * values + np.nan_to_num(part_values)
    return values


def read_id_times(ids: IdIndex) -> np.ndarray | None:
    """Return the time of each id if they are dates, alone or within a text such as 'store7_2030-03-01'."""
    if ids.is_integer:
        return None
    texts = ids.values
    if not arrays.match_pattern(texts[:20], f"{_ISO_DATE_PATTERN}([T ][0-9:.]+)?").all():
        texts = pc.replace_substring_regex(texts, f"^.*?({_ISO_DATE_PATTERN}).*$", r"\1")
    times = _read_dates(Table(["id"], [texts], [], lambda rows: rows), 0, [])
    return times if times is not None and np.nanmax(times) > np.nanmin(times) else None


def find_time_column(table: Table, columns: Iterable[int]) -> int | None:
    """Return the one of `columns` that holds the rows' times, if any. Of several, return the most sorted."""
    sortedness_by_column = {}
    for column in columns:
        if (times := _try_read_row_times(table, column)) is not None:
            sortedness_by_column[column] = round(measure_sortedness(times), 1)
    return max(sortedness_by_column, key=sortedness_by_column.__getitem__, default=None)


def measure_sortedness(times: np.ndarray) -> float:
    """Return the share of changes between consecutive `times` that go in the more common direction."""
    times = times[np.isfinite(times)]
    forward, backward = int((times[1:] > times[:-1]).sum()), int((times[1:] < times[:-1]).sum())
    return max(forward, backward) / max(1, forward + backward)


def split_by_time(times: np.ndarray, shares: Iterable[float]) -> np.ndarray:
    """Divide the rows into consecutive periods, with about `shares` of them in each but the last.

    Return each row's period, counted from 0. Rows with equal times stay together, and those with NaN come
    first. Raises InvalidSolution if there are fewer distinct `times` than periods.
    """
    _, ranks, counts = np.unique(np.nan_to_num(times, nan=-np.inf), return_inverse=True, return_counts=True)
    ends = np.cumsum(list(shares)) * len(times)
    if len(counts) <= len(ends):
        raise InvalidSolution.from_problem(
            "empty_split",
            f"A split by time needs at least {len(ends) + 1} different times, not {len(counts)}. "
            "Choose another time column, or a random split.",
        )
    cumulative_counts, cuts = np.cumsum(counts), [0]
    for index, end in enumerate(ends):
        nearest = int(np.abs(cumulative_counts - end).argmin()) + 1
        cuts.append(min(max(nearest, cuts[-1] + 1), len(counts) - len(ends) + index))
    return np.searchsorted(cuts[1:], ranks, side="right")


def assign_usage_by_time(times: np.ndarray, test_share: float, public_share: float) -> np.ndarray:
    """Return TRAINING for the earliest rows, then PUBLIC, then PRIVATE."""
    periods = split_by_time(times, [1 - test_share, test_share * public_share])
    return np.array([TRAINING, PUBLIC, PRIVATE])[periods]


def _read_calendar_part(table: Table, column: int) -> np.ndarray | None:
    """Return `column` as numbers, with English month names counted from 1. None for other text."""
    if (values := try_read_floats(table, column)) is not None:
        return values
    prefixes = pc.utf8_lower(pc.utf8_slice_codeunits(table.get_strings(column), 0, 3))
    indexes = pc.index_in(prefixes, value_set=pa.array(_MONTH_PREFIXES))
    return None if indexes.null_count else arrays.to_numpy(indexes) + 1


def _try_read_row_times(table: Table, column: int) -> np.ndarray | None:
    """Return the times in `column` if it holds dates, or numbers whose name and order are those of times."""
    name = normalise_name(table.names[column])
    if _BIRTH_NAME_PATTERN.fullmatch(name):
        return None
    is_counter = _COUNTER_NAME_PATTERN.fullmatch(name) is not None
    is_timestamp = _TIMESTAMP_NAME_PATTERN.fullmatch(name) is not None
    is_named = is_counter or is_timestamp or name == "year"
    times = read_times(table, column, []) if is_named else _read_dates(table, column, [])
    if times is None or np.isfinite(times).mean() < _MIN_PARSED_SHARE:
        return None
    distinct_count = len(np.unique(times))
    if is_timestamp or not is_named or try_read_floats(table, column) is None:
        return times if distinct_count >= _MIN_DISTINCT_TIMES else None
    # An unsorted 'Year' or 'Time' is a feature, such as a model year or a duration. In panel data the years
    # restart for each entity, so they need not be fully sorted.
    is_sorted = measure_sortedness(times) >= (1 if is_counter else 0.8)
    return times if is_sorted and distinct_count >= _MIN_DISTINCT_COUNTER_VALUES else None


def _read_dates(table: Table, column: int, notes: list[str]) -> np.ndarray | None:
    """Return the dates or periods in `column` as increasing numbers, or None for other values."""
    cells = table.get_strings(column)
    if not arrays.match_pattern(cells.drop_null()[:20], _POSSIBLE_DATE_PATTERN).any():
        return None
    distinct_values, codes = arrays.factorize_column(cells)
    texts = pd.Series(arrays.to_strings(distinct_values))
    if arrays.match_pattern(distinct_values, _PERIOD_PATTERN).all():
        parts = texts.str.extract(r"(\d{4})\D*(\d+)").astype(float)
        values = (100 * parts[0] + parts[1]).to_numpy()
    else:
        dates = read_dates(table.names[column], texts, notes)
        if dates is None and (dates := _read_other_formats(table.names[column], texts, notes)) is None:
            return None
        values = (dates.reindex(texts.index) - dates.min()).dt.total_seconds().to_numpy()
    return np.append(values, np.nan)[codes]


def _read_other_formats(name: str, texts: pd.Series, notes: list[str]) -> pd.Series | None:
    """Parse `texts` in the one of _OTHER_FORMATS that fits most values. None unless nearly all fit."""
    candidates = [
        pd.to_datetime(texts, format=date_format, errors="coerce").dropna()
        for date_format in _OTHER_FORMATS
        if pd.to_datetime(texts.head(20), format=date_format, errors="coerce").notna().any()
    ]
    best = max(candidates, key=len, default=None)
    if best is None or len(best) < _MIN_PARSED_SHARE * len(texts):
        return None
    if any(len(candidate) == len(best) and not candidate.equals(best) for candidate in candidates):
        notes.append(describe_day_order(name, texts, best))
    return best
