"""Detection of a table's layout in a text file: its separator, its header and any title lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple

from mlcore.formatting import format_count
from mlcore.tables.errors import make_too_large_error, make_unreadable_error
from mlcore.tables.limits import MIB
from mlcore.tables.numbers import is_number
from mlcore.tables.table import ReadHints, normalise_name

# In order of priority on a tie: in '7;0,93' the comma is a decimal mark.
SEPARATORS = "\t;,"
HEAD_ROWS = 30
HEAD_BYTES = 8 * MIB
MAX_LINE_BYTES = 2 * MIB
_QUOTED = re.compile(rb'"[^"]*"')
# On Windows, the csv module writes CR CR LF to a file that was opened without `newline=""`.
_LINE = re.compile(rb"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")


class CsvRecord(NamedTuple):
    """One record: its `cells`, the number of its first `line`, and its byte offsets `start` and `end`."""

    cells: list[str]
    line: int
    start: int
    end: int

    @property
    def filled_width(self) -> int:
        """The number of cells up to and including the last non-empty one."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)


@dataclass(frozen=True)
class TableLayout:
    """The separator, header and first data row of a table, and the number of title lines above it."""

    separator: str
    header: CsvRecord | None
    first_row: CsvRecord | None
    title_line_count: int
    keeps_blank_rows: bool = False

    @property
    def notes(self) -> list[str]:
        """The note on skipped title lines, if there are any."""
        if not self.title_line_count:
            return []
        return [f"Skipped {format_count(self.title_line_count, 'line')} above the table."]


def iter_records(
    data: bytes, separator: str, start: int = 0, line: int = 1, stop: int = 0
) -> Iterator[CsvRecord]:
    """Yield the records of `data[start:stop]` with stripped cells, skipping empty lines.

    `line` is the line number at the offset `start`; a `stop` of 0 is the end. Raises `InvalidFile`.
    """
    end = start

    def iter_lines() -> Iterator[str]:
        nonlocal end
        for match in _LINE.finditer(data, start, stop or len(data)):
            end = match.end()
            if end - match.start() > MAX_LINE_BYTES:
                raise make_too_large_error(f"has a line longer than {MAX_LINE_BYTES // MIB} MB")
            yield match[0].decode(errors="replace")

    reader = csv.reader(iter_lines(), delimiter=separator, skipinitialspace=True)
    first_line, offset = line, start
    try:
        for cells in reader:
            if separator == " " and cells[:1] == ["#"]:
                del cells[0]  # np.savetxt prefixes its header with '#'.
            if cells:
                yield CsvRecord([cell.strip() for cell in cells], line, offset, end)
            line, offset = first_line + reader.line_num, end
    except csv.Error as error:
        raise make_unreadable_error(
            f'Line {line} has a very long value, or a quote (") that is never closed.'
        ) from error


def detect_layout(data: bytes, hints: ReadHints, separator: str | None = None) -> TableLayout:
    """Detect the layout of the UTF-8 `data`, and its `separator` if that is None. Raises `InvalidFile`."""
    if hints.single_column_names:
        match list(islice(iter_records(data, ",", stop=HEAD_BYTES), 2)):
            case [CsvRecord(cells=[name]) as header, CsvRecord(cells=[_]) as second_line] if (
                normalise_name(name) in hints.single_column_names
            ):
                return TableLayout(",", header, second_line, 0, keeps_blank_rows=True)
    separator = separator or _detect_separator(data, hints)
    records = iter_records(data, separator, stop=HEAD_BYTES)
    rows = islice((row for row in islice(records, 1000) if any(row.cells)), HEAD_ROWS)
    head: list[CsvRecord] = []
    for row in rows:
        # np.savetxt's header may have commas though its rows do not.
        is_joined = separator in " \t" and len(row.cells) == 1
        header = row._replace(cells=re.split(r" *, *", row.cells[0])) if is_joined else row
        if _is_header(header, head, hints):
            return TableLayout(separator, header, next(rows, None), len(head))
        head.append(row)
    if not head:
        raise make_unreadable_error("The file is empty.")
    start_index = _find_first_table_row(head)
    if hints.is_data_row(head[start_index].cells):
        while start_index and hints.is_data_row(head[start_index - 1].cells):
            start_index -= 1  # A short first row is not a title.
        return TableLayout(separator, None, head[start_index], start_index)
    first_row = head[start_index + 1] if start_index + 1 < len(head) else None
    return TableLayout(separator, head[start_index], first_row, start_index)


