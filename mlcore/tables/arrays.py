"""Conversions between Arrow arrays, NumPy arrays and Python lists. An empty cell is always a null.

pyarrow's own converters (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which takes longer than scoring
a million rows, so these functions use the buffers directly.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Column = pa.Array | pa.ChunkedArray

_DTYPES: dict[pa.DataType, type[np.number]] = {
    pa.uint8(): np.uint8,
    pa.int32(): np.int32,
    pa.int64(): np.int64,
    pa.float64(): np.float64,
}


def release_memory(row_count: int) -> None:
    """Return Arrow's unused memory to the system if `row_count` is large.

    Arrow's pool retains freed memory, which reaches a gigabyte after millions of rows.
    """
    if row_count > 2_000_000:
        pa.default_memory_pool().release_unused()


def get_chunks(column: Column) -> list[pa.Array]:
    """Return the chunks of `column`. A plain array is a single chunk."""
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def combine_chunks(column: Column) -> pa.Array:
    """Return `column` as one contiguous array, without copying if it has a single chunk."""
    chunks = get_chunks(column)
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks or [pa.nulls(0, column.type)])


def to_numpy(column: Column, fill_value: float = 0) -> np.ndarray:
    """Convert a numeric or boolean `column`, with `fill_value` for nulls. The result may be read-only."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8()), fill_value).view(bool)
    array, dtype = combine_chunks(column), np.dtype(_DTYPES[column.type])
    if not len(array):
        return np.empty(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    return np.where(get_null_mask(array), dtype.type(fill_value), values) if array.null_count else values


def to_matrix(columns: Sequence[Column]) -> np.ndarray:
    """Stack float `columns` without nulls into a matrix, in batches that fit the CPU cache."""
    matrix, row = np.empty((len(columns[0]), len(columns))), 0
    for batch in pa.Table.from_arrays(columns, names=[""] * len(columns)).to_batches(8192):
        np.stack([to_numpy(column) for column in batch.columns], axis=1, out=matrix[row : row + len(batch)])
        row += len(batch)
    return matrix


def from_numpy(values: np.ndarray) -> pa.Array:
    """Convert the numeric or boolean `values` to an Arrow array."""
    if values.dtype == bool:
        data_type, data = pa.bool_(), np.packbits(values, bitorder="little")
    else:
        data_type, data = pa.from_numpy_dtype(values.dtype), np.ascontiguousarray(values)
    return pa.Array.from_buffers(data_type, len(values), [None, pa.py_buffer(data)])


def from_strings(strings: Sequence[str]) -> pa.Array:
    """Convert `strings` to an Arrow string array."""
    encoded = [string.encode() for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def to_strings(column: Column) -> list[str]:
    """Return the values of `column` as strings, with '' for nulls."""
    return [string or "" for string in column.cast(pa.string()).to_pylist()]


def get_null_mask(column: Column) -> np.ndarray:
    """Return the boolean mask of the nulls in `column`."""
    return to_numpy(pc.is_null(column)) if column.null_count else np.zeros(len(column), bool)


def is_equal(left: Column, right: Column) -> bool:
    """Return whether `left` and `right` have the same type and values, however they are chunked."""
    return pa.chunked_array(get_chunks(left), left.type).equals(
        pa.chunked_array(get_chunks(right), right.type)
    )


def take_rows(column: Column, rows: np.ndarray) -> Column:
    """Return the values of `column` at the indices `rows`."""
    return column.take(from_numpy(rows))


def match_pattern(strings: Column, pattern: str) -> np.ndarray:
    """Return the mask of the `strings` that fully match the regular expression `pattern`."""
    return to_numpy(pc.match_substring_regex(strings, f"^(?:{pattern})$"))


def mask_values(column: Column, keep: np.ndarray) -> Column:
    """Return `column` with null wherever `keep` is false."""
    return column if keep.all() else pc.if_else(from_numpy(keep), column, pa.nulls(1, column.type)[0])


def strip_whitespace(strings: Column) -> Column:
    """Strip leading and trailing white space from `strings`, and replace empty results with null."""
    # As signed bytes, all white space in UTF-8 is at most 32, and most columns have none.
    contents = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in get_chunks(strings))
    if any(content.min(initial=127) <= 32 for content in contents):
        strings = pc.utf8_trim_whitespace(strings)
    return mask_values(strings, to_numpy(pc.binary_length(strings), fill_value=1) > 0)


def factorize_column(column: Column) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct values in order of appearance, and each row's index into them (-1 for null)."""
    encoded = pc.dictionary_encode(combine_chunks(column))
    return encoded.dictionary, to_numpy(encoded.indices, fill_value=-1)


def count_byte(data: bytes | memoryview, byte: bytes) -> int:
    """Count `byte` in `data`, several times faster than `bytes.count`."""
    view = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(view[i : i + 2**18] == byte[0])) for i in range(0, len(view), 2**18))
