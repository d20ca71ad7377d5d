"""Detection of the grade columns in a gradebook file, and of the maximum that the file states for each."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from competition.rosters.headers import IDENTIFIER_FIELDS, fold_title, is_person_title
from competition.rosters.sheet import RosterSheet, read_roster_sheet
from grading.lms.titles import (
    MAX_COLUMN_TITLE_LENGTH,
    is_generic_name,
    parse_amount,
    parse_title,
    split_words,
)
from mlcore.tables import is_unnamed

SAMPLE_COUNT = 3

_PLACEHOLDERS = frozenset({"", "-", "–", "—", "needs grading", "in progress"})
_MAXIMUM_LABEL = re.compile(
    r"(max(imum)?(points?|pts|grade|score|marks?)?|pointspossible|outof|bestwertung|notemaximale)$"
)
_NON_POINTS_DISPLAY = re.compile(
    r"(?i)total|letter|feedback|weighted|text|symbol|numerator|denominator"
    r"|percent|prozent|pourcent|porcent|procent|prosent|процент|百分"
)
_MOODLE_ITEM = re.compile(r"[^:]+: .+ \([^()0-9]+\)|.+ \(Real\)")
_UNIX_TIME = re.compile(r"[12][0-9]{9}")
_WORKSHEET_MAXIMUM = re.compile(r"[0-9]+[.,][0-9]{2,5}")


@dataclass(frozen=True)
class GradeColumn:
    """A data column of a gradebook file."""

    index: int
    title: str
    name: str
    """The title without what the LMS adds to it. Empty if the column has no title."""
    cells: list[str]
    """The column's values, without placeholders and without the row of maxima."""
    maximum: Decimal | None = None
    is_item: bool = False
    """Whether it is an LMS grade item, which has a maximum even if the file does not state it."""
    takes_points: bool = True
    """False for a total, a percentage, a weighted grade, feedback, or a column of row numbers."""
    is_worksheet_grade: bool = False
    """Whether it is the grade column of a worksheet for a single assignment."""

    @property
    def samples(self) -> list[str]:
        return self.cells[:SAMPLE_COUNT]

    @property
    def has_numbers(self) -> bool:
        """Whether a cell starts like a number, as '45/50' does."""
        return any(cell.lstrip("-+.,")[:1].isdigit() for cell in self.cells)


def is_placeholder(cell: str) -> bool:
    """Return whether `cell` is blank or is an LMS's placeholder for a missing grade."""
    return cell.casefold() in _PLACEHOLDERS


def detect_lms(sheet: RosterSheet) -> RosterSheet:
    """Return `sheet` with `lms` detected from its structure, if its titles did not identify the LMS."""
    if sheet.lms:
        return sheet
    if has_end_marker(sheet) and sheet.rows[0][-1] == "#":
        return replace(sheet, lms="brightspace")
    if has_end_marker(sheet) or any(
        _MOODLE_ITEM.fullmatch(title[:MAX_COLUMN_TITLE_LENGTH]) for title in sheet.titles
    ):
        return replace(sheet, lms="moodle")
    return sheet


def has_end_marker(sheet: RosterSheet) -> bool:
    """Return whether the last column is Brightspace's end-of-line mark or Moodle's download time."""
    last_index = len(sheet.titles) - 1
    if fold_title(sheet.titles[last_index]) in ("endoflineindicator", "lastdownloadedfromthiscourse"):
        return True
    constant_value = _get_constant_value(row[last_index] for row in sheet.rows)
    return last_index not in sheet.columns.values() and (
        constant_value == "#" or _UNIX_TIME.fullmatch(constant_value) is not None
    )


