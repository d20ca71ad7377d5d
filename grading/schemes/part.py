"""The base class of a scheme's parts."""

from abc import abstractmethod
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import ClassVar, NamedTuple, Self

from pydantic import model_validator

from grading.schemes.inputs import CompetitionResults, StudentResults, TeamScores
from grading.schemes.values import ZERO, Points, StrictModel, Title, format_points

type DateFormatter = Callable[[datetime], str]


class PartResult(NamedTuple):
    """What a student earns for one part, before penalties."""

    points: Decimal
    note: str
    """The explanation in the grade. See `GradeLine` before you change its wording."""
    feedback: str = ""
    penalty_percent: Decimal = ZERO
    """The percentage to deduct from the leaderboard points."""
    days_late: int = 0
    """The lateness of the report that was marked."""


class Part(StrictModel):
    """One component of a grade. Subclass names and field names are public, and are stored as JSON."""

    display_name: ClassVar[str]
    default_title: ClassVar[str]
    is_leaderboard_part: ClassVar[bool] = False
    """Whether the points come from the leaderboard, so that late and checkpoint penalties apply to them."""
    is_for_team: ClassVar[bool] = True

    kind: str
    title: Title
    points: Points
    bonus: bool = False
    required: bool = False
    minimum: Points | None = None

    @model_validator(mode="after")
    def _validate_requirement(self) -> Self:
        self.required |= self.minimum is not None
        if self.required and not self.is_requirement_met(self.points):
            raise ValueError("Nobody could meet this requirement: it asks for more than the part is worth.")
        return self

    @abstractmethod
    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        """Return what `student` earns with `scores`: from 0 to `points`, and never less for better scores."""

    @abstractmethod
    def describe_rule(self, format_date: DateFormatter) -> str:
        """Return the text that tells students how the points are earned."""

    @property
    def uses_all_baselines(self) -> bool:
        """Whether the points depend on every baseline, and not only on the pass mark."""
        return False

    def find_baseline_mismatch(self, baseline_count: int) -> str | None:
        """Return why the part cannot be used with `baseline_count` baselines, or None if it can."""
        return None

    def is_requirement_met(self, earned_points: Decimal) -> bool:
        """Return whether `earned_points` satisfy `required` and `minimum`."""
        if not self.required:
            return True
        return earned_points > 0 if self.minimum is None else earned_points >= self.minimum

    def describe(self, format_date: DateFormatter) -> str:
        """Return the part's rule, followed by its requirement if it has one."""
        rule = self.describe_rule(format_date)
        if not self.required:
            return rule
        minimum = "some points" if self.minimum is None else f"at least {format_points(self.minimum)}"
        return f"{rule} You need {minimum} here, or your whole grade is 0."
