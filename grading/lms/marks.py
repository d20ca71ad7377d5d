"""Reading marks from a spreadsheet or an LMS export."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from competition.rosters.sheet import read_roster_sheet
from grading.lms.column_selection import (
    DEFAULT_OPTIONS,
    GradeFileOptions,
    resolve_maximum,
    select_marks_column,
)
from grading.lms.columns import is_placeholder, list_grade_columns
from grading.lms.records import LmsStudent
from grading.lms.student_matching import match_rows_to_students
from mlcore import InvalidFile, Problem
from mlcore.formatting import quote_value
from mlcore.tables import Table
from mlcore.tables.numbers import describe_ambiguity, read_numbers

MAX_MARK_MAGNITUDE = 1_000_000

_NO_MARK_VALUES = frozenset({"ex", "excused", "n/a", "na", "nan", "absent"})


@dataclass(frozen=True)
class ParsedMarks:
    """The marks in one column of a file."""

    values: dict[int, Decimal]
    """The marks by student index. A student with a blank cell is omitted."""
    unknown: list[str]
    """The labels of the rows that match no student."""
    column: str
    """The title of the column that was read."""
    out_of: Decimal | None
    """The maximum that the file states or the user chose."""
    notes: list[str] = field(default_factory=list)


def read_marks(
    content: bytes, students: Sequence[LmsStudent], title: str, options: GradeFileOptions = DEFAULT_OPTIONS
) -> ParsedMarks:
    """Read the marks of `students` for the item `title` from the file `content`.

    Raise `InvalidFile` if the column is ambiguous or empty, a cell is not a number, or two rows give one
    student different marks.
    """
    matched_sheet = match_rows_to_students(read_roster_sheet(content, encoding=options.encoding), students)
    sheet = matched_sheet.sheet
    column = select_marks_column(sheet, list_grade_columns(sheet), title, options.column)
    marked_rows = [
        (row, index) for row, index in matched_sheet.matches if _has_mark(sheet.rows[row.index][column.index])
    ]
    if not marked_rows and not options.column:
        raise InvalidFile.from_problem("no_marks", f"The column {quote_value(column.title)} has no marks.")
    table = sheet.table.keep_rows(np.isin(np.arange(len(sheet.table)), [row.index for row, _ in marked_rows]))
    values: dict[int, Decimal] = {}
    first_line_numbers: dict[int, int] = {}
    for (row, index), mark in zip(marked_rows, _parse_mark_cells(table, column.index), strict=True):
        first_line = first_line_numbers.setdefault(index, row.line)
        if values.setdefault(index, mark) != mark:
            raise InvalidFile.from_problem(
                "duplicate_ids", f"Lines {first_line} and {row.line} give {students[index]} different marks."
            )
    maximum = resolve_maximum(sheet, column, options.maximum)
    return ParsedMarks(values, matched_sheet.unknown, column.title, maximum, matched_sheet.notes)


def _has_mark(cell: str) -> bool:
    return not is_placeholder(cell) and cell.casefold() not in _NO_MARK_VALUES


def _parse_mark_cells(table: Table, column_index: int) -> list[Decimal]:
    numbers, problems = read_numbers(table, column_index), []
    if len(invalid_rows := np.flatnonzero(~(np.abs(numbers.values) < MAX_MARK_MAGNITUDE))):
        cells = table.cite_cells(column_index, invalid_rows)
        message = (
            f"In {table.describe_column(column_index)}, these are not marks: {cells}. "
            "Enter a number, or leave the cell blank."
        )
        problems.append(Problem("not_a_number", message))
    if len(numbers.ambiguous):
        problems.append(Problem("not_a_number", describe_ambiguity(table, column_index, numbers.ambiguous)))
    if problems:
        raise InvalidFile(problems)
    # Drop floating-point noise: a sum of 12.299999999999999 must satisfy a minimum of 12.3.
    return [Decimal(f"{value:.12g}") for value in numbers.values.tolist()]
