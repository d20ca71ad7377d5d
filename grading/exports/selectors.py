"""The grades that an export contains."""

from decimal import Decimal
from typing import NamedTuple

from competition.common.permissions import CompetitionViewer, CourseViewer
from grading.common.roster import build_lms_student
from grading.gradebook.selectors import get_gradebook
from grading.lms import LmsStudent
from grading.schemes import Grade
from grading.schemes.values import HUNDRED, format_decimal
from grading.totals.selectors import describe_provisional_totals, get_course_totals
from grading.totals.table import StudentTotal


class GradeSheet(NamedTuple):
    """One column of grades for the whole roster, with notes on why they are not final."""

    slug: str
    title: str
    out_of: Decimal
    students: list[LmsStudent]
    notes: list[str]


def build_competition_sheet(viewer: CompetitionViewer) -> GradeSheet:
    """Return the gradebook's rows, with each grade's breakdown as feedback once the results are released."""
    gradebook, competition = get_gradebook(viewer), viewer.competition
    # An LMS shows feedback to students, and the breakdown contains private scores.
    include_feedback = competition.released_at is not None
    students = [
        build_lms_student(
            row.student,
            team=row.team or "",
            points=row.points,
            grade=row.band,
            excused=row.excused,
            feedback=_describe_grade(row.grade) if include_feedback and row.grade else "",
        )
        for row in gradebook.rows
    ]
    return GradeSheet(competition.slug, competition.title, gradebook.out_of, students, gradebook.export_notes)


def build_course_sheet(viewer: CourseViewer) -> GradeSheet:
    """Return the course totals as percentages. Only staff may read them."""
    viewer.require_staff()
    totals = get_course_totals(viewer)
    students = [
        build_lms_student(
            row.student,
            points=row.percent,
            excused=row.is_excused,
            feedback=_describe_total(row),
        )
        for row in totals.rows
    ]
    notes = describe_provisional_totals(viewer.course, totals)
    return GradeSheet(viewer.course.slug, viewer.course.name, HUNDRED, students, notes)


def _describe_grade(grade: Grade) -> str:
    return " ".join(
        " ".join(filter(None, [f"{line.title}: {format_decimal(line.points)}.", line.note, line.feedback]))
        for line in grade.lines
    )


def _describe_total(total: StudentTotal) -> str:
    return " ".join(
        f"{column.title}: {format_decimal(grade.points)} of {format_decimal(grade.out_of)}, "
        f"weight {format_decimal(column.weight)}."
        for column, grade in total.cells
        if grade and grade.points is not None
    )
