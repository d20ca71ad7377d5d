"""Parses columns of dates in the formats that people and spreadsheets write."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mlcore.formatting import quote_value

_DATE_PATTERN = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?![\d.])|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d{1,2}, \d{4}"
)
# The training file and the test file may use different formats.
MAX_DATE_FORMATS = 3
_SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30", tz="UTC")
_MAX_SERIAL_DISTANCE_DAYS = 50 * 365


def read_dates(name: str, texts: pd.Series, notes: list[str]) -> pd.Series | None:
    """Parse `texts`, the values of the column `name`, as dates. Return None unless 95% of them are dates.

    An ambiguous order of day and month is reported in `notes`.
    """
    parsed_parts, unparsed = [], texts
    for _ in range(MAX_DATE_FORMATS):
        example = next((text for text in unparsed.head(20) if _DATE_PATTERN.match(text)), None)
        if example is None:
            break
        candidates = [
            pd.to_datetime(unparsed, format=date_format, errors="coerce", utc=True).dropna()
            for date_format in _guess_formats(example)
        ]
        if not candidates or (best := max(candidates, key=len)).empty:
            break
        if sum(len(candidate) == len(best) for candidate in candidates) > 1:
            notes.append(describe_day_order(name, unparsed, best))
        parsed_parts.append(best)
        unparsed = unparsed.drop(best.index)
    return pd.concat(parsed_parts) if parsed_parts and len(unparsed) <= 0.05 * len(texts) else None


def describe_day_order(name: str, texts: pd.Series, dates: pd.Series) -> str:
    """Return a note on how the ambiguous `texts` of the column `name` were parsed into `dates`."""
    example = f"{quote_value(texts[dates.index[0]])} as {dates.iloc[0]:%d %B}"
    return f"Day and month in {quote_value(name)} could be swapped. Read {example}."


def read_dates_or_serials(name: str, texts: pd.Series, notes: list[str]) -> pd.Series | None:
    """Parse `texts` as a mix of dates and spreadsheet serial numbers, which count days. None if it is not."""
    serials = pd.to_numeric(texts, errors="coerce").dropna()
    if serials.empty or (dates := read_dates(name, texts.drop(serials.index), notes)) is None:
        return None
    # Every number is a valid serial, so only those near the other dates are accepted.
    min_serial = (dates.min() - _SPREADSHEET_EPOCH).days - _MAX_SERIAL_DISTANCE_DAYS
    max_serial = (dates.max() - _SPREADSHEET_EPOCH).days + _MAX_SERIAL_DISTANCE_DAYS
    if not serials.between(min_serial, max_serial).all():
        notes.append(
            f"{quote_value(name)} has dates in one table and other numbers in the other. Read both as text."
        )
        return None
    serial_dates = _SPREADSHEET_EPOCH + pd.to_timedelta(serials, unit="D").dt.round("s")
    example = f"{quote_value(texts[serials.index[0]])} as {serial_dates.iloc[0]:%Y-%m-%d}"
    notes.append(f"Read the numbers in {quote_value(name)} as a spreadsheet's dates: {example}.")
    return pd.concat([dates, serial_dates])


def _guess_formats(date: str) -> list[str]:
    """Return the formats that `date` could have, the more common first."""
    if re.match(r"\d{4}-", date):
        return ["ISO8601"]
    has_dots = "." in date[:6]
    day_first_options = [False] if date[:4].isdigit() else [has_dots, not has_dots]
    # If only the other order fits, pandas warns and returns that order.
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(date, dayfirst=day_first) for day_first in day_first_options]
    return list(dict.fromkeys(filter(None, guesses)))
