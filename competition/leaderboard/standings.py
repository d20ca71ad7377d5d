"""Ranks and baseline scores, computed from the evaluations.

The results include private scores. Pass them through `ScoreVisibility` before showing them.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery

from competition.common.compiled_queries import precompile_query
from competition.common.deadlines import get_default_window, get_extended_windows
from competition.common.hooks import BaselineRules, hooks
from competition.leaderboard.ranking import Ranking, ScoredSubmission, Split, select_pass_mark
from competition.models import Baseline, Competition, Evaluation, Solution, SubmissionTiming, Team
from competition.models.submissions import HIGHEST_SCORE_FIRST, LOWEST_SCORE_FIRST
from mlcore.metrics import get_metric

SCORED_SUBMISSION_COLUMNS = (
    "submission_id",
    "team_id",
    "received_at",
    "public_score",
    "private_score",
    "submission__picked",
)


class RankedTeam(NamedTuple):
    """A team's rank on one split, and the submission that earns it."""

    rank: int
    team: str
    submission: ScoredSubmission
    submission_count: int


class BaselineScore(NamedTuple):
    """The scores of a scored baseline. A threshold baseline has its threshold on both splits."""

    id: int
    name: str
    required: bool
    public: float
    private: float
    submission_id: int | None
    is_pass_mark: bool
    """Whether it is required, or is the only baseline."""


