"""The table reader for submissions, answer keys, datasets and rosters.

The format (CSV, xlsx or Parquet, optionally compressed) is detected from the content, not the file name.
"""

from dataclasses import replace

from mlcore.tables.annotation_rows import drop_annotation_rows
from mlcore.tables.csv_reader import read_csv
from mlcore.tables.csv_writer import write_csv
from mlcore.tables.encoding import ENCODINGS
from mlcore.tables.header_detection import is_header_a_data_row
from mlcore.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, TableLimits
from mlcore.tables.parquet_reader import PARQUET_SIGNATURE, read_parquet
from mlcore.tables.table import ReadHints, Table, is_unnamed, normalise_name
from mlcore.tables.unpacking import ZIP_SIGNATURES, Source, read_source, unpack_archives
from mlcore.tables.workbook_reader import XLS_SIGNATURE, read_workbook

__all__ = [
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "ReadHints",
    "Source",
    "Table",
    "TableLimits",
    "is_unnamed",
    "normalise_name",
    "read_dataset",
    "read_table",
    "write_csv",
]


def read_table(source: Source, hints: ReadHints | None = None) -> Table:
    """Read `source`: a path, bytes, or a binary file, which is read from its start. Raises `InvalidFile`."""
    hints = hints or ReadHints()
    data = unpack_archives(read_source(source, hints.limits), hints.limits)
    if data.startswith((*ZIP_SIGNATURES, XLS_SIGNATURE)):
        return read_workbook(data, hints)
    if data.startswith(PARQUET_SIGNATURE):
        return read_parquet(data, hints)
    return read_csv(data, hints)


def read_dataset(source: Source, *, encoding: str | None = None, has_header: bool | None = None) -> Table:
    """Read a table of samples whose column names are not known in advance. Raises `InvalidFile`.

    `encoding` and `has_header` are detected if None. A table without a header keeps its first row, and gets
    the names 'column_1', 'column_2' and so on. A row of units or totals is skipped. Each adds a note.
    """
    table = read_table(source, ReadHints(encoding=encoding))
    if has_header is False or (has_header is None and is_header_a_data_row(table)):
        table = _read_without_header(source, encoding, len(table.names))
    return drop_annotation_rows(table)


def _read_without_header(source: Source, encoding: str | None, column_count: int) -> Table:
    # A row with a single value above a wider table is a title.
    min_value_count = min(2, column_count)
    table = read_table(
        source, ReadHints(encoding=encoding, is_data_row=lambda row: sum(map(bool, row)) >= min_value_count)
    )
    if table.has_header:  # Parquet always has column names.
        return table
    names = [f"column_{number}" for number in range(1, len(table.names) + 1)]
    note = "The table has no header: its first row is data, and its columns are numbered from 'column_1'."
    return replace(table, names=names, notes=[*table.notes, note])
