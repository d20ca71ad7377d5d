"""Conversion of points to the scale and the cell values that an LMS accepts."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from grading.lms.records import LmsStudent
from mlcore.formatting import format_list

_HUNDREDTH = Decimal("0.01")


def scale_points(students: Sequence[LmsStudent], out_of: Decimal, maximum: Decimal) -> list[LmsStudent]:
    """Return `students` with their points converted from `out_of` to `maximum`, to two decimals."""
    if not out_of or maximum == out_of:
        return list(students)
    return [
        student
        if student.points is None
        else replace(student, points=(student.points * maximum / out_of).quantize(_HUNDREDTH, ROUND_HALF_UP))
        for student in students
    ]


def describe_scaling(out_of: Decimal, maximum: Decimal) -> list[str]:
    """Return a note if points were converted from `out_of` to `maximum`."""
    if not out_of or maximum == out_of:
        return []
    return [f"The points were scaled from a maximum of {out_of.normalize():f} to {maximum.normalize():f}."]


def get_points_cell(student: LmsStudent, lms: str) -> Decimal | str:
    """Return the cell value for `student`. Only Canvas has a value for an excusal; elsewhere it is blank."""
    if student.excused:
        return "EX" if lms == "canvas" else ""
    return "" if student.points is None else student.points


def describe_unsupported_grades(students: Sequence[LmsStudent], out_of: Decimal, lms: str) -> list[str]:
    """Return notes on the excusals, and the points above `out_of`, that `lms` does not import by default."""
    notes = []
    if lms != "canvas" and (excused := [student for student in students if student.excused]):
        notes.append(f"The file cannot say who is excused. Excuse these in the LMS: {format_list(excused)}.")
    exceeds_maximum = any(
        student.points and student.points > out_of and not student.excused for student in students
    )
    if exceeds_maximum and lms in ("moodle", "brightspace"):
        setting = "Unlimited grades" if lms == "moodle" else "Can Exceed"
        notes.append(
            f"Some points are above the maximum, which {lms.title()} accepts only with “{setting}” on."
        )
    return notes
