"""Reading course totals. A worker computes the whole class's; a student's own needs only a few queries."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from django.db.models import Max

from competition.common.permissions import CourseViewer
from competition.common.versions import compute_version
from competition.jobs.computations import computation
from competition.jobs.parts import ResultPart, update_part
from competition.jobs.progress import track_progress
from competition.models import Competition, Course, Enrolment
from grading.common.roster import RosterStudent, get_roster
from grading.deadlines.late_days import get_remaining_late_days
from grading.gradebook.selectors import Gradebook
from grading.gradebook.snapshots import read_student_grades
from grading.gradebook.versions import get_grade_versions
from grading.models import Release, Weight
from grading.totals.table import ColumnGrades, CourseTotals, TotalsColumn, build_totals_table
from mlcore.formatting import format_count


class WeightedCompetition(NamedTuple):
    """A published competition and its weight."""

    competition: Competition
    weight: Decimal
    release_id: int | None
    """The id of its latest grade release, which may be a partial one."""


def get_course_totals(viewer: CourseViewer) -> CourseTotals:
    """Return the totals that `viewer` may see.

    Staff get every student's, including previews of unreleased grades. A student gets their own, from
    released grades only.
    """
    if viewer.is_staff:
        return _compute_class_totals.get_result(viewer, viewer.course)
    students = list(get_roster(viewer.course).filter(user=viewer.user))
    grades = read_student_grades(students[0]) if students else {}
    columns = [
        _build_column(
            weighted, ResultPart("", ColumnGrades.from_grades([grades.get(weighted.competition.pk)]))
        )
        for weighted in list_weighted_competitions(viewer.course)
    ]
    late_days_left = get_remaining_late_days(viewer.course, students)
    return build_totals_table(students, columns, late_days_left, has_previews=False)


def describe_provisional_totals(course: Course, totals: CourseTotals) -> list[str]:
    """Return a note for each reason why the `totals` of `course` are not based on final grades.

    This calculates every released competition's grades again, so call it in a worker.
    """
    notes, competitions = [], course.competitions.select_related("solution").in_bulk()
    for column in track_progress("Looking for unapproved changes", totals.columns):
        title = column.title
        if column.weight and not column.is_released:
            notes.append(f"The total includes “{title}”, whose grades have not been released.")
            if blocked_count := sum(column.is_blocked(row.index) for row in totals.rows):
                notes.append(
                    f"There is no total for {format_count(blocked_count, 'student')} without a grade in "
                    f"“{title}”. See its gradebook, or set its weight to 0."
                )
        elif column.weight:
            notes += [
                f"“{title}”: {note}" for note in Gradebook(competitions[column.competition_id]).export_notes
            ]
    return notes


def list_weighted_competitions(course: Course) -> list[WeightedCompetition]:
    """Return the published competitions of `course`, in deadline order."""
    weights = dict(Weight.objects.filter(competition__course=course).values_list("competition", "value"))
    releases = Release.objects.filter(competition__course=course).order_by()
    release_ids = dict(releases.values_list("competition").annotate(Max("pk")))
    return [
        WeightedCompetition(
            competition, weights.get(competition.pk, Decimal(1)), release_ids.get(competition.pk)
        )
        for competition in course.competitions.exclude(published_at=None).select_related("solution")
    ]


class _TotalsInputs(NamedTuple):
    """Everything that the totals of a class depend on, as JSON data."""

    roster: list[tuple[object, ...]]
    headings: list[tuple[str, str, Decimal]]
    grades: dict[int, int | str]
    """By competition id: the id of the latest release, or else the version of the calculated grades."""
    late_days: list[object]


def _read_totals_inputs(course: Course) -> _TotalsInputs:
    versions, competitions = get_grade_versions(course), list_weighted_competitions(course)
    return _TotalsInputs(
        roster=list(get_roster(course).values_list(*RosterStudent._fields)),
        headings=[(competition.slug, competition.title, weight) for competition, weight, _ in competitions],
        grades={
            competition.pk: release_id or versions.get(competition.pk, "")
            for competition, _, release_id in competitions
        },
        late_days=[course.late_day_budget, versions] if course.late_day_budget else [],
    )


@computation("Calculating the totals", version=_read_totals_inputs)
def _compute_class_totals(course: Course) -> CourseTotals:
    """Return every student's totals. Only the competitions whose inputs have changed are graded again."""
    inputs, previous = _read_totals_inputs(course), _compute_class_totals.find_previous_result(course)
    previous_grades = (
        {column.competition_id: column.grades for column in previous.columns} if previous else {}
    )
    course.refresh_from_db()  # Its settings must be at least as new as `inputs`.
    students = list(get_roster(course))
    row_order = compute_version([student.pk for student in students])
    columns = []
    for weighted in track_progress("Grading the competitions", list_weighted_competitions(course)):
        competition = weighted.competition
        grades = update_part(
            previous_grades.get(competition.pk),
            [row_order, inputs.grades.get(competition.pk)],
            partial(_read_column_grades, competition, students),
        )
        columns.append(_build_column(weighted, grades))
    # Grades whose inputs changed while they were read must not be reused if that change is undone.
    final_inputs = _read_totals_inputs(course)
    for index, column in enumerate(columns):
        if inputs.grades.get(column.competition_id) != final_inputs.grades.get(column.competition_id):
            columns[index] = replace(column, grades=replace(column.grades, version=""))
    return build_totals_table(students, columns, get_remaining_late_days(course, students), has_previews=True)


def _read_column_grades(competition: Competition, students: list[Enrolment]) -> ColumnGrades:
    records = Gradebook(competition).effective_grades
    grades = {enrolment_id: record.grade for enrolment_id, record in records.items()}
    return ColumnGrades.from_grades(grades.get(student.pk) for student in students)


def _build_column(weighted: WeightedCompetition, grades: ResultPart[ColumnGrades]) -> TotalsColumn:
    competition, weight, release_id = weighted
    return TotalsColumn(competition.pk, competition.slug, competition.title, weight, bool(release_id), grades)
