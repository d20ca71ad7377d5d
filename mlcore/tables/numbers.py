"""Parsing of numbers with a decimal point or comma, thousands separators and exponents."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.tables import arrays
from mlcore.tables.table import Table

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
PLAIN_NUMBER_PATTERN = rf"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
_NOT_FINITE = r"(?i:[+-]?(?:nan|inf|infinity))"
_GROUP_SEPARATORS = " \u00a0\u202f'’"
_LEADING_GROUP = r"[+-]?[1-9][0-9]{0,2}"
_DECIMAL_POINT_NUMBER = (
    rf"{PLAIN_NUMBER_PATTERN}|{_NOT_FINITE}"
    rf"|{_LEADING_GROUP}(?:[,{_GROUP_SEPARATORS}][0-9]{{3}})+(?:\.[0-9]*)?"
)
_DECIMAL_COMMA_NUMBER = (
    rf"[+-]?(?:[0-9]+,?[0-9]*|,[0-9]+){_EXPONENT}|{_NOT_FINITE}"
    rf"|{_LEADING_GROUP}(?:[.{_GROUP_SEPARATORS}][0-9]{{3}})+(?:,[0-9]*)?"
)
_NUMBER = re.compile(f"{_DECIMAL_POINT_NUMBER}|{_DECIMAL_COMMA_NUMBER}")
# A value such as '1,234' or '1.234', whose mark is either a decimal or a thousands separator.
AMBIGUOUS_NUMBER_PATTERN = rf"{_LEADING_GROUP}[.,][0-9]{{3}}"
FRACTION_PATTERN = r"-?[0-9]*[.,][0-9]*[1-9][0-9]*"


def is_number(text: str) -> bool:
    """Return whether `text` is a number in any supported format."""
    return len(text) < 400 and _NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class ParsedNumbers:
    """The result of `read_numbers`."""

    # NaN where the cell is empty or is not a number.
    values: np.ndarray
    # The indices of the rows that are not a number.
    unreadable: np.ndarray
    # The indices of the rows whose mark could be a decimal or a thousands separator.
    ambiguous: np.ndarray


_NO_ROWS = np.empty(0, np.intp)


def read_numbers(table: Table, column: int, *, is_below_1000: bool = False) -> ParsedNumbers:
    """Parse `column` as floats, deciding from all of its values whether the decimal mark is a comma.

    `is_below_1000` states that no value has a thousands separator, as is the case for probabilities.
    """
    cells = table.columns[column]
    if cells.type != pa.string() or not table.decimal_comma:
        try:
            floats = cells.cast(pa.float64(), safe=False)
            return ParsedNumbers(arrays.to_numpy(floats, np.nan), _NO_ROWS, _NO_ROWS)
        except pa.ArrowInvalid:
            cells = pc.replace_substring(cells, "\u2212", "-")
    fits_point = arrays.match_pattern(cells, _DECIMAL_POINT_NUMBER)
    fits_comma = arrays.match_pattern(cells, _DECIMAL_COMMA_NUMBER)
    point_votes = np.count_nonzero(fits_point & ~fits_comma)
    comma_votes = np.count_nonzero(fits_comma & ~fits_point)
    ambiguous_rows = _NO_ROWS
    uses_comma = comma_votes > point_votes or (comma_votes == point_votes and table.decimal_comma)
    if point_votes == comma_votes == 0 and is_below_1000:
        uses_comma = bool(pc.any(pc.match_substring(cells, ",")).as_py())
    elif point_votes == comma_votes == 0:
        # The only evidence is the column separator, and it resolves only the decimal mark that it implies.
        is_ambiguous = arrays.match_pattern(cells, AMBIGUOUS_NUMBER_PATTERN)
        has_implied_mark = arrays.to_numpy(pc.match_substring(cells, "," if table.decimal_comma else "."))
        ambiguous_rows = np.flatnonzero(is_ambiguous & ~has_implied_mark)
    is_readable, thousands_mark = (fits_comma, ".") if uses_comma else (fits_point, ",")
    readable_cells = arrays.mask_values(cells, is_readable)
    ungrouped = pc.replace_substring_regex(readable_cells, f"[{thousands_mark}{_GROUP_SEPARATORS}]", "")
    floats = pc.replace_substring(ungrouped, ",", ".").cast(pa.float64())
    unreadable_rows = np.flatnonzero(~is_readable & ~arrays.get_null_mask(cells))
    return ParsedNumbers(arrays.to_numpy(floats, np.nan), unreadable_rows, ambiguous_rows)


def describe_ambiguity(table: Table, column: int, rows: np.ndarray) -> str:
    """Return the error message for the ambiguous numbers in `rows` of `column`."""
    title, examples = table.describe_column(column), table.cite_cells(column, rows)
    return (
        f"In {title}, the mark in {examples} could stand for decimals or for thousands. "
        "Save the file with commas between columns, a decimal point and no thousands separator."
    )


def read_integers(cells: arrays.Column) -> arrays.Column:
    """Parse `cells` as int64 in any format ('7', '7.0', '7e+00', '7,0'), with null for other values."""
    if cells.type == pa.int64():
        return cells
    if cells.type == pa.float64():
        return _to_exact_integers(cells)
    strings = cells.cast(pa.string())
    if pc.all(pc.ascii_is_decimal(strings)).as_py() and pc.max(pc.binary_length(strings)).as_py() <= 18:
        return strings.cast(pa.int64())
    try:
        floats = strings.cast(pa.float64())
    except pa.ArrowInvalid:
        strings = pc.replace_substring_regex(strings, r",(0{1,2}|0{4,}|[0-9]+[eE].*)$", r".\1")
        is_numeric = arrays.match_pattern(strings, PLAIN_NUMBER_PATTERN)
        floats = arrays.mask_values(strings, is_numeric).cast(pa.float64())
    integers = _to_exact_integers(floats)
    if not integers.null_count:
        return integers
    # Above 2**53 a float loses digits, so only integer literals are accepted there.
    literals = arrays.mask_values(strings, arrays.match_pattern(strings, r"-?[0-9]{1,18}"))
    return pc.coalesce(integers, literals.cast(pa.int64()))


def _to_exact_integers(floats: arrays.Column) -> arrays.Column:
    values = arrays.to_numpy(floats, np.nan)
    is_exact = is_exact_integer(values)
    return arrays.mask_values(arrays.from_numpy(np.where(is_exact, values, 0).astype(np.int64)), is_exact)


def is_exact_integer(values: np.ndarray) -> np.ndarray:
    """Return the mask of the `values` that are integers which a float represents exactly."""
    return (np.abs(values) < 2**53) & (values == np.trunc(values))


def convert_decimal_commas(table: Table, column: int) -> arrays.Column:
    """Return `column` with decimal points, so that it can be written to a comma-separated file."""
    cells = table.columns[column]
    if not table.decimal_comma or not pc.any(pc.match_substring(cells, ",")).as_py():
        return cells
    converted = pc.replace_substring(
        pc.replace_substring_regex(cells, f"[.{_GROUP_SEPARATORS}]", ""), ",", "."
    )
    return pc.if_else(arrays.from_numpy(arrays.match_pattern(cells, _DECIMAL_COMMA_NUMBER)), converted, cells)