def find_maximum_row(sheet: RosterSheet) -> int | None:
    """Return the index of the row that holds each column's maximum, if there is one.

    Canvas has such a row without ids, labelled in the user's language. Other files need a known label.
    """
    id_columns = [sheet.columns[field] for field in IDENTIFIER_FIELDS if field in sheet.columns]
    for index, cells in enumerate(sheet.rows[:3]):
        if sheet.lms == "canvas":
            has_content = cells[sheet.columns.get("name", 0)] or any(map(parse_amount, cells))
            if has_content and not any(cells[column] for column in id_columns):
                return index
        # 'Max' alone could be a first name.
        elif _is_maximum_label(label := next(filter(None, cells), "")) and fold_title(label) != "max":
            return index
    return None


def _list_data_indexes(sheet: RosterSheet) -> list[int]:
    """Return the indexes of the columns that are neither identity columns nor the end marker."""
    identity_indexes = set(sheet.columns.values())
    return [
        index
        for index, title in enumerate(sheet.titles[: len(sheet.titles) - has_end_marker(sheet)])
        if index not in identity_indexes and not is_person_title(title)
    ]


def read_grade_columns(content: bytes, encoding: str = "") -> list[GradeColumn]:
    """Parse `content` and return its data columns."""
    return list_grade_columns(detect_lms(read_roster_sheet(content, encoding=encoding)))


def list_grade_columns(sheet: RosterSheet) -> list[GradeColumn]:
    """Return the data columns of `sheet`, without those that only state another column's maximum."""
    maximum_row = find_maximum_row(sheet)
    rows = sheet.rows if maximum_row is None else sheet.rows[maximum_row + 1 :]
    columns = {index: _read_column(sheet, index, rows) for index in _list_data_indexes(sheet)}
    if maximum_row is not None:
        columns = {
            index: _apply_maximum_cell(column, sheet.rows[maximum_row][index], sheet.lms)
            for index, column in columns.items()
        }
    if sheet.lms == "moodle":
        return _apply_percentages(list(columns.values()), rows)
    return list(columns.values()) if sheet.lms else _apply_maximum_columns(columns, sheet)


def _read_column(sheet: RosterSheet, index: int, rows: list[list[str]]) -> GradeColumn:
    title = parse_title(sheet.lms, sheet.titles[index])
    is_row_number = sheet.table.has_header and is_unnamed(sheet.titles[index])
    is_feedback = split_words(sheet.titles[index])[:1] == ["feedback"] and not title.is_item
    return GradeColumn(
        index,
        sheet.labels[index],
        title.name,
        [row[index] for row in rows if not is_placeholder(row[index])],
        title.maximum or None,
        title.is_item,
        takes_points=not (is_row_number or is_feedback or _NON_POINTS_DISPLAY.search(title.display)),
    )


def _apply_maximum_cell(column: GradeColumn, cell: str, lms: str) -> GradeColumn:
    """Set the maximum from `cell`. In Canvas, text such as '(read only)' indicates a calculated column."""
    maximum = parse_amount(cell)
    if lms != "canvas":
        return replace(column, maximum=maximum or column.maximum)
    is_item = column.is_item or maximum is not None
    takes_points = column.takes_points and (is_item or not cell)
    return replace(column, maximum=maximum or None, is_item=is_item, takes_points=takes_points)


def _apply_maximum_columns(columns: dict[int, GradeColumn], sheet: RosterSheet) -> list[GradeColumn]:
    """Remove the columns of maxima that Moodle and Gradescope write, and set the grades' maxima from them."""
    maxima = {
        index: parse_amount(_get_constant_value(column.cells)) or None
        for index, column in columns.items()
        if _is_maximum_column(column, columns.get(index + 1), sheet)
    }
    grade_columns = {index: column for index, column in columns.items() if index not in maxima}
    generic_indexes = [index for index, column in grade_columns.items() if is_generic_name(column.name)]
    item_indexes = [index for index in generic_indexes if grade_columns[index].has_numbers] or generic_indexes
    for index, maximum in maxima.items():
        # With several columns of maxima, or a worksheet in an unknown language, each follows its grade
        # column.
        is_paired = len(maxima) > 1 or not maximum or (sheet.is_moodle_worksheet and not generic_indexes)
        if is_paired and index - 1 in grade_columns:
            is_worksheet_grade = sheet.is_moodle_worksheet and len(maxima) == 1
            grade_columns[index - 1] = replace(
                grade_columns[index - 1], maximum=maximum, is_item=True, is_worksheet_grade=is_worksheet_grade
            )
        else:
            grade_columns = {
                grade_index: replace(
                    grade_column, maximum=grade_column.maximum or maximum, is_item=grade_index in item_indexes
                )
                for grade_index, grade_column in grade_columns.items()
            }
    return list(grade_columns.values())


