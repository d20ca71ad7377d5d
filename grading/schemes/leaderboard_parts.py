"""The parts of a scheme whose points depend on a team's submissions.

Their notes are stored in released grades. See `GradeLine` before you reword one.
"""

from abc import abstractmethod
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from competition.leaderboard.ranking import Split
from grading.schemes.inputs import CompetitionResults, StudentResults, TeamScores
from grading.schemes.items import KeyedPart
from grading.schemes.part import DateFormatter, Part, PartResult
from grading.schemes.values import (
    ZERO,
    Instant,
    Percent,
    Points,
    format_decimal,
    format_full_list,
    format_points,
)
from mlcore.formatting import format_count

NO_SUBMISSION_RESULT = PartResult(ZERO, "No scored upload.")
NO_BASELINE_MESSAGE = "needs a baseline, and the competition has none"
JUDGED_ON_DESCRIPTIONS = {
    "private": "Your final submission's private score counts.",
    "public": "Your best public score counts.",
    "both": "Your best public score and your final submission's private score each count for half.",
}


class BaselinePart(Part):
    """A part that compares a team's score with baselines, on one split or on both."""

    is_leaderboard_part = True

    judged_on: Literal["private", "public", "both"] = "private"

    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        if scores is None:
            return NO_SUBMISSION_RESULT
        splits = list(Split) if self.judged_on == "both" else [Split(self.judged_on)]
        total, notes = ZERO, []
        for split in splits:
            score = getattr(scores, split)
            points, explanation = self.evaluate_score(score, split, competition)
            total += points
            notes.append(f"The {split} score {competition.format_score(score)} {explanation}.")
        return PartResult(total / len(splits), " ".join(notes))

    @abstractmethod
    def evaluate_score(
        self, score: float, split: Split, competition: CompetitionResults
    ) -> tuple[Decimal, str]:
        """Return the points for `score` on `split`, and a phrase that completes 'The score ...'."""


class TargetPart(BaselinePart):
    """All of `points` for beating the pass mark, and otherwise none."""

    display_name = "Beat the required baselines"
    default_title = "Baselines"

    kind: Literal["target"] = "target"

    def evaluate_score(
        self, score: float, split: Split, competition: CompetitionResults
    ) -> tuple[Decimal, str]:
        if not competition.pass_mark:
            return ZERO, "has no pass mark to beat"
        unbeaten_labels = [
            f"{baseline.name} ({competition.format_score(getattr(baseline, split))})"
            for baseline in competition.pass_mark
            if not competition.beats_baseline(score, getattr(baseline, split))
        ]
        if unbeaten_labels:
            return ZERO, f"does not beat {format_full_list(unbeaten_labels)}"
        return self.points, "beats every required baseline"

    def describe_rule(self, format_date: DateFormatter) -> str:
        return f"All or nothing, for beating the pass mark. {JUDGED_ON_DESCRIPTIONS[self.judged_on]}"


class LadderPart(BaselinePart):
    """Points for each baseline that a team beats."""

    display_name = "Points for each baseline"
    default_title = "Baselines"

    kind: Literal["ladder"] = "ladder"
    steps: list[Points] = Field(default=[], max_length=50)
    """The total points for beating one baseline, two, and so on. If it is empty, the steps are equal."""
    interpolate: bool = False

    @model_validator(mode="after")
    def _validate_steps(self) -> Self:
        if self.steps and (self.steps != sorted(self.steps) or self.steps[-1] != self.points):
            raise ValueError(f"The steps must rise, and end at the part's {format_points(self.points)}.")
        return self

    def evaluate_score(
        self, score: float, split: Split, competition: CompetitionResults
    ) -> tuple[Decimal, str]:
        sort_scores = competition.baseline_sort_scores[split]
        beaten_count, baseline_count = competition.count_beaten(score, split), len(sort_scores)
        points = self._get_step_points(beaten_count, baseline_count)
        explanation = f"beats {beaten_count} of {format_count(baseline_count, 'baseline')}"
        if self.interpolate and 0 < beaten_count < baseline_count:
            low, high = sort_scores[beaten_count - 1], sort_scores[beaten_count]
            progress = competition.calculate_progress(score, low, high)
            points += progress * (self._get_step_points(beaten_count + 1, baseline_count) - points)
            explanation += f", and is {progress:.1%} of the way to the next"
        return points, explanation

    def describe_rule(self, format_date: DateFormatter) -> str:
        rule = "Each baseline that you beat earns an equal share."
        if self.steps:
            counts = format_full_list(str(index + 1) for index in range(len(self.steps)))
            step_points = format_full_list(map(format_decimal, self.steps))
            rule = f"Beating {counts} of the baselines earns {step_points} points."
        if self.interpolate:
            rule += " Between two baselines, points rise linearly."
        return f"{rule} {JUDGED_ON_DESCRIPTIONS[self.judged_on]}"

    @property
    def uses_all_baselines(self) -> bool:
        return True

    def find_baseline_mismatch(self, baseline_count: int) -> str | None:
        step_count = len(self.steps)
        if step_count and step_count != baseline_count:
            return f"has {format_count(step_count, 'step')} for {format_count(baseline_count, 'baseline')}"
        return None if baseline_count else NO_BASELINE_MESSAGE

    def _get_step_points(self, beaten_count: int, baseline_count: int) -> Decimal:
        if not beaten_count:
            return ZERO
        return self.steps[:beaten_count][-1] if self.steps else self.points * beaten_count / baseline_count


