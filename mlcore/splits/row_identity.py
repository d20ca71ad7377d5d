"""Compares rows by content, ignoring letter case, white space and number formatting."""

import math
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.exceptions import InvalidFile
from mlcore.tables import Table, arrays
from mlcore.tables.numbers import is_exact_integer, read_numbers
from mlcore.tables.numeric_columns import MISSING_VALUE_MARKERS, read_numeric_column

_MIN_TEXT_LENGTH = 20
# Rows identify samples if fewer than this share of them would have an equal row by chance.
_MAX_CHANCE_MATCH_SHARE = 1e-3
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def try_read_floats(table: Table, column: int) -> np.ndarray | None:
    """Return `column` as floats with NaN for missing values, or None if it holds text."""
    try:
        values = read_numeric_column(table, column)
    except InvalidFile:
        return None
    return None if values is None else values.astype(float)


def normalise_column(table: Table, column: int, *, as_numbers: bool | None = None) -> pa.Array:
    """Return `column` in a form in which equal content is equal. It has no nulls.

    `as_numbers` selects floats or text. If it is None, the column's content decides.
    """
    if as_numbers is None:
        values = try_read_floats(table, column)
    else:
        values = read_numbers(table, column).values if as_numbers else None
    if values is None:
        texts = arrays.combine_chunks(table.get_strings(column))
        # pandas reads 'NA' and 'None' as missing, and writes them back as empty cells.
        texts = arrays.mask_values(
            texts,
            ~arrays.to_numpy(pc.is_in(texts, value_set=arrays.from_strings(sorted(MISSING_VALUE_MARKERS)))),
        )
        texts = pc.coalesce(texts, arrays.from_strings([""])[0])
        return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_lower(texts)), arrays.from_strings([" "])[0])
    # Single precision hides the last digits, which change when a program writes a file again.
    with np.errstate(over="ignore"):
        rounded = np.where(is_exact_integer(values), values, values.astype(np.float32))
    return arrays.from_numpy(np.where(np.isnan(rounded), np.inf, rounded) + 0.0)


def is_document_column(values: pa.Array) -> bool:
    """Return whether normalised `values` are mostly distinct sentences, each of which identifies a sample."""
    if values.type != pa.string():
        return False
    distinct = values.unique()
    return (
        len(distinct) >= len(values) / 5
        and pc.mean(pc.binary_length(distinct)).as_py() >= _MIN_TEXT_LENGTH
        and np.mean(arrays.to_numpy(pc.match_substring(distinct, " "))) > 0.5
    )


def hash_rows(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Return a 64-bit hash of each row of the integer `columns`."""
    hashes = np.zeros(1, np.uint64)
    for codes in columns:
        hashes = (
            hashes ^ (hashes >> np.uint64(29)) ^ codes.astype(np.uint64)
        ) * _HASH_MULTIPLIER + np.uint64(1)
    return hashes


def are_identifying(columns: Iterable[np.ndarray], row_count: int) -> bool:
    """Return whether a match in all `columns` of codes is unlikely by chance among `row_count` rows."""
    match_probability = math.prod(map(_estimate_match_probability, columns))
    return match_probability * row_count < _MAX_CHANCE_MATCH_SHARE


def _estimate_match_probability(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / max(1, len(codes) * (len(codes) - 1))