def _is_maximum_column(column: GradeColumn, next_column: GradeColumn | None, sheet: RosterSheet) -> bool:
    """Return whether `column` gives another column's maximum, by its title or by a worksheet's structure."""

    def is_constant(candidate: GradeColumn | None) -> bool:
        return bool(candidate and _WORKSHEET_MAXIMUM.fullmatch(_get_constant_value(candidate.cells)))

    if _is_maximum_label(column.title.rpartition(" - ")[2]):
        return True
    # A column of equal grades is constant too, but it precedes the column of maxima.
    is_last_constant = is_constant(column) and not is_constant(next_column)
    return sheet.is_moodle_worksheet and is_last_constant and not is_generic_name(column.name)


def _apply_percentages(columns: list[GradeColumn], rows: list[list[str]]) -> list[GradeColumn]:
    """Classify Moodle's display types by their cells, and derive each maximum from the percentage column."""

    def get_display(column: GradeColumn) -> str:
        return parse_title("moodle", column.title).display

    def get_item_title(column: GradeColumn) -> str:
        return column.title.rpartition(" (")[0]

    items = [column for column in columns if column.is_item]
    percentage_columns = {
        get_item_title(item): item for item in items if any("%" in cell for cell in item.cells)
    }
    # The points column of an item with a named scale also contains words, so a display type counts as text
    # only if none of its columns has a number.
    text_displays = {get_display(item) for item in items if item.cells} - {
        get_display(item) for item in items if any(parse_amount(cell) is not None for cell in item.cells)
    }
    updated_columns = []
    for column in columns:
        takes_points = column.takes_points and get_display(column) not in text_displays - {"Real"}
        percentage_column = percentage_columns.get(get_item_title(column)) if takes_points else None
        pairs = (
            [(row[column.index], row[percentage_column.index]) for row in rows] if percentage_column else []
        )
        updated_columns.append(replace(column, takes_points=takes_points, maximum=_derive_maximum(pairs)))
    return updated_columns


def _derive_maximum(pairs: list[tuple[str, str]]) -> Decimal | None:
    """Return the integer maximum that the rounded (points, percentage) `pairs` imply, or None.

    The rounding errors must confine the maximum to an interval narrower than 1.
    """
    lower_bound, upper_bound = Decimal(0), Decimal("Infinity")
    for points_cell, percentage_cell in pairs:
        points, percentage = parse_amount(points_cell), parse_amount(percentage_cell.rstrip("% \u00a0"))
        if points and percentage and percentage > 0:
            points_error, percentage_error = _get_rounding_error(points), _get_rounding_error(percentage)
            lower_bound = max(lower_bound, 100 * (points - points_error) / (percentage + percentage_error))
            upper_bound = min(upper_bound, 100 * (points + points_error) / (percentage - percentage_error))
    is_certain = upper_bound - lower_bound < 1 and math.ceil(lower_bound) <= upper_bound
    return Decimal(math.ceil(lower_bound)) if is_certain else None


def _get_rounding_error(number: Decimal) -> Decimal:
    return Decimal("0.5").scaleb(int(number.as_tuple().exponent))


def _is_maximum_label(text: str) -> bool:
    return _MAXIMUM_LABEL.match(fold_title(text)) is not None


def _get_constant_value(cells: Iterable[str]) -> str:
    """Return the value that all non-blank `cells` share, or an empty string."""
    values = set(cells) - {""}
    return values.pop() if len(values) == 1 else ""
