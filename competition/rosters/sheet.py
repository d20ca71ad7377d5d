"""Read a roster file into rows of text, and detect which column contains which field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from competition.rosters.headers import (
    IDENTIFIER_FIELDS,
    IDENTIFYING_TITLES,
    detect_lms_from_titles,
    fold_title,
    get_field_for_title,
    has_email_address,
    map_titles_to_columns,
)
from competition.rosters.moodle import correct_moodle_columns, is_worksheet
from mlcore import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.tables import ReadHints, Table, TableLimits, read_table
from mlcore.tables.errors import make_too_large_error

MAX_ROSTER_BYTES = 16 * 2**20
MAX_ROSTER_ROWS = 20_000
MAX_ROSTER_COLUMNS = 1_000
# A spreadsheet application may save all 1,048,576 rows of a sheet, including the empty ones.
ROSTER_LIMITS = TableLimits(size=MAX_ROSTER_BYTES, rows=1_100_000, cells=8_000_000)

# Maps a field to a column title, to a column number counted from 1, or to None for no column.
ColumnSelection = Mapping[str, str | int | None]

_STUDENT_NUMBER = re.compile(r"#?[A-Za-z]{0,3}[0-9]{4,}")
_SAMPLE_ROW_COUNT = 200


@dataclass(frozen=True)
class RosterSheet:
    """A table of people, with the column index of each recognised field."""

    table: Table
    titles: list[str]
    """The header cells. All are blank if the file has no header."""
    rows: list[list[str]]
    lines: list[int]
    """The line number in the file of each of `rows`."""
    columns: dict[str, int]
    """Maps a key of `ROSTER_FIELD_LABELS` to a column index."""
    lms: str
    """The LMS that exported the file, or '' if none was detected."""

    @property
    def has_identifier_column(self) -> bool:
        return any(field in self.columns for field in IDENTIFIER_FIELDS)

    @property
    def has_name_column(self) -> bool:
        return any(field in self.columns for field in ("name", "first_name", "last_name"))

    @cached_property
    def is_moodle_worksheet(self) -> bool:
        return is_worksheet(self.titles, self.rows)

    @cached_property
    def labels(self) -> list[str]:
        """The `titles`, with "Column N" in place of each blank one."""
        return [title or f"Column {number}" for number, title in enumerate(self.titles, 1)]

    def find_column(self, title_or_number: str | int) -> int:
        """Return the index of the only column with that title, or else of the column with that number from 1.

        Raise `InvalidFile` if there is no such column.
        """
        if isinstance(title_or_number, str):
            for normalise in (str.strip, fold_title):
                titles = list(map(normalise, self.labels))
                if normalise(title_or_number) and titles.count(normalise(title_or_number)) == 1:
                    return titles.index(normalise(title_or_number))
        if re.fullmatch("[0-9]{1,5}", str(title_or_number)) and 0 < int(title_or_number) <= len(self.titles):
            return int(title_or_number) - 1
        raise InvalidFile.from_problem(
            "unknown_column",
            f"The file has no single column {quote_value(title_or_number)}. It has {self.format_titles()}.",
        )

    def format_titles(self) -> str:
        """Return the column labels as a quoted list, for an error message."""
        return format_quoted_list(self.labels)

    def select_columns(self, selection: ColumnSelection) -> RosterSheet:
        """Return a copy in which `selection` overrides the detected columns."""
        selected = {
            field: self.find_column(column) for field, column in selection.items() if column is not None
        }
        detected = {
            field: index
            for field, index in self.columns.items()
            if field not in selection and index not in selected.values()
        }
        return replace(self, columns=detected | selected)


def read_roster_sheet(
    content: bytes, *, has_header: bool | None = None, encoding: str | None = None
) -> RosterSheet:
    """Parse `content` as a table of people. Raise `InvalidFile` if it is unreadable or exceeds a limit.

    `has_header` says whether a first row with no recognised title is a header. `encoding` is detected if it
    is None or blank.
    """
    table = read_table(content, replace(build_roster_read_hints(content, has_header), encoding=encoding))
    if len(table) > MAX_ROSTER_ROWS or len(table.names) > MAX_ROSTER_COLUMNS:
        raise make_too_large_error(
            f"has more than {MAX_ROSTER_ROWS:,} rows or {MAX_ROSTER_COLUMNS:,} columns"
        )
    titles, rows, lines = table.names, table.to_rows(), table.lines
    if len(titles) == 1:
        # In a single column, only a recognised title distinguishes the header from a caption above it.
        for index, (cell,) in enumerate(rows[:5]):
            if get_field_for_title(cell):
                titles, rows, lines = [cell], rows[index + 1 :], lines[index + 1 :]
                break
    elif not table.has_header and len(rows) == 1 and all(map(has_email_address, rows[0])):
        # A recipient list copied from an email: each cell is one person.
        titles, rows, lines = [""], [[cell] for cell in rows[0]], lines * len(rows[0])
    return RosterSheet(
        table, titles, rows, lines, _detect_columns(titles, rows), detect_lms_from_titles(titles)
    )


def build_roster_read_hints(content: bytes, has_header: bool | None = None) -> ReadHints:
    """Return the hints with which `read_table` finds the header of the roster in `content`."""
    # Given `names`, `read_table` would split a single-column list at its spaces.
    has_delimiter = re.search(rb"[\t;,]", content[:16384])
    return ReadHints(
        limits=ROSTER_LIMITS,
        names=IDENTIFYING_TITLES if has_delimiter else frozenset(),
        is_data_row=_is_person_row if has_header is None else lambda row: not has_header,
    )


def _is_person_row(cells: list[str]) -> bool:
    if any(map(has_email_address, cells)):
        return True
    return any(map(_STUDENT_NUMBER.fullmatch, cells)) and not any(map(get_field_for_title, cells))


def _detect_columns(titles: list[str], rows: list[list[str]]) -> dict[str, int]:
    """Return the column index of each field, detected from `titles` and then from the cells in `rows`."""
    columns = map_titles_to_columns(titles)
    number_index = columns.get("student_number")
    if number_index is not None and _is_row_number_column(titles[number_index], number_index, rows):
        del columns["student_number"]
    if "email" not in columns:
        # A column titled 'Student' or 'ID' may contain email addresses, so those two remain candidates.
        assigned = {index for field, index in columns.items() if field not in ("name", "student_number")}
        candidates = [index for index in {*range(len(titles))} - assigned if _is_email_column(index, rows)]
        if len(candidates) == 1:
            columns = {field: index for field, index in columns.items() if index != candidates[0]}
            columns["email"] = candidates[0]
    if not any(titles) and "email" in columns:
        columns |= _detect_name_column(columns["email"], rows)
    elif titles == [""] and all(_STUDENT_NUMBER.fullmatch(cell) for (cell,) in rows):
        columns["student_number"] = 0
    return correct_moodle_columns(titles, rows, columns)


def _is_row_number_column(title: str, index: int, rows: list[list[str]]) -> bool:
    """Return whether an 'ID' column only numbers the rows. Such ids shift when a row is inserted."""
    cells = [row[index] for row in rows]
    sequences = ([str(number) for number in range(start, start + len(rows))] for start in (0, 1))
    return fold_title(title) == "id" and cells in sequences


def _is_email_column(index: int, rows: list[list[str]]) -> bool:
    """Return whether at least half of the sampled cells are distinct addresses. A tutor's address repeats."""
    cells = [row[index] for row in rows[:_SAMPLE_ROW_COUNT] if row[index]]
    return 2 * len({cell for cell in cells if has_email_address(cell)}) >= max(len(cells), 1)


def _detect_name_column(email_index: int, rows: list[list[str]]) -> dict[str, int]:
    """Return {"name": index} if exactly one column consists mostly of distinct texts of several words."""

    def has_names(index: int) -> bool:
        cells = [row[index] for row in rows[:_SAMPLE_ROW_COUNT]]
        return 2 * len({cell for cell in cells if re.fullmatch(r"\D+", cell) and " " in cell}) > len(cells)

    candidates = [index for index in range(len(rows[0])) if index != email_index and has_names(index)]
    return {"name": candidates[0]} if len(candidates) == 1 else {}
