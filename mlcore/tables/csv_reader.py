"""The reader of delimited text. `csv_layout` locates the table, and Arrow parses all of its rows."""

import re
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from mlcore.formatting import format_count
from mlcore.tables import arrays
from mlcore.tables.csv_layout import CsvRecord, TableLayout, detect_layout, iter_records
from mlcore.tables.csv_rows import parse_rows
from mlcore.tables.encoding import convert_to_utf8, describe_encoding
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.numbers import AMBIGUOUS_NUMBER_PATTERN
from mlcore.tables.table import ReadHints, Table, clean_table

_SEPARATOR_NAMES = {",": "a comma", ";": "a semicolon", "\t": "a tab"}


def read_csv(data: bytes, hints: ReadHints) -> Table:
    """Decode `data` and parse it. A note names its encoding, unless that is Unicode."""
    data, encoding = convert_to_utf8(data, hints.limits, hints.encoding, hints.known_text)
    table = read_utf8_csv(data, hints)
    return replace(table, notes=[*describe_encoding(encoding), *table.notes], encoding=encoding)


def read_utf8_csv(data: bytes, hints: ReadHints, separator: str | None = None) -> Table:
    """Parse the UTF-8 `data`, detecting `separator` if it is None. Raises `InvalidFile`."""
    layout = detect_layout(data, hints, separator)
    names = layout.header.cells if layout.header else []
    hints.limits.check_shape(0, len(names))
    if (first_row := layout.first_row) is None:
        return clean_table(
            Table(names, [pa.nulls(0, pa.string()) for _ in names], layout.notes, lambda rows: rows)
        )
    # R's write.table quotes the row names and omits their column from the header.
    has_row_names = layout.separator == " " or data.startswith(b'"', first_row.start)
    if layout.header and has_row_names and first_row.filled_width == len(names) + 1:
        names = ["", *names]
    types = _guess_column_types(data, layout.separator, first_row, names, hints)
    columns, body, repeated_header_count = parse_rows(data, layout, first_row, types, hints.limits)
    if names and len(columns) == len(names) + 1 and _has_unquoted_row_names(columns, layout, hints):
        names = ["", *names]
    width = max(len(names), len(columns))
    table = Table(
        names=names + [""] * (width - len(names)),
        columns=columns + [pa.nulls(len(columns[0]), pa.string())] * (width - len(columns)),
        notes=layout.notes,
        find_line_numbers=partial(_find_line_numbers, body, layout.separator, first_row, len(columns[0])),
        has_header=layout.header is not None,
        decimal_comma=layout.separator == ";",
    )
    _reject_overlong_rows(table, len(names) or len(first_row.cells), layout)
    return table if layout.keeps_blank_rows else clean_table(table, repeated_header_count)


def _guess_column_types(
    data: bytes, separator: str, first_row: CsvRecord, names: list[str], hints: ReadHints
) -> list[pa.DataType]:
    types = [pa.string()] * len(first_row.cells)
    leading_rows = []
    if separator != ",":
        leading_rows = [row.cells for row in islice(iter_records(data, separator, first_row.start), 10)]
    for column, cell in enumerate(first_row.cells):
        hinted_type = hints.get_column_type(names[column] if column < len(names) else "", cell)
        # Unless a leading value identifies the decimal mark, the column is read as strings, so that
        # `read_numbers` can decide from all of its values.
        is_unambiguous = separator == "," or any(
            _has_unambiguous_decimal_mark(row[column]) for row in leading_rows if column < len(row)
        )
        if is_unambiguous or hinted_type == pa.int64():
            types[column] = hinted_type
    return types


def _has_unambiguous_decimal_mark(cell: str) -> bool:
    return ("." in cell or "," in cell) and not re.fullmatch(AMBIGUOUS_NUMBER_PATTERN, cell)


def _has_unquoted_row_names(columns: list[arrays.Column], layout: TableLayout, hints: ReadHints) -> bool:
    """Return whether the first column holds row names that the header omits.

    Only ids in the second column distinguish this from a value that a decimal comma has split.
    """
    if columns[-1].null_count or not hints.is_id_column(columns[1]):
        return False
    return layout.separator != "," or not hints.is_id_column(columns[0])


def _reject_overlong_rows(table: Table, width: int, layout: TableLayout) -> None:
    """Raise `InvalidFile` if a row has more than `width` values. Truncating would read '7,0,93' as 0."""
    extra_columns = [column for column in table.columns[width:] if column.null_count < len(column)]
    if extra_columns:
        rows = np.flatnonzero(
            ~np.logical_and.reduce([arrays.get_null_mask(column) for column in extra_columns])
        )
        separator_name = _SEPARATOR_NAMES.get(layout.separator, "the separator")
        raise make_unreadable_error(
            f"The table has {format_count(width, 'column')}, but there are more values on "
            f"{table.cite_lines(rows)}. Name every column, "
            f"put quotes around a value that holds {separator_name}, and write decimals with a point."
        )


def _find_line_numbers(
    text: bytes | memoryview, separator: str, first_row: CsvRecord, row_count: int, rows: np.ndarray
) -> np.ndarray:
    """Return the line number of each of `rows`, given the `text` that parsed to `row_count` rows."""
    body = bytes(text)
    line_count = arrays.count_byte(body, b"\n") + (not body.endswith(b"\n"))
    if not len(rows) or (
        line_count == row_count and body.startswith(b"\n", first_row.end - first_row.start - 1)
    ):
        return rows + first_row.line  # Every row is exactly one line.
    records = islice(iter_records(body, separator, line=first_row.line), int(rows.max()) + 1)
    lines = np.fromiter((record.line for record in records), np.int64)
    return lines[np.minimum(rows, len(lines) - 1)]
