"""A row of the gradebook, and the difference between two states of a row."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from competition.models import Enrolment
from grading.schemes import Grade
from grading.schemes.calculation import ROUNDING_TITLE


@dataclass(frozen=True)
class GradebookRow:
    """One roster student, with their team's name and their grade."""

    student: Enrolment
    team: str | None
    grade: Grade | None
    """None while a blocker applies, and for a student who joined the roster after the release."""

    @property
    def name(self) -> str:
        return str(self.student)

    @property
    def email(self) -> str:
        return self.student.email

    @property
    def points(self) -> Decimal | None:
        return self.grade.points if self.grade else None

    @property
    def band(self) -> str:
        return self.grade.band if self.grade else ""

    @property
    def excused(self) -> bool:
        return self.grade is not None and self.grade.points is None


class GradeDifference(NamedTuple):
    """One student's row before and after a change."""

    before: GradebookRow
    after: GradebookRow
    first_grade_cause: str
    """The cause to report if `before` has no grade."""

    @property
    def changes_outcome(self) -> bool:
        """Whether the points, the full points or the band differ, and not only the explanation."""
        return _get_outcome(self.before) != _get_outcome(self.after)

    @property
    def changes_scale(self) -> bool:
        old, new = self.before.grade, self.after.grade
        return old is not None and new is not None and old.out_of != new.out_of

    @property
    def loses_points(self) -> bool:
        before, after = self.before.points, self.after.points
        return before is not None and after is not None and after < before

    @property
    def student(self) -> Enrolment:
        return self.after.student

    @property
    def name(self) -> str:
        return self.after.name

    @property
    def team(self) -> str | None:
        return self.after.team

    @property
    def causes(self) -> list[str]:
        """Labels for what differs: the titles of the changed lines, the team or the final submission."""
        old, new = self.before.grade, self.after.grade
        if old is None or new is None:
            return [self.first_grade_cause if new else "No grade"]
        if self.before.excused != self.after.excused:
            return ["Excusal"]
        causes = ["Team"] if self.before.team != self.after.team else []
        causes += [
            line.title
            for line in (*new.lines, *old.lines)
            if (line in old.lines) != (line in new.lines) and line.title != ROUNDING_TITLE
        ]
        if old.entry_id != new.entry_id:
            causes.append("Final submission")
        return list(dict.fromkeys(causes)) or ["Scheme"]


def _get_outcome(row: GradebookRow) -> tuple[object, ...] | None:
    return row.grade and (row.grade.points, row.grade.out_of, row.grade.band)
