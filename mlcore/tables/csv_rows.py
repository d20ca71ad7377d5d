"""Parsing of the data rows of delimited text with Arrow."""

import io
import re
from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa
import pyarrow.csv

from mlcore.tables import arrays
from mlcore.tables.csv_layout import MAX_LINE_BYTES, CsvRecord, TableLayout
from mlcore.tables.errors import make_too_large_error, make_unreadable_error
from mlcore.tables.limits import MIB, TableLimits
from mlcore.tables.table import is_distinctive_header

_LONG_LINE = re.compile(rb"[\r\n][^\r\n]{%d}" % MAX_LINE_BYTES)


def parse_rows(
    data: bytes, layout: TableLayout, first_row: CsvRecord, types: list[pa.DataType], limits: TableLimits
) -> tuple[list[arrays.Column], bytes | memoryview, int]:
    """Parse `data` from `first_row` on, as `types` if all cells convert, and otherwise as strings.

    Returns the columns, the text that was parsed, and the number of repeated headers that were removed.
    """
    separator, start, body = layout.separator, first_row.start, memoryview(data)[first_row.start :]
    line_count = max(arrays.count_byte(data, b"\n"), arrays.count_byte(data, b"\r") if b"\r" in data else 0)
    limits.check_shape(line_count, len(types))
    has_quotes = data.find(b'"', start) >= 0
    # Arrow takes a quote after a space literally, and reads an unclosed quote to the end of the file.
    if not has_quotes or not (arrays.count_byte(body, b'"') % 2 or (separator != " " and b' "' in data)):
        with suppress(pa.ArrowInvalid):
            return _read_columns(body, separator, types, has_quotes=has_quotes), body, 0
    if _LONG_LINE.search(body):
        raise make_too_large_error(f"has a line longer than {MAX_LINE_BYTES // MIB} MB")
    try:
        is_aligned = separator == " " and _find_max_width(body, separator, len(types)) > len(types)
        text, repeated_header_count = _remove_padding(data, layout, first_row, is_aligned=is_aligned)
        limits.check_shape(line_count, width := _find_max_width(text, separator, len(types)))
        try:
            padded_types = types + [pa.string()] * (width - len(types))
            columns = _read_columns(text, separator, padded_types, is_ragged=True)
        except pa.ArrowInvalid:
            columns = _read_columns(text, separator, [pa.string()] * width, is_ragged=True)
    except pa.ArrowInvalid as error:
        raise make_unreadable_error(
            'The file has a very long value, or a quote (") that is never closed.'
        ) from error
    while len(columns) > len(types) and columns[-1].null_count == len(columns[-1]):
        columns.pop()
    return columns, text, repeated_header_count


def _read_columns(
    text: bytes | memoryview,
    separator: str,
    types: list[pa.DataType],
    *,
    has_quotes: bool = True,
    is_ragged: bool = False,
    handle_long_row: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> list[arrays.Column]:
    """Parse `text` into columns of `types`, padding short rows if `is_ragged`. Raises `ArrowInvalid`."""
    names = [str(index) for index in range(len(types))]
    # Arrow parses its blocks in parallel, so `text` should yield several. No row may span three blocks.
    min_block_size = 4 * MAX_LINE_BYTES if is_ragged else MIB // 8
    block_size = max(min(len(text) // 8 + 1, MIB), min_block_size, 4096 * len(names))
    use_threads = len(text) > block_size and not handle_long_row
    has_decimal_comma = separator != "," and re.search(rb"[0-9],[0-9]", text[:4096])
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(text)),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=block_size),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=has_quotes,
            pad_short_rows=is_ragged,
            invalid_row_handler=handle_long_row,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
            decimal_point="," if has_decimal_comma else ".",
        ),
    )
    return [arrays.strip_whitespace(cells) if cells.type == pa.string() else cells for cells in table.columns]


def _find_max_width(text: bytes | memoryview, separator: str, min_width: int) -> int:
    """Return the number of cells in the longest row of `text`, and at least `min_width`."""
    widths = {min_width}

    def record_width(row: pyarrow.csv.InvalidRow) -> str:
        widths.add(row.actual_columns)
        return "skip"

    _read_columns(text, separator, [pa.string()] * min_width, is_ragged=True, handle_long_row=record_width)
    return max(widths)


def _remove_padding(
    data: bytes, layout: TableLayout, first_row: CsvRecord, *, is_aligned: bool
) -> tuple[bytes, int]:
    """Return `data` from `first_row` on without spaces before quotes, and the number of repeated headers.

    Blank lines and repeated headers become empty lines. If `is_aligned`, a run of spaces is one separator.
    """
    spaces = b" *+" if layout.separator != " " or is_aligned else b""
    patterns = [rb'(?P<padding>%b)"(?:[^"]++|"")*+"' % spaces, rb'(?P<unclosed>%b)"(?s:.*)' % spaces]
    if len(first_row.cells) > 1:
        patterns.append(rb"(?<=[\r\n])(?P<blank>[ \t,;\x1a]++)(?![^\r\n])")
    if layout.header and is_distinctive_header(layout.header.cells):
        # `re` caches compiled patterns, so a huge header is truncated, and left to `clean_table`.
        header = data[layout.header.start : layout.header.end].rstrip(b"\r\n")[:65_536]
        patterns.insert(0, rb"(?<=[\r\n])(?P<header>%b)(?![^\r\n])" % re.escape(header))
    if is_aligned:
        patterns.append(b"(?P<alignment> ++)")
    # Each pattern matches at the start of a cell, and its group is removed. A quoted cell is matched whole.
    pattern = b"[%b\r\n](?:%b)" % (layout.separator.encode(), b"|".join(patterns))
    text, output, offset, header_count = b"\n" + data[first_row.start :], io.BytesIO(), 1, 0
    for match in re.finditer(pattern, text):
        start, end = match.span(match.lastgroup or 0)
        if match.lastgroup == "unclosed" and len(text[start:].strip().splitlines()) > 1:
            line = first_row.line + len(re.findall(rb"\r{0,2}\n|\r", text[1:start]))
            raise make_unreadable_error(f'Line {line} opens a quote (") that is never closed.')
        if start < end:
            # The line breaks of a header's cells are kept, so that line numbers do not change.
            output.write(text[offset:start] + b"\n" * text.count(b"\n", start, end))
            offset, header_count = end, header_count + (match.lastgroup == "header")
    output.write(text[offset:])
    return output.getvalue(), header_count
