"""The table of totals: the weighted mean of a student's grades, each as a percentage of its full points.

It holds no model instance, so that it can be stored as the result of a computation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import NamedTuple

from competition.jobs.parts import ResultPart
from competition.models import Enrolment
from grading.common.roster import RosterStudent
from grading.schemes import Grade
from grading.schemes.values import HUNDRED, ZERO


class CellGrade(NamedTuple):
    """A `Grade` without its breakdown."""

    points: Decimal | None
    """None for an excused student."""
    out_of: Decimal
    band: str


class ColumnGrades(NamedTuple):
    """Each row's grade in one competition. Each distinct grade is stored once, to keep the table small."""

    distinct_grades: list[CellGrade | None]
    grade_indexes: list[int]

    @classmethod
    def from_grades(cls, grades: Iterable[Grade | None]) -> ColumnGrades:
        index_by_grade: dict[CellGrade | None, int] = {}
        cell_grades = (grade and CellGrade(grade.points, grade.out_of, grade.band) for grade in grades)
        indexes = [index_by_grade.setdefault(grade, len(index_by_grade)) for grade in cell_grades]
        return cls(list(index_by_grade), indexes)


@dataclass(frozen=True)
class TotalsColumn:
    """A published competition, its weight and its grades."""

    competition_id: int
    slug: str
    title: str
    weight: Decimal
    is_released: bool
    grades: ResultPart[ColumnGrades]

    def get_grade(self, row_index: int) -> CellGrade | None:
        """Return the grade in the row `row_index`, or None if that student has none."""
        distinct_grades, grade_indexes = self.grades.value
        return distinct_grades[grade_indexes[row_index]]

    def is_blocked(self, row_index: int) -> bool:
        """Return whether this is a weighted preview in which a blocker withholds the grade of `row_index`."""
        return bool(self.weight) and not self.is_released and self.get_grade(row_index) is None


class StudentSummary(NamedTuple):
    """What a row holds apart from its grades."""

    student: RosterStudent
    name: str
    late_days_left: int
    percent: Decimal | None
    is_excused: bool
    """Whether `percent` is None only because of excusals."""


@dataclass(frozen=True)
class StudentTotal:
    """A row of the table, with access to its grades."""

    student: RosterStudent
    name: str
    late_days_left: int
    percent: Decimal | None
    is_excused: bool
    columns: Sequence[TotalsColumn]
    index: int

    @property
    def email(self) -> str:
        return self.student.email

    @property
    def cells(self) -> list[tuple[TotalsColumn, CellGrade | None]]:
        return [(column, column.get_grade(self.index)) for column in self.columns]

    @property
    def points(self) -> dict[str, Decimal | None]:
        return {column.slug: grade.points if grade else None for column, grade in self.cells}


@dataclass(frozen=True)
class CourseTotals:
    """The table of a course's totals."""

    columns: list[TotalsColumn]
    summaries: list[StudentSummary]

    @cached_property
    def rows(self) -> list[StudentTotal]:
        return [StudentTotal(*summary, self.columns, index) for index, summary in enumerate(self.summaries)]


def build_totals_table(
    students: list[Enrolment],
    columns: list[TotalsColumn],
    late_days_left: dict[int, int],
    *,
    has_previews: bool,
) -> CourseTotals:
    """Return the table of `students`, who are in the order of the grades in `columns`.

    With `has_previews`, unreleased competitions count too, and a student who is blocked in one has no total.
    """
    summaries = []
    for index, student in enumerate(students):
        percent, is_excused = None, False
        if not (has_previews and any(column.is_blocked(index) for column in columns)):
            cells = [(column.weight, grade) for column in columns if (grade := column.get_grade(index))]
            percent = _calculate_percent(cells)
            is_excused = percent is None and any(grade.points is None for _, grade in cells)
        identity = RosterStudent.from_enrolment(student)
        summaries.append(
            StudentSummary(identity, str(student), late_days_left[student.pk], percent, is_excused)
        )
    return CourseTotals(columns, summaries)


def _calculate_percent(cells: list[tuple[Decimal, CellGrade]]) -> Decimal | None:
    """Return the mean of the (weight, grade) pairs in `cells` without excusals, or None if none counts."""
    shares = [
        (weight, grade.points / grade.out_of)
        for weight, grade in cells
        if weight and grade.points is not None
    ]
    if not shares:
        return None
    weighted_sum = sum((weight * share for weight, share in shares), ZERO)
    mean = weighted_sum / sum(weight for weight, _ in shares)
    return (HUNDRED * mean).quantize(Decimal("0.01"), ROUND_HALF_UP)
