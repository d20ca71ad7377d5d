"""Items: the parts of a scheme that staff mark."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from grading.schemes.inputs import CompetitionResults, Mark, StudentResults, TeamScores
from grading.schemes.part import DateFormatter, Part, PartResult
from grading.schemes.values import MAX_KEY_LENGTH, ZERO, Instant, Points, format_decimal


class KeyedPart(Part):
    """A part that database rows refer to by its `key`."""

    key: str = Field(default="", pattern=r"^[a-z0-9-]*$", max_length=MAX_KEY_LENGTH)
    """Identifies the part in marks, reports and extensions. It is generated from the part's first title."""


class Item(KeyedPart):
    """A part whose points are proportional to a mark."""

    marked_out_of: Points | None = None

    @property
    def max_mark(self) -> Decimal:
        """The mark that earns all of `points`."""
        return self.marked_out_of or self.points

    def convert_mark(self, mark: Mark) -> Decimal:
        """Return the points that `mark` earns, before any penalty."""
        return self.points if mark.points >= self.max_mark else self.points * mark.points / self.max_mark

    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        if (mark := student.marks.get(self.key)) is None:
            return PartResult(ZERO, "No mark.")
        note = f"Marked {format_decimal(mark.points)} out of {format_decimal(self.max_mark)}."
        days_late = student.report_days_late.get(self.key, 0)
        return PartResult(self.convert_mark(mark), note, mark.feedback, days_late=days_late)


class TeamItem(Item):
    """An item with one mark for each team. With `hand_in`, the team submits a report for it."""

    display_name = "Report, code or talk"
    default_title = "Report"

    kind: Literal["team_item"] = "team_item"
    hand_in: bool = True
    due: Instant | None = None
    """Defaults to the competition's deadline."""
    takes_late: bool = True
    """Whether the competition's late period applies, with the same penalty and free late days."""

    def describe_rule(self, format_date: DateFormatter) -> str:
        if not self.hand_in:
            return "The staff give your team a mark."
        due = format_date(self.due) if self.due else "the deadline"
        return f"Your team submits a file by {due}, and the staff mark it."


class StudentItem(Item):
    """An item with one mark for each student."""

    display_name = "Exercises or exam"
    default_title = "Exercises"
    is_for_team = False

    kind: Literal["student_item"] = "student_item"

    def describe_rule(self, format_date: DateFormatter) -> str:
        return "Each student gets an individual mark."
