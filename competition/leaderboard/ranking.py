"""Score comparison, final submission selection and rank order, at full precision and without queries."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

# Scores with a smaller relative difference are treated as equal, to allow for floating-point error.
TIE_TOLERANCE = 1e-12


class Split(StrEnum):
    """The part of the test rows on which a score is measured."""

    PUBLIC = "public"
    PRIVATE = "private"


class ScoredSubmission(NamedTuple):
    """A submission's scores on both splits. `picked` is True if its team selected it as final."""

    id: int
    team_id: int
    received_at: datetime
    public: float
    private: float
    picked: bool


class _HasRequiredFlag(Protocol):
    @property
    def required(self) -> bool: ...


def select_pass_mark[Item: _HasRequiredFlag](baselines: Sequence[Item]) -> list[Item]:
    """Return the required `baselines`, or the only one. The list is empty if no pass mark is chosen."""
    return [baseline for baseline in baselines if baseline.required or len(baselines) == 1]


@dataclass(frozen=True)
class Ranking:
    """The ordering rules of one competition. `final_picks` is the number of final submissions per team."""

    higher_is_better: bool
    final_picks: int
    perfect_score: float | None = None

    def get_sort_score(self, score: float) -> float:
        """Return `score`, negated if lower is better, so that a larger result is always better."""
        return score if self.higher_is_better else -score

    def beats(self, score: float, other: float) -> bool:
        """Return whether `score` is strictly better than `other`."""
        return self.get_sort_score(score) > self.get_sort_score(other)

    def is_perfect(self, score: float) -> bool:
        """Return whether `score` reaches the best possible value of the metric, if it has one."""
        return self.perfect_score is not None and not self.beats(self.perfect_score, score)

    def count_beaten(self, score: float, baseline_sort_scores: Sequence[float], *, ties_count: bool) -> int:
        """Count the ascending `baseline_sort_scores` that `score` beats. A perfect score beats them all."""
        if self.is_perfect(score):
            return len(baseline_sort_scores)
        sort_score, tolerance = self.get_sort_score(score), abs(score) * TIE_TOLERANCE
        if ties_count:
            return bisect_right(baseline_sort_scores, sort_score + tolerance)
        return bisect_left(baseline_sort_scores, sort_score - tolerance)

    def beats_baseline(self, score: float, baseline_score: float, *, ties_count: bool) -> bool:
        """Return whether `score` beats `baseline_score`. With `ties_count`, an equal score does."""
        return self.count_beaten(score, [self.get_sort_score(baseline_score)], ties_count=ties_count) == 1

    def sort_submissions(
        self, submissions: Iterable[ScoredSubmission], split: Split
    ) -> list[ScoredSubmission]:
        """Sort `submissions` best first. The order is total: score on `split`, time of receipt, id."""
        return sorted(
            submissions,
            key=lambda submission: (
                -self.get_sort_score(getattr(submission, split)),
                submission.received_at,
                submission.id,
            ),
        )

    def select_finalists(self, submissions: Iterable[ScoredSubmission]) -> list[ScoredSubmission]:
        """Return a team's final submissions: those that it selected, then its best public scores."""
        by_public_score = self.sort_submissions(submissions, Split.PUBLIC)
        return sorted(by_public_score, key=lambda submission: not submission.picked)[: self.final_picks]

    def select_best_finalist(self, submissions: Iterable[ScoredSubmission]) -> ScoredSubmission:
        """Return the final submission with the best private score. `submissions` must not be empty."""
        return self.sort_submissions(self.select_finalists(submissions), Split.PRIVATE)[0]
