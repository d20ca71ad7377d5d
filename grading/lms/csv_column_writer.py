"""Writing one column into a delimited file while preserving its encoding, separator and quoting."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from competition.common.spreadsheets import escape_formula
from competition.rosters.headers import fold_title
from competition.rosters.sheet import RosterSheet, build_roster_read_hints
from mlcore.tables.csv_layout import CsvRecord, detect_layout, iter_records
from mlcore.tables.encoding import decode_text
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.numbers import is_number
from mlcore.tables.unpacking import GZIP_SIGNATURE, ZIP_SIGNATURES
from mlcore.tables.workbook_reader import XLS_SIGNATURE

_BINARY_SIGNATURES = (*ZIP_SIGNATURES, GZIP_SIGNATURE, XLS_SIGNATURE, b"PAR1")


@dataclass(frozen=True)
class ColumnEdit:
    """The changes to make to one column."""

    index: int
    cells: Mapping[int, str]
    """The new values by row index."""
    title: str | None = None
    """The new title, or None to keep the current one."""
    is_new: bool = False
    """Whether to insert a column before `index` instead of replacing that column."""
    kept_columns: Collection[int] | None = None
    """If set, the output has only these columns and the edited one, and only the rows in `cells`."""


def is_editable_csv(content: bytes, sheet: RosterSheet) -> bool:
    """Return whether `write_column` can edit `content`: delimited text with a header and several columns."""
    return not content.startswith(_BINARY_SIGNATURES) and len(sheet.titles) > 1 and all(sheet.titles[:1])


def convert_sheet_to_csv(sheet: RosterSheet) -> bytes:
    """Serialise `sheet` as CSV, which every LMS imports. Formulas are escaped; '-' and numbers are not."""
    rows = [sheet.labels, *sheet.rows]
    output = io.StringIO()
    csv.writer(output, delimiter=";" if sheet.table.decimal_comma else ",").writerows(
        [cell if cell == "-" or is_number(cell) else escape_formula(cell) for cell in row] for row in rows
    )
    return output.getvalue().encode()


def write_column(content: bytes, sheet: RosterSheet, edit: ColumnEdit, encoding: str) -> tuple[bytes, str]:
    """Apply `edit` to `content`, from which `sheet` was read. Return the file and its extension."""
    text, codec = decode_text(content, encoding)
    data = text.encode()
    layout = detect_layout(data, build_roster_read_hints(content))
    assert layout.header is not None
    header, separator = layout.header, layout.separator.encode()
    target_index = _get_file_index(header.cells, sheet.titles, edit.index)
    kept_indexes = None
    if edit.kept_columns is not None:
        kept_indexes = {_get_file_index(header.cells, sheet.titles, index) for index in edit.kept_columns}
    quote_all = all(
        cell.startswith(b'"') for cell in _split_record(data[header.start : header.end], separator)
    )

    def rewrite_record(raw: bytes, cell: str | None) -> bytes:
        parts = _split_record(raw, separator)
        padded = parts + [b""] * (target_index + 1 - len(parts))
        new_part = _quote_cell((cell or "").encode(), separator, quote_all)
        if cell is None and not edit.is_new:
            new_part = padded[target_index]
        before = list(enumerate(padded))[:target_index]
        after = list(enumerate(parts))[target_index if edit.is_new else target_index + 1 :]
        return separator.join(
            part
            for index, part in [*before, (None, new_part), *after]
            if index is None or kept_indexes is None or index in kept_indexes
        )

    row_records = _find_row_records(sheet, iter_records(data, layout.separator, header.end))
    output, copied_offset = io.BytesIO(), 0
    # The header has the index -1, and is always kept.
    for row_index, record in enumerate([header, *row_records], -1):
        raw = data[record.start : record.end].rstrip(b"\r\n")
        output.write(data[copied_offset : record.start])
        if record is header or kept_indexes is None or row_index in edit.cells:
            output.write(rewrite_record(raw, edit.title if record is header else edit.cells.get(row_index)))
            copied_offset = record.start + len(raw)
        else:
            copied_offset = record.end
    output.write(data[copied_offset:])
    extension = "csv" if separator != b"\t" else "xls" if sheet.lms == "blackboard" else "txt"
    return output.getvalue().decode().encode(codec, errors="replace"), extension


def _find_row_records(sheet: RosterSheet, records: Iterator[CsvRecord]) -> list[CsvRecord]:
    """Return the record of each row of `sheet`, matched by content so that no grade shifts to another row."""
    row_records = []
    for row, line_number in zip(sheet.rows, sheet.lines, strict=True):
        text = fold_title("".join(row))
        match = next((record for record in records if fold_title("".join(record.cells)) == text), None)
        if match is None:
            raise make_unreadable_error(f"Line {line_number} has stray quotes. Export the file again.")
        row_records.append(match)
    return row_records


def _get_file_index(file_titles: list[str], sheet_titles: list[str], sheet_index: int) -> int:
    """Convert `sheet_index` to an index into `file_titles`. The reader omits empty untitled columns."""
    titled_indexes = [index for index, title in enumerate(file_titles) if title]
    preceding_count = sum(map(bool, sheet_titles[:sheet_index]))
    return titled_indexes[preceding_count] if preceding_count < len(titled_indexes) else len(file_titles)


def _split_record(record: bytes, separator: bytes) -> list[bytes]:
    escaped = re.escape(separator)
    return re.findall(rb'((?: *"(?:[^"]|"")*+")?[^%b]*)%b' % (escaped, escaped), record + separator)


def _quote_cell(cell: bytes, separator: bytes, quote_all: bool) -> bytes:
    needs_quotes = quote_all or separator in cell or b'"' in cell
    return b'"%b"' % cell.replace(b'"', b'""') if needs_quotes else cell
