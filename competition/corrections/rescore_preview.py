"""A preview of how another version of the answer key would change ranks and grades."""

import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import NotFoundError
from competition.common.hooks import hooks
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.corrections.answer_key_diff import AnswerKeyDiff, diff_answer_keys
from competition.corrections.selectors import (
    AnswerKeyVersion,
    RescoringProgress,
    get_answer_key_version,
    get_rescoring_progress,
)
from competition.jobs.computations import computation
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import Standings
from competition.models import Competition, Evaluation, EvaluationStatus, Lane, Solution, Submission
from competition.scoring import evaluations
from competition.scoring.evaluations import queue_missing_evaluations
from competition.scoring.thresholds import list_threshold_baselines

# How long a preview's job scores submissions itself, so that a small class need not wait for a training.
INLINE_SCORING_SECONDS = 3


@dataclass(frozen=True)
class TeamRanks:
    """A team's ranks and scores under one solution. They are None if it has no submission that counts."""

    public_rank: int | None = None
    public_score: float | None = None
    private_rank: int | None = None
    private_score: float | None = None


@dataclass(frozen=True)
class TeamRankChange:
    """A team's ranks and scores under the active solution, and under the previewed one."""

    team_id: int
    team: str
    before: TeamRanks
    after: TeamRanks

    @property
    def rank(self) -> int | None:
        return self.after.private_rank

    @property
    def has_moved(self) -> bool:
        before, after = self.before, self.after
        return (before.public_rank, before.private_rank) != (after.public_rank, after.private_rank)


@dataclass(frozen=True)
class PointsChange:
    """A student's points under the active solution, and under the previewed one."""

    enrolment_id: int
    student: str
    before: Decimal | None
    after: Decimal | None


@dataclass(frozen=True)
class UnscorableSubmission:
    """A charged submission that has no score under a version of the answer key."""

    submission_id: int
    owner: str
    file_name: str
    received_at: datetime
    status: str
    problems: list[dict[str, str]]


