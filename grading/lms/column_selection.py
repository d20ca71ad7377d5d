"""Selection of the column to read or fill in a gradebook file, and of that column's maximum.

Neither is guessed: the file determines it, or the user chooses it.
"""

from dataclasses import dataclass, replace
from decimal import Decimal

from competition.rosters.sheet import RosterSheet
from grading.lms.columns import GradeColumn
from grading.lms.titles import GRADE_WORDS, format_title, parse_title, split_words
from mlcore import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value

MIN_MAXIMUM = Decimal("0.01")


@dataclass(frozen=True)
class GradeFileOptions:
    """The user's choices for one file. An empty value is detected from the file."""

    column: str = ""
    """An item's name, a column title, or a column number counted from 1."""
    maximum: Decimal | None = None
    encoding: str = ""


DEFAULT_OPTIONS = GradeFileOptions()


def select_marks_column(
    sheet: RosterSheet, columns: list[GradeColumn], title: str, chosen_column: str
) -> GradeColumn:
    """Return the column that holds the marks of the item `title`, or the one that `chosen_column` names.

    Raise `InvalidFile` if no column, or more than one, can hold them.
    """
    if chosen_column:
        return _find_chosen_column(sheet, columns, chosen_column)
    candidates = [column for column in columns if column.takes_points]
    if not candidates:
        raise InvalidFile.from_problem(
            "no_marks", f"No column holds marks. The file has {sheet.format_titles()}."
        )
    matches = _match_by_name(sheet, candidates, title) or _match_sole_marks_column(sheet, candidates, title)
    if len(matches) != 1:
        titles = format_quoted_list([column.title for column in matches or candidates])
        raise InvalidFile.from_problem(
            "ambiguous_columns",
            f"It is not certain which column has the marks for {quote_value(title)}. Choose it: {titles}.",
        )
    return matches[0]


def select_fill_column(
    sheet: RosterSheet, columns: list[GradeColumn], title: str, chosen_column: str
) -> GradeColumn | None:
    """Return the column for the grades of `title`, or None if no column is certainly the right one.

    Raise `InvalidFile` if several columns match, or if `chosen_column` cannot hold points.
    """
    if chosen_column:
        column = _find_chosen_column(sheet, columns, chosen_column)
        if not (column.takes_points and sheet.titles[column.index]):
            raise _build_no_points_error(column.title)
        return column
    candidates = [column for column in columns if column.takes_points and sheet.titles[column.index]]
    matches = _match_by_name(sheet, candidates, title)
    if not matches and not sheet.lms:
        accepted_word_sets: tuple[set[str], ...] = (set(), _get_specific_words(title))
        matches = [
            column
            for column in candidates
            if split_words(column.name)
            and _get_specific_words(column.name) in accepted_word_sets
            and (column.is_item or not column.cells)
        ]
    if len(matches) > 1:
        titles = format_quoted_list([column.title for column in matches])
        raise InvalidFile.from_problem("ambiguous_columns", f"Choose the column to fill: {titles}.")
    return matches[0] if matches else None


def resolve_maximum(
    sheet: RosterSheet, column: GradeColumn, chosen_maximum: Decimal | None
) -> Decimal | None:
    """Return what `column` is out of, or None for a plain table that does not state it.

    An LMS grade item always has a maximum. Raise `InvalidFile` if neither the file nor `chosen_maximum` gives
    it, or if they disagree.
    """
    is_from_lms = column.is_item or bool(sheet.lms)
    if is_from_lms and chosen_maximum and column.maximum and chosen_maximum != column.maximum:
        raise InvalidFile.from_problem(
            "other_scale",
            f"The file says that {quote_value(column.title)} is out of {column.maximum.normalize():f}, "
            f"but the maximum that you entered is {chosen_maximum.normalize():f}.",
        )
    if is_from_lms and not (chosen_maximum or column.maximum):
        raise InvalidFile.from_problem(
            "maximum_required",
            f"The file does not say what {quote_value(column.title)} is out of. "
            "Enter the maximum that it has in your LMS.",
        )
    return chosen_maximum or column.maximum


def filter_columns_by_name(sheet: RosterSheet, columns: list[GradeColumn], name: str) -> list[GradeColumn]:
    """Return the `columns` that are named `name`, either verbatim or as `format_title` exports it."""
    exported_name = parse_title(sheet.lms, format_title(sheet.lms, name, Decimal(1))).name
    # A name of only symbols has no words, and would match every other such name.
    word_lists = [words for words in map(split_words, (name, exported_name)) if words]
    return [
        column
        for column in columns
        if column.name == name
        or split_words(column.name) in word_lists
        or split_words(column.title) in word_lists
    ]


def _match_by_name(sheet: RosterSheet, columns: list[GradeColumn], title: str) -> list[GradeColumn]:
    # A number at the end of the item's own title, as in 'Homework (3)', is not a maximum.
    if not sheet.lms and (exact_matches := [column for column in columns if column.title == title]):
        title_maximum = parse_title("", title).maximum
        return [
            replace(match, maximum=None) if match.maximum == title_maximum else match
            for match in exact_matches
        ]
    return filter_columns_by_name(sheet, columns, title) or [
        column for column in columns if column.is_worksheet_grade
    ]


def _match_sole_marks_column(sheet: RosterSheet, columns: list[GradeColumn], title: str) -> list[GradeColumn]:
    """Return the only column that can hold marks, unless its title may refer to other work."""
    item_columns = [column for column in columns if column.is_item]
    if not any(sheet.titles):
        return item_columns or columns
    if len(item_columns) == 1:
        # The only item of an LMS export may be unrelated, such as 'Attendance'.
        item_words = _get_specific_words(item_columns[0].name)
        return item_columns if not item_words or item_words & _get_specific_words(title) else []
    candidates = [column for column in columns if column.has_numbers] or columns
    if len(candidates) > 1 or item_columns:
        return []
    words = set(split_words(candidates[0].name))
    return candidates if words and words <= GRADE_WORDS.union(split_words(title)) else []


def _find_chosen_column(sheet: RosterSheet, columns: list[GradeColumn], chosen_column: str) -> GradeColumn:
    name_matches = filter_columns_by_name(
        sheet, [column for column in columns if column.takes_points], chosen_column
    )
    if len(name_matches) == 1 and chosen_column not in sheet.labels:
        return name_matches[0]
    index = sheet.find_column(chosen_column)
    if (column := next((column for column in columns if column.index == index), None)) is None:
        raise _build_no_points_error(sheet.labels[index])
    return column


def _build_no_points_error(title: str) -> InvalidFile:
    return InvalidFile.from_problem("unknown_column", f"The column {quote_value(title)} cannot hold points.")


def _get_specific_words(name: str) -> set[str]:
    return set(split_words(name)) - GRADE_WORDS