class DistancePart(Part):
    """Points that rise linearly from a baseline's private score to the best team's."""

    display_name = "Distance to the best team"
    default_title = "Score"
    is_leaderboard_part = True

    kind: Literal["distance"] = "distance"
    start: Literal["strongest", "weakest"] = "strongest"

    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        if scores is None:
            return NO_SUBMISSION_RESULT
        if not competition.baselines:
            return PartResult(ZERO, "There is no baseline to measure from.")
        get_sort_score, score = competition.ranking.get_sort_score, scores.private
        low = competition.baseline_sort_scores[Split.PRIVATE][-1 if self.start == "strongest" else 0]
        # `get_sort_score` is its own inverse.
        baseline_score = get_sort_score(low)
        score_text = f"The private score {competition.format_score(score)}"
        baseline_text = f"the {self.start} baseline ({competition.format_score(baseline_score)})"
        if not competition.beats_baseline(score, baseline_score):
            return PartResult(ZERO, f"{score_text} does not beat {baseline_text}.")
        best_score = score if competition.best_private_score is None else competition.best_private_score
        progress = competition.calculate_progress(score, low, get_sort_score(best_score))
        best_text = f"the best team ({competition.format_score(best_score)})"
        note = f"{score_text} is {progress:.1%} of the way from {baseline_text} to {best_text}."
        return PartResult(self.points * progress, note)

    def describe_rule(self, format_date: DateFormatter) -> str:
        return (
            f"Points rise linearly, from none at the {self.start} baseline to all at the class's best team. "
            + JUDGED_ON_DESCRIPTIONS["private"]
        )

    @property
    def uses_all_baselines(self) -> bool:
        return True

    def find_baseline_mismatch(self, baseline_count: int) -> str | None:
        return None if baseline_count else NO_BASELINE_MESSAGE


class RankPart(Part):
    """Points for a team's rank on the private leaderboard."""

    display_name = "Bonus by rank"
    default_title = "Rank"
    is_leaderboard_part = True

    kind: Literal["rank"] = "rank"
    places: list[Points] = Field(default=[], max_length=1000)
    """The points for rank 2, rank 3, and so on. Rank 1 earns `points`."""
    bonus: bool = True

    @model_validator(mode="after")
    def _validate_places(self) -> Self:
        if self._points_by_rank != sorted(self._points_by_rank, reverse=True):
            raise ValueError("A rank cannot earn more than the one before it.")
        return self

    @property
    def _points_by_rank(self) -> list[Decimal]:
        return [self.points, *self.places]

    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        if student.rank is None:
            return PartResult(ZERO, "No rank, for lack of a scored upload on time.")
        points = self._points_by_rank[student.rank - 1] if student.rank <= len(self.places) + 1 else ZERO
        return PartResult(points, f"Place {student.rank} among the class's teams.")

    def describe_rule(self, format_date: DateFormatter) -> str:
        scope = "on the private leaderboard, among the class's own teams"
        if not self.places:
            return f"For rank 1 {scope}."
        rank_points = format_full_list(map(format_decimal, self._points_by_rank))
        return f"Ranks 1 to {len(self._points_by_rank)} {scope}, earn {rank_points} points."


class CheckpointPart(KeyedPart):
    """Points for a scored submission by a due date, and optionally a penalty for missing that date."""

    display_name = "Checkpoint"
    default_title = "Checkpoint"

    kind: Literal["checkpoint"] = "checkpoint"
    due: Instant
    beat: int = Field(default=0, ge=0, le=50)
    """The number of baselines that a public score must beat by `due`."""
    penalty: Percent = ZERO

    def calculate_result(
        self, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
    ) -> PartResult:
        cutoff = student.checkpoint_deadlines.get(self.key, self.due) + competition.grace_period
        public_scores = (
            submission.public for submission in student.submissions if submission.received_at <= cutoff
        )
        if any(competition.count_beaten(score, Split.PUBLIC) >= self.beat for score in public_scores):
            return PartResult(self.points, "Reached in time.")
        return PartResult(ZERO, "Missed.", penalty_percent=self.penalty)

    def describe_rule(self, format_date: DateFormatter) -> str:
        task = "Submit a valid file"
        if self.beat:
            task = f"Beat {format_count(self.beat, 'baseline')} on the public split"
        rule = f"{task} by {format_date(self.due)}."
        if self.penalty:
            rule += f" Missing it takes {format_decimal(self.penalty)}% off your leaderboard points."
        return rule

    @property
    def uses_all_baselines(self) -> bool:
        return self.beat > 0

    def find_baseline_mismatch(self, baseline_count: int) -> str | None:
        if self.beat > baseline_count:
            return f"asks for {format_count(self.beat, 'baseline')}, and the competition has {baseline_count}"
        return None
