"""Matching the rows of an uploaded gradebook to roster students."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from competition.rosters.headers import IDENTIFIER_FIELDS
from competition.rosters.matching import format_person_label, match_people
from competition.rosters.rows import RosterRow, parse_roster_rows
from competition.rosters.sheet import RosterSheet
from grading.lms.columns import detect_lms
from grading.lms.records import LmsStudent
from mlcore import InvalidFile
from mlcore.formatting import format_count, format_list


@dataclass
class MatchedSheet:
    """A sheet with the result of matching its rows to students."""

    sheet: RosterSheet
    matches: list[tuple[RosterRow, int]] = field(default_factory=list)
    """Each matched row, with the index of its student."""
    unknown: list[str] = field(default_factory=list)
    """The labels of the rows that match no student."""
    notes: list[str] = field(default_factory=list)


def match_rows_to_students(sheet: RosterSheet, students: Sequence[LmsStudent]) -> MatchedSheet:
    """Match the rows of `sheet` to `students`. Raise `InvalidFile` if no row matches."""
    result = MatchedSheet(detect_lms(_detect_id_column(sheet, students)), notes=[*sheet.table.notes])
    rows = parse_roster_rows(result.sheet)
    students_by_method: dict[str, list[LmsStudent]] = {}
    for row, match in zip(rows, match_people([row.person for row in rows], students), strict=True):
        if match.known_index is not None:
            result.matches.append((row, match.known_index))
            if match.inferred_from:
                students_by_method.setdefault(match.inferred_from, []).append(students[match.known_index])
        elif not row.skip_reason:
            result.unknown.append(format_person_label(row.person))
            if match.ambiguity:
                result.notes.append(f"Line {row.line} was skipped: it {match.ambiguity}.")
    if not result.matches:
        examples = f" It lists {format_list(result.unknown, 3)}." if result.unknown else ""
        raise InvalidFile.from_problem("no_students", f"Nobody in the file is on the roster.{examples}")
    for method, matched_students in students_by_method.items():
        student_count = format_count(len(matched_students), "student")
        result.notes.append(f"Matched {student_count} by {method}: {format_list(matched_students, 5)}.")
    return result


def _detect_id_column(sheet: RosterSheet, students: Sequence[LmsStudent]) -> RosterSheet:
    """Return `sheet` with an identity column, detected from its values if no title is recognised.

    A column qualifies if more than half of its cells are one kind of id of `students`. Raise `InvalidFile` if
    none does and the sheet has no names either.
    """
    if sheet.has_identifier_column:
        return sheet
    for field_name in (*IDENTIFIER_FIELDS, *(() if sheet.has_name_column else ("name",))):
        # Values of up to three characters could also be marks.
        roster_values = {
            value.casefold().lstrip("0")
            for student in students
            if len(value := getattr(student, field_name)) > 3
        }
        for column_index, cells in enumerate(zip(*sheet.rows, strict=True)):
            if 2 * len(
                roster_values.intersection(cell.casefold().lstrip("0") for cell in cells if cell)
            ) > len(cells):
                return sheet.select_columns({field_name: column_index + 1})
    if sheet.has_name_column:
        return sheet
    raise InvalidFile.from_problem(
        "no_id_column",
        f"No column has the students' email addresses, student numbers or usernames. "
        f"The file has {sheet.format_titles()}.",
    )
