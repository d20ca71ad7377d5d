"""Queries for the students who get a grade, and for their teams."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from django.db.models import QuerySet

from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.models import Course, Enrolment
from grading.lms import LmsStudent


class RosterStudent(NamedTuple):
    """The columns of an `Enrolment` that identify a student."""

    pk: int
    name: str
    email: str
    student_number: str
    username: str
    lms_id: str
    section: str

    @classmethod
    def from_enrolment(cls, enrolment: Enrolment) -> RosterStudent:
        return cls._make(getattr(enrolment, name) for name in cls._fields)


def get_roster(course: Course) -> QuerySet[Enrolment]:
    """Return the enrolments of `course` that get a grade."""
    return course.enrolments.roster()


def get_roster_student(course: Course, enrolment_id: int) -> Enrolment:
    """Return the roster student with `enrolment_id`, or raise `NotFoundError`."""
    if enrolment := get_roster(course).filter(pk=enrolment_id).first():
        return enrolment
    raise NotFoundError("roster student")


def get_student_labels(students: list[Enrolment]) -> dict[int, str]:
    """Return a label for each enrolment id: the name, plus an identifier if `students` repeat that name."""
    name_counts = Counter(str(student).casefold() for student in students)
    return {
        student.pk: f"{student} ({get_student_identifier(student)})"
        if name_counts[str(student).casefold()] > 1
        else str(student)
        for student in students
    }


def get_student_identifier(student: Enrolment) -> str:
    """Return an email address or id that distinguishes `student` from others with the same name."""
    return student.email or student.student_number or student.username or student.lms_id or f"id {student.pk}"


def get_own_roster_student(viewer: CourseViewer) -> Enrolment | None:
    """Return the enrolment of `viewer`, or None if they are not on the roster."""
    return get_roster(viewer.course).filter(user=viewer.user).first()


def get_own_team_id(viewer: CompetitionViewer) -> int | None:
    """Return the id of the team of `viewer`, or of their group's team if they have no membership yet."""
    if viewer.team:
        return viewer.team.pk
    student = get_own_roster_student(viewer)
    team = student and get_teams_by_enrolment(viewer.competition, [student]).get(student.pk)
    return team.id if team else None


def build_lms_student(
    student: Enrolment | RosterStudent,
    *,
    team: str = "",
    points: Decimal | None = None,
    grade: str = "",
    excused: bool = False,
    feedback: str = "",
) -> LmsStudent:
    """Convert `student` to the record that `grading.lms` takes, optionally with a grade."""
    identity = student.name, student.email, student.student_number, student.username, student.lms_id
    return LmsStudent(*identity, student.section, team, points, grade, excused, feedback)
