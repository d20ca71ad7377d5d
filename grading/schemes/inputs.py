"""The inputs of a grade calculation: one student's results, and the competition's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from competition.leaderboard.ranking import Ranking, ScoredSubmission, Split, select_pass_mark


class ScoredBaseline(NamedTuple):
    """A baseline with its public and private scores."""

    name: str
    required: bool
    public: float
    private: float


class TeamScores(NamedTuple):
    """A team's best public score, and the private score, id and lateness of its final submission."""

    public: float
    private: float
    submission_id: int | None = None
    days_late: int = 0


class Mark(NamedTuple):
    """The points and feedback that staff gave for an item, on the scale of `Item.max_mark`."""

    points: Decimal
    feedback: str = ""
    marked_at: datetime | None = None


class MarkedVersion(NamedTuple):
    """The mark of one version of a report, and that version's lateness."""

    mark: Mark
    days_late: int = 0


@dataclass(frozen=True)
class StudentResults:
    """Everything that one student is graded on, including their team's results."""

    on_time_scores: TeamScores | None = None
    late_scores: Sequence[TeamScores] = ()
    """The scores at the end of each late day on which the team submitted."""
    submissions: Sequence[ScoredSubmission] = ()
    rank: int | None = None
    is_disqualified: bool = False
    marks: Mapping[str, Mark] = field(default_factory=dict)
    report_days_late: Mapping[str, int] = field(default_factory=dict)
    """The lateness of the version that has the mark in `marks`, by item key."""
    free_late_days: int = 0
    checkpoint_deadlines: Mapping[str, datetime] = field(default_factory=dict)
    """The team's due dates, including extensions, by checkpoint key."""


@dataclass(frozen=True)
class CompetitionResults:
    """The baselines, the best score and the settings that apply to every student."""

    ranking: Ranking
    baselines: Sequence[ScoredBaseline]
    best_private_score: float | None = None
    """The best private score among the graded teams' on-time final submissions."""
    ties_count: bool = False
    grace_period: timedelta = timedelta()
    score_digits: int = 5

    @cached_property
    def baseline_sort_scores(self) -> dict[Split, list[float]]:
        """The baselines' sort scores (higher is always better) on each split, weakest first."""
        get_sort_score = self.ranking.get_sort_score
        return {
            split: sorted(get_sort_score(getattr(baseline, split)) for baseline in self.baselines)
            for split in Split
        }

    @cached_property
    def pass_mark(self) -> Sequence[ScoredBaseline]:
        """The baselines that a `target` part requires a team to beat."""
        return select_pass_mark(self.baselines)

    def beats_baseline(self, score: float, baseline_score: float) -> bool:
        """Return whether `score` beats `baseline_score`, given `ties_count`."""
        return self.ranking.beats_baseline(score, baseline_score, ties_count=self.ties_count)

    def count_beaten(self, score: float, split: Split) -> int:
        """Return the number of baselines that `score` beats on `split`."""
        return self.ranking.count_beaten(score, self.baseline_sort_scores[split], ties_count=self.ties_count)

    def calculate_progress(self, score: float, low: float, high: float) -> Decimal:
        """Return the position of `score` between the sort scores `low` and `high`, from 0 to 1."""
        sort_score = self.ranking.get_sort_score(score)
        if sort_score >= high or self.ranking.is_perfect(score):
            return Decimal(1)
        if sort_score <= low:
            return Decimal(0)
        position, start, end = (Decimal(str(value)) for value in (sort_score, low, high))
        return (position - start) / (end - start)

    def format_score(self, score: float) -> str:
        """Format `score` with `score_digits` decimals."""
        return f"{score:.{self.score_digits}f}"