@dataclass(frozen=True)
class Standings:
    """A competition's results under the answer key `solution`, from the submissions received by `as_of`."""

    competition: Competition
    solution: Solution
    as_of: datetime | None = None

    @cached_property
    def ranking(self) -> Ranking:
        metric = get_metric(self.solution.metric)
        return Ranking(metric.higher_is_better, self.competition.final_picks, metric.perfect_score)

    @cached_property
    def baseline_rules(self) -> BaselineRules:
        return hooks.grading.get_baseline_rules(self.competition)

    def beats_baseline(self, score: float, baseline_score: float) -> bool:
        """Return whether `score` beats `baseline_score` under the grading scheme's rule for ties."""
        return self.ranking.beats_baseline(score, baseline_score, ties_count=self.baseline_rules.ties_count)

    def is_graded_against(self, baseline: BaselineScore) -> bool:
        """Return whether the grading scheme has a pass mark, and `baseline` is part of it."""
        return self.baseline_rules.has_pass_mark and baseline.is_pass_mark

    def rank_teams(self, split: Split) -> list[RankedTeam]:
        """Rank the teams by their best public score, or by the best private score of their final submissions.

        Late submissions and disqualified teams are not ranked.
        """
        if split == Split.PUBLIC:
            best = self._list_best_public_submissions()
        else:
            best = list(map(self.ranking.select_best_finalist, self.get_submissions_by_team().values()))
        team_names = dict(_list_ranked_teams(self.competition.pk))
        eligible = self.competition.submissions.filter(self._build_eligibility_filter())
        counts = dict(eligible.values_list("team").annotate(submission_count=Count("*")))
        ranked = self.ranking.sort_submissions(
            (submission for submission in best if submission.team_id in team_names), split
        )
        return [
            RankedTeam(rank, team_names[submission.team_id], submission, counts.get(submission.team_id, 0))
            for rank, submission in enumerate(ranked, start=1)
        ]

    def get_submissions_by_team(
        self, *, late: bool = False, team_id: int | None = None
    ) -> dict[int, list[ScoredSubmission]]:
        """Return the on-time submissions by team id, or with `late` the late ones.

        `team_id` restricts the result to one team. Disqualified teams are omitted.
        """
        evaluations = self._filter_scored_evaluations(late=late).filter(team__disqualified=False)
        if team_id:
            evaluations = evaluations.filter(team=team_id)
        submissions_by_team = defaultdict(list)
        for submission in map(ScoredSubmission._make, evaluations.values_list(*SCORED_SUBMISSION_COLUMNS)):
            submissions_by_team[submission.team_id].append(submission)
        return dict(submissions_by_team)

    def get_best_public_scores(self, team_id: int | None = None) -> dict[int, float]:
        """Return each team's best public score, or only that of `team_id`. Late submissions are included."""
        evaluations = self.solution.evaluations.filter(
            public_score__isnull=False,
            submission__charged=True,
            submission__voided=False,
            team__disqualified=False,
        ).exclude(submission__arrived=SubmissionTiming.PRACTICE)
        if team_id:
            evaluations = evaluations.filter(team=team_id)
        best = (Max if self.ranking.higher_is_better else Min)("public_score")
        return dict(evaluations.values_list("team").annotate(best=best).order_by())

    def list_baseline_scores(self, split: Split = Split.PUBLIC) -> list[BaselineScore]:
        """Return the baselines that have scores, from the worst score on `split` to the best."""
        baselines = _list_baselines(self.competition.pk, self.solution.pk)
        pass_mark_baselines = select_pass_mark(baselines)
        baseline_scores = []
        for baseline in baselines:
            threshold = baseline.thresholds.get(self.solution.metric)
            scores = (baseline.public, baseline.private) if threshold is None else (threshold, threshold)
            if None not in scores:
                identity = baseline.id, baseline.name, baseline.required
                is_pass_mark = baseline in pass_mark_baselines
                baseline_scores.append(
                    BaselineScore(*identity, *scores, baseline.submission_id, is_pass_mark)
                )
        return sorted(baseline_scores, key=lambda scores: self.ranking.get_sort_score(getattr(scores, split)))

    def _list_best_public_submissions(self) -> list[ScoredSubmission]:
        order = HIGHEST_SCORE_FIRST if self.ranking.higher_is_better else LOWEST_SCORE_FIRST
        best = self._filter_scored_evaluations().filter(team=OuterRef("pk")).order_by(*order).values("pk")[:1]
        # Without DISTINCT, PostgreSQL evaluates each team's subquery twice.
        best_ids = self.competition.teams.values(best=Subquery(best)).distinct()
        rows = Evaluation.objects.filter(pk__in=best_ids).values_list(*SCORED_SUBMISSION_COLUMNS)
        return list(map(ScoredSubmission._make, rows))

    def _filter_scored_evaluations(self, *, late: bool = False) -> QuerySet[Evaluation]:
        is_eligible = self._build_eligibility_filter("submission__", late=late)
        return self.solution.evaluations.filter(is_eligible, public_score__isnull=False)

    def _build_eligibility_filter(self, prefix: str = "", *, late: bool = False) -> Q:
        """Return a filter for charged, unvoided submissions that are on time, or with `late` are late.

        A submission that arrived late is on time once its team's deadline has been moved past it.
        `prefix` is the lookup path from the filtered model to `Submission`.
        """

        def build_filter(**lookups: object) -> Q:
            return Q(**{prefix + name: value for name, value in lookups.items()})

        before_deadline = build_filter(received_at__lte=get_default_window(self.competition).on_time_until)
        for deadline, team_ids in self._team_ids_by_extended_deadline.items():
            before_deadline |= build_filter(team__in=team_ids, received_at__lte=deadline)
        arrived_late = build_filter(arrived=SubmissionTiming.LATE)
        if late:
            timing = arrived_late & ~before_deadline
        else:
            timing = build_filter(arrived=SubmissionTiming.ON_TIME) | (arrived_late & before_deadline)
        before_cutoff = build_filter(received_at__lte=self.as_of) if self.as_of else Q()
        return build_filter(charged=True, voided=False) & timing & before_cutoff

    @cached_property
    def _team_ids_by_extended_deadline(self) -> dict[datetime, list[int]]:
        team_ids_by_deadline = defaultdict(list)
        for team_id, window in get_extended_windows(self.competition).items():
            team_ids_by_deadline[window.on_time_until].append(team_id)
        return team_ids_by_deadline


def get_standings(competition: Competition, as_of: datetime | None = None) -> Standings:
    """Return the standings of `competition` under its active answer key."""
    return Standings(competition, competition.active_solution, as_of)


@precompile_query
def _list_baselines(competition_id: int, solution_id: int) -> QuerySet[Any, Any]:
    evaluations = Evaluation.objects.filter(submission=OuterRef("submission"), solution=solution_id)
    baselines = Baseline.objects.filter(competition=competition_id).annotate(
        public=Subquery(evaluations.values("public_score")),
        private=Subquery(evaluations.values("private_score")),
    )
    return baselines.values_list(
        "id", "name", "required", "submission_id", "thresholds", "public", "private", named=True
    )


@precompile_query
def _list_ranked_teams(competition_id: int) -> QuerySet[Team, tuple[int, str]]:
    return Team.objects.filter(competition=competition_id, disqualified=False).values_list("pk", "name")
