"""The Parquet reader."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from mlcore.exceptions import InvalidFile
from mlcore.tables import arrays
from mlcore.tables.child_process import run_parser
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.limits import TableLimits
from mlcore.tables.table import ReadHints, Table, clean_table

PARQUET_SIGNATURE = b"PAR1\x15"
_CORRUPTION_ERRORS = (
    pa.ArrowException,
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
)
_DAMAGED_MESSAGE = "The Parquet file is damaged or was cut short. Write it again."


def read_parquet(data: bytes, hints: ReadHints) -> Table:
    """Read the Parquet file `data`. Raises `InvalidFile`."""
    table = run_parser(_decode_table, data, hints.limits)
    try:
        names, columns = _restore_range_index(table)
        columns = [_convert_column(name, column, hints) for name, column in zip(names, columns, strict=True)]
    except _CORRUPTION_ERRORS as error:
        raise make_unreadable_error(_DAMAGED_MESSAGE) from error
    # Rows are numbered as the lines of the same table in CSV.
    return clean_table(Table([name.strip() for name in names], columns, [], lambda rows: rows + 2))


def _decode_table(data: bytes, limits: TableLimits) -> pa.Table:
    """Decode `data`, checking its size in the footer first, and again as decoded."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
        if any(map(pa.types.is_nested, file.schema_arrow.types)):
            raise make_unreadable_error("The Parquet file holds lists or records. Give each cell one value.")
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        limits.check_shape(sum(group.num_rows for group in groups), file.metadata.num_columns)
        limits.check_size(sum(group.total_byte_size for group in groups), unpacked=True)
        table = file.read(use_threads=False)
        table.validate(full=True)
        limits.check_shape(*table.shape)
        limits.check_size(sum(map(_count_text_bytes, table.columns)), unpacked=True)
    except InvalidFile, MemoryError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise make_unreadable_error(_DAMAGED_MESSAGE) from error
    return table


def _count_text_bytes(column: pa.ChunkedArray) -> int:
    """Return the decoded size of `column` beyond the eight bytes a cell that the limit on cells covers."""
    decoded = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
    return max(decoded.nbytes - 8 * len(column), 0)


def _restore_range_index(table: pa.Table) -> tuple[list[str], list[arrays.Column]]:
    """Return the names and columns of `table`, with the RangeIndex that pandas stores only as metadata."""
    names, columns = table.column_names, table.columns
    for index in json.loads((table.schema.metadata or {}).get(b"pandas", "{}")).get("index_columns", []):
        if not isinstance(index, dict):
            continue
        ids = range(index["start"], index["stop"], index["step"])
        if len(ids) == len(table) and (index["name"] or ids != range(len(table)) or len(names) == 1):
            names.insert(0, str(index["name"] or ""))
            columns.insert(0, arrays.from_numpy(np.arange(ids.start, ids.stop, ids.step, dtype=np.int64)))
    return names, columns


def _convert_column(name: str, column: arrays.Column, hints: ReadHints) -> arrays.Column:
    hinted_type = hints.get_column_type(name, "".join(arrays.to_strings(column[:1])))
    if column.type == hinted_type != pa.string():
        return column
    if pa.types.is_floating(column.type) and hinted_type == pa.float64():
        return column.cast(hinted_type)
    if column.type == pa.bool_():
        return pc.ascii_capitalize(column.cast(pa.string()))
    if pa.types.is_timestamp(column.type) and column.type.tz is None:
        column = _reduce_timestamp_resolution(column)
    return arrays.strip_whitespace(column.cast(pa.string()))


def _reduce_timestamp_resolution(timestamps: arrays.Column) -> arrays.Column:
    """Cast `timestamps` to dates or to seconds if that is lossless, which matches pandas's CSV output."""
    for data_type in (pa.date32(), pa.timestamp("s")):
        rounded = timestamps.cast(data_type, safe=False)
        if arrays.is_equal(rounded.cast(timestamps.type), timestamps):
            return rounded
    return timestamps