def _is_header(row: CsvRecord, previous_rows: list[CsvRecord], hints: ReadHints) -> bool:
    """Return whether `row` is the header, given the `previous_rows`.

    A single cell such as 'Prediction' may be a title, and a header below data rows is a repeated header.
    """
    if hints.names.isdisjoint(map(normalise_name, row.cells)):
        return False
    # A narrower previous row, such as 'CRN,10001', is part of the title.
    is_repeat = any(
        previous_row.filled_width >= row.filled_width and hints.is_data_row(previous_row.cells)
        for previous_row in previous_rows
    )
    return row.filled_width > 1 and not is_repeat


def _detect_separator(data: bytes, hints: ReadHints) -> str:
    head = data[:16384]
    # np.savetxt accepts any header, such as '# Id,Label', but still separates the values with spaces.
    body = head.partition(b"\n")[2]
    is_space_separated = b" " in body and not any(candidate in body for candidate in b"\t;,|")
    if hints.names and is_space_separated and (head.startswith(b"#") or body[:1].isdigit()):
        return " "
    candidates = [separator for separator in SEPARATORS if separator.encode() in head]
    if not candidates and b"|" not in head:
        # np.savetxt and R's write.table use spaces, but so do the values of a single column of names.
        return " " if hints.names else ","
    if candidates == [","]:
        return ","
    unquoted = _QUOTED.sub(b"x", head)
    lines = unquoted.split(b"\n" if b"\n" in unquoted else b"\r", HEAD_ROWS)[:HEAD_ROWS]
    separator = max(candidates or ["|"], key=lambda candidate: _count_regular_lines(lines, candidate))
    return "," if not hints.names and _is_punctuation(lines, separator) else separator


def _is_punctuation(lines: list[bytes], separator: str) -> bool:
    """Return whether `separator` is punctuation in the values of a single column.

    In that case the first line lacks it, as does some line after its first occurrence, and at most half of
    those lines contain it equally often.
    """
    if separator.encode() in lines[0]:
        return False
    lines = list(dropwhile(lambda line: separator.encode() not in line, filter(bytes.strip, lines)))
    is_sometimes_absent = any(separator.encode() not in line for line in lines)
    return len(lines) == 1 or (
        is_sometimes_absent and 2 * _count_regular_lines(lines, separator) <= len(lines)
    )


def _count_regular_lines(lines: list[bytes], separator: str) -> int:
    """Return the largest number of `lines` that contain `separator` equally often, and at least once."""
    counts = Counter(line.count(separator.encode()) for line in lines)
    return max((line_count for separator_count, line_count in counts.items() if separator_count), default=0)


def _find_first_table_row(head: list[CsvRecord]) -> int:
    """Return the index of the first row of `head` with the modal width. Rows above it are a title."""
    widths = [row.filled_width for row in head]
    modal_width = max(widths, key=lambda row_width: (widths.count(row_width), row_width))
    is_wide = [
        row_width >= modal_width and not row.cells[0].endswith(":")
        for row, row_width in zip(head, widths, strict=True)
    ]
    start_index = is_wide.index(True) if any(is_wide) else widths.index(modal_width)
    data_masks = [
        [is_number(cell) or "@" in cell for cell in row.cells] for row in head[start_index : start_index + 4]
    ]
    if any(data_masks[0]) and data_masks[0] == data_masks[-1] and start_index and widths[start_index - 1] > 1:
        return start_index - 1  # The header lacks one column name.
    # A title may be as wide as the table. Then the header is the row between an empty line and the data.
    candidate_index = start_index + next((i for i, row in enumerate(data_masks) if any(row)), 0) - 1
    if candidate_index > start_index and all(head[candidate_index].cells[:modal_width]):
        previous_line, header_line, next_line = (
            row.line for row in head[candidate_index - 1 : candidate_index + 2]
        )
        if previous_line + 1 < header_line == next_line - 1:
            return candidate_index
    return start_index