@dataclass(frozen=True)
class ThresholdChange:
    """A threshold baseline's value under each of two metrics, or None where it has not been set."""

    baseline_id: int
    name: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class RescorePreview:
    """A version compared with the active one. The lists are empty until every submission is rescored."""

    version: AnswerKeyVersion
    progress: RescoringProgress
    ready: bool = False
    answer_key_diff: AnswerKeyDiff | None = None
    teams: list[TeamRankChange] = field(default_factory=list)
    grades: list[PointsChange] = field(default_factory=list)
    unscorable_submissions: list[UnscorableSubmission] = field(default_factory=list)
    thresholds: list[ThresholdChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """How the file was read. Set only in the response to its upload."""


class _RescoringEffects(NamedTuple):
    teams: list[TeamRankChange]
    grades: list[PointsChange]


def preview_rescoring(viewer: CompetitionViewer, solution_id: int) -> RescorePreview:
    """Compare the version `solution_id` with the active one, starting any evaluations that it still needs.

    Nothing that students see changes.
    """
    version, competition = get_answer_key_version(viewer, solution_id), viewer.competition
    solution = version.solution
    if _query_unevaluated_ids(solution).exists():
        _start_missing_evaluations.get_result(viewer, solution)
    progress = get_rescoring_progress(solution)
    if solution == competition.active_solution:
        return RescorePreview(
            version, progress, ready=True, unscorable_submissions=list_unscorable_submissions(solution)
        )
    if not progress.is_complete:
        return RescorePreview(version, progress)
    effects = _compute_effects.get_result(viewer, solution)
    return RescorePreview(
        version,
        progress,
        ready=True,
        answer_key_diff=_compare_answer_keys.get_result(viewer, competition.active_solution, solution),
        teams=effects.teams,
        grades=effects.grades,
        unscorable_submissions=list_unscorable_submissions(solution),
        thresholds=list_threshold_changes(competition, solution),
    )


def list_threshold_changes(competition: Competition, solution: Solution) -> list[ThresholdChange]:
    """Return a change for each threshold baseline if the metric of `solution` is not the active one."""
    old_metric, new_metric = competition.active_solution.metric, solution.metric
    return [
        ThresholdChange(baseline.pk, baseline.name, *map(baseline.thresholds.get, (old_metric, new_metric)))
        for baseline in list_threshold_baselines(competition)
        if old_metric != new_metric
    ]


def list_unscorable_submissions(solution: Solution) -> list[UnscorableSubmission]:
    """Return the charged submissions whose evaluation against `solution` is invalid or has failed."""
    unscored = solution.evaluations.filter(
        status__in=[EvaluationStatus.INVALID, EvaluationStatus.FAILED], submission__charged=True
    )
    return [
        UnscorableSubmission(
            evaluation.submission_id,
            evaluation.team.name
            if evaluation.team
            else str(getattr(evaluation.submission, "baseline", "Staff")),
            evaluation.submission.file_name,
            evaluation.submission.received_at,
            evaluation.status,
            evaluation.problems,
        )
        for evaluation in unscored.select_related("team", "submission__baseline").order_by("submission")
    ]


def _query_unevaluated_ids(solution: Solution) -> QuerySet[Submission, int]:
    submissions = solution.competition.submissions.filter(charged=True)
    return submissions.exclude(evaluations__solution=solution).order_by("pk").values_list("pk", flat=True)


@computation("Rescoring", version=lambda solution: list(_query_unevaluated_ids(solution)))
def _start_missing_evaluations(solution: Solution) -> None:
    """Score submissions against `solution` for up to `INLINE_SCORING_SECONDS`, and queue the rest."""
    competition = solution.competition
    scored = _score_inline(competition, solution)
    with lock_competition(competition):
        # While they were scored, the version may have been discarded, and submissions deleted or moved.
        if not Solution.objects.filter(pk=solution.pk).exists():
            raise NotFoundError("version")
        team_ids = dict(competition.submissions.values_list("pk", "team"))
        scored = [evaluation for evaluation in scored if evaluation.submission_id in team_ids]
        for evaluation in scored:
            evaluation.team_id = team_ids[evaluation.submission_id]
        Evaluation.objects.bulk_create(scored, ignore_conflicts=True)
        queue_missing_evaluations(competition.submissions.all(), solution.pk)


def _score_inline(competition: Competition, solution: Solution) -> list[Evaluation]:
    """Score submissions for up to `INLINE_SCORING_SECONDS`, and return their unsaved evaluations.

    It reads only files that have a score already, because one that exceeds a limit would end the whole job.
    """
    deadline_monotonic, scored = time.monotonic() + INLINE_SCORING_SECONDS, []
    already_scored = competition.submissions.filter(
        charged=True,
        evaluations__solution=competition.active_solution,
        evaluations__status=EvaluationStatus.SCORED,
    )
    for submission in already_scored.exclude(evaluations__solution=solution):
        if time.monotonic() >= deadline_monotonic:
            break
        fields = {"solution": solution, "lane": Lane.BACKGROUND}
        try:
            result = evaluations.score_evaluation(Evaluation.build_for_submission(submission, **fields))
        except Exception:
            continue  # A worker retries it and logs the failure.
        scored.append(
            Evaluation.build_for_submission(submission, **fields, **result, finished_at=timezone.now())
        )
    return scored


@computation("Comparing the answer keys")
def _compare_answer_keys(old: Solution, new: Solution) -> AnswerKeyDiff:
    return diff_answer_keys(get_answer_key(old), get_answer_key(new))


def _get_effects_inputs(solution: Solution) -> list[object]:
    competition = solution.competition
    names = [str(student) for student in competition.course.enrolments.roster()]
    return [hooks.grading.get_grade_version(competition), names]


@computation("Comparing the ranks and grades", version=_get_effects_inputs)
def _compute_effects(solution: Solution) -> _RescoringEffects:
    # It was loaded before the version was read, and may have changed in between.
    (competition := solution.competition).refresh_from_db()
    return _RescoringEffects(
        _list_rank_changes(competition, solution), _list_points_changes(competition, solution)
    )


def _list_rank_changes(competition: Competition, solution: Solution) -> list[TeamRankChange]:
    before, after = (
        _get_ranks_by_team(Standings(competition, competition.active_solution)),
        _get_ranks_by_team(Standings(competition, solution)),
    )
    names = dict(competition.teams.values_list("pk", "name"))
    return [
        TeamRankChange(
            team_id, names[team_id], before.get(team_id, TeamRanks()), after.get(team_id, TeamRanks())
        )
        for team_id in after | before
    ]


def _get_ranks_by_team(standings: Standings) -> dict[int, TeamRanks]:
    """Return each team's ranks by team id, in the order of the private leaderboard."""
    public_ranks = {
        submission.team_id: TeamRanks(rank, submission.public)
        for rank, _, submission, _ in standings.rank_teams(Split.PUBLIC)
    }
    return {
        submission.team_id: replace(
            public_ranks.get(submission.team_id, TeamRanks()),
            private_rank=rank,
            private_score=submission.private,
        )
        for rank, _, submission, _ in standings.rank_teams(Split.PRIVATE)
    }


def _list_points_changes(competition: Competition, solution: Solution) -> list[PointsChange]:
    before, after = (
        hooks.grading.calculate_points(competition, version)
        for version in (competition.active_solution, solution)
    )
    return [
        PointsChange(student.pk, str(student), before.get(student.pk), after.get(student.pk))
        for student in competition.course.enrolments.roster()
        if before.get(student.pk) != after.get(student.pk)
    ]
