"""Storage of released grades, which later changes to marks, scores or the scheme do not affect."""

from collections.abc import Callable
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from pydantic import TypeAdapter

from competition.models import Competition, Course, Enrolment
from grading.models import Release, ReleasedGrade
from grading.schemes import Grade

_GRADE_ADAPTER = TypeAdapter(Grade)


class GradeRecord(NamedTuple):
    """A student's grade, and the team with which they earned it."""

    team_id: int | None
    team_name: str | None
    grade: Grade


def get_latest_release(competition: Competition) -> Release | None:
    """Return the latest release that covers the whole class."""
    return competition.grade_releases.filter(partial=False).select_related("solution").first()


def filter_releases_since(release: Release) -> QuerySet[Release]:
    """Return `release` and the partial releases that amend it, newest first."""
    return Release.objects.filter(competition=release.competition_id, pk__gte=release.pk)


def read_released_grades(release: Release, **filters: object) -> dict[int, GradeRecord]:
    """Return the grades of `release` with its amendments applied, by enrolment id.

    `filters` are lookups on `ReleasedGrade`.
    """
    released_grades = ReleasedGrade.objects.filter(release__in=filter_releases_since(release), **filters)
    rows = released_grades.order_by("release_id").values_list("enrolment", "team", "team__name", "grade")
    return {
        enrolment_id: GradeRecord(team_id, team_name, _GRADE_ADAPTER.validate_json(grade_json))
        for enrolment_id, team_id, team_name, grade_json in rows
    }


def read_student_grades(student: Enrolment) -> dict[int, Grade]:
    """Return the released grades of `student` by competition id, as `read_released_grades` has them."""
    full_releases = Release.objects.filter(competition=OuterRef("release__competition"), partial=False)
    released_grades = student.released_grades.filter(release__gte=Subquery(full_releases.values("pk")[:1]))
    rows = released_grades.order_by("release_id").values_list("release__competition", "grade")
    return {competition_id: _GRADE_ADAPTER.validate_json(grade_json) for competition_id, grade_json in rows}


def write_released_grades(release: Release, records: dict[int, GradeRecord]) -> None:
    """Store `records`, keyed by enrolment id, as the grades of `release`."""
    ReleasedGrade.objects.bulk_create(
        ReleasedGrade(release=release, enrolment_id=enrolment_id, team_id=team_id, grade=_dump_grade(grade))
        for enrolment_id, (team_id, _, grade) in records.items()
    )


def redact_released_feedback(course: Course, redact: Callable[[str, int | None, int], str]) -> None:
    """Replace each released feedback text of `course` with `redact(text, team_id, enrolment_id)`."""
    rows = ReleasedGrade.objects.filter(release__competition__course=course)
    for pk, team_id, enrolment_id, grade_json in rows.values_list("pk", "team", "enrolment", "grade"):
        grade = _GRADE_ADAPTER.validate_json(grade_json)
        lines = tuple(
            line._replace(feedback=redact(line.feedback, team_id, enrolment_id)) if line.feedback else line
            for line in grade.lines
        )
        if lines != grade.lines:
            rows.filter(pk=pk).update(grade=_dump_grade(grade._replace(lines=lines)))


def _dump_grade(grade: Grade) -> str:
    return _GRADE_ADAPTER.dump_json(grade).decode()
