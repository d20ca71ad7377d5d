"""Confidence intervals for each team's score and rank, given that the test set is a finite sample."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from competition.analytics.selectors import (
    LeaderboardSnapshot,
    get_board_version,
    get_private_score_rounder,
    read_leaderboard_snapshot,
    read_predictions,
    stream_predictions,
)
from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import ConflictError
from competition.common.permissions import CompetitionViewer
from competition.jobs.computations import computation
from competition.jobs.exceptions import JobFailedError
from competition.jobs.parts import ResultPart, update_part
from competition.leaderboard.ranking import Split
from competition.models import Competition, Solution
from mlcore import AnswerKey, MetricFailed
from mlcore.uncertainty import Bootstrap, Contest, TooFewGroupsError


class LeadVerdict(StrEnum):
    """Whether a difference between two scores is significant at 95%, and in which direction."""

    AHEAD = "ahead"
    WITHIN_NOISE = "within_noise"
    BEHIND = "behind"


class ScoreLead(NamedTuple):
    """A team's lead over the team or baseline named `over`. A lead within `margin` is noise."""

    over: str
    lead: float
    margin: float
    verdict: LeadVerdict


@dataclass(frozen=True)
class TeamInterval:
    """A team's score with its 95% interval, its possible ranks, and its leads over others."""

    rank: int
    team_id: int
    team: str
    score: float
    low: float
    high: float
    best_rank: int
    worst_rank: int
    wins: float
    """The share of resamples in which the team ranks first."""
    tied_with_leader: bool
    next_team: ScoreLead | None
    baselines: list[ScoreLead]


@dataclass(frozen=True)
class BaselineInterval:
    """A baseline's score with its 95% interval, and the number of teams with each verdict against it."""

    name: str
    required: bool
    score: float
    low: float
    high: float
    ahead: int
    within_noise: int
    behind: int


@dataclass(frozen=True)
class UncertaintyReport:
    """The intervals of all teams and baselines on one split."""

    split: Split
    row_count: int
    group_count: int | None
    """None unless the answer key groups its rows."""
    teams: list[TeamInterval]
    baselines: list[BaselineInterval]

    @property
    def tied_for_first_count(self) -> int:
        return sum(team.tied_with_leader for team in self.teams)


def get_uncertainty_report(viewer: CompetitionViewer, split: Split = Split.PRIVATE) -> UncertaintyReport:
    """Return the intervals on `split`. Staff only.

    Raise `JobFailedError` with status 409 if there are too few groups, or if the metric fails on a resample.
    """
    viewer.require_staff()
    return _compute_intervals.get_result(viewer, viewer.competition, split).value


def get_own_team_interval(viewer: CompetitionViewer) -> TeamInterval | None:
    """Return the rounded private interval of the viewer's team, or None if it cannot be computed.

    Raise ForbiddenError for a student before the results are released.
    """
    round_score = get_private_score_rounder(viewer)
    if viewer.team is None:
        return None
    try:
        report = _compute_intervals.get_result(viewer, viewer.competition, Split.PRIVATE).value
    except JobFailedError as error:
        if error.status != ConflictError.status:
            raise
        return None
    interval = next((team for team in report.teams if team.team_id == viewer.team.pk), None)
    if interval is None:
        return None

    def round_lead(lead: ScoreLead) -> ScoreLead:
        return lead._replace(lead=round_score(lead.lead), margin=round_score(lead.margin))

    return replace(
        interval,
        score=round_score(interval.score),
        low=round_score(interval.low),
        high=round_score(interval.high),
        next_team=interval.next_team and round_lead(interval.next_team),
        baselines=list(map(round_lead, interval.baselines)),
    )


@computation("Computing the intervals", version=get_board_version)
def _compute_intervals(competition: Competition, split: Split) -> ResultPart[UncertaintyReport]:
    """Return the report on `split`. The files are read again only if the ranked submissions have changed."""
    solution, snapshot = competition.active_solution, read_leaderboard_snapshot(competition, split)
    teams = [(team.team, team.submission.team_id, team.submission.id) for team in snapshot.teams]
    return update_part(
        _compute_intervals.find_previous_result(competition, split),
        [solution.pk, teams, snapshot.baselines],
        partial(_build_report, solution, snapshot, split),
    )


def _build_report(solution: Solution, snapshot: LeaderboardSnapshot, split: Split) -> UncertaintyReport:
    row_count = solution.private_rows if split == Split.PRIVATE else solution.public_rows
    if not snapshot.teams:
        return UncertaintyReport(split, row_count, None, [], [])
    try:
        contest, group_count = _compare_submissions(get_answer_key(solution), snapshot, split)
    except TooFewGroupsError as error:
        raise ConflictError("too_few_groups", str(error)) from None
    except MetricFailed:
        detail = "This metric fails on a subset of the rows, so no intervals can be computed for it."
        raise ConflictError("metric_failed", detail) from None
    win_shares, team_count = contest.compute_win_shares(), len(snapshot.teams)
    teams = [
        _build_team_interval(contest, snapshot, split, index, win_shares[index])
        for index in range(team_count)
    ]
    baselines = []
    for index, baseline in enumerate(snapshot.baselines):
        verdicts = [team.baselines[index].verdict for team in teams]
        baselines.append(
            BaselineInterval(
                baseline.name,
                baseline.required,
                getattr(baseline, split),
                *contest.intervals[team_count + index],
                *map(verdicts.count, LeadVerdict),
            )
        )
    return UncertaintyReport(split, row_count, group_count, teams, baselines)


def _build_team_interval(
    contest: Contest, snapshot: LeaderboardSnapshot, split: Split, index: int, win_share: float
) -> TeamInterval:
    """Return the interval of the team at `index`. In `contest`, the baselines follow the teams."""
    team, team_count = snapshot.teams[index], len(snapshot.teams)
    leads, margins = contest.leads(index)

    def build_lead(name: str, other_index: int) -> ScoreLead:
        lead, margin = float(leads[other_index]), float(margins[other_index])
        direction = LeadVerdict.AHEAD if lead > 0 else LeadVerdict.BEHIND
        return ScoreLead(name, lead, margin, direction if abs(lead) > margin else LeadVerdict.WITHIN_NOISE)

    return TeamInterval(
        team.rank,
        team.submission.team_id,
        team.team,
        getattr(team.submission, split),
        *contest.intervals[index],
        *contest.compute_rank_range(leads, margins),
        wins=win_share,
        tied_with_leader=build_lead("the leader", 0).verdict == LeadVerdict.WITHIN_NOISE,
        next_team=build_lead(snapshot.teams[index + 1].team, index + 1) if index + 1 < team_count else None,
        baselines=[
            build_lead(baseline.name, other_index)
            for other_index, baseline in enumerate(snapshot.baselines, start=team_count)
        ],
    )


def _compare_submissions(
    answer_key: AnswerKey, snapshot: LeaderboardSnapshot, split: Split
) -> tuple[Contest, int | None]:
    """Return the paired comparison of the teams and baselines, and the number of groups if there are any."""
    bootstrap = Bootstrap(
        answer_key, answer_key.private_rows if split == Split.PRIVATE else answer_key.public_rows
    )
    scores = list(map(bootstrap.scores, stream_predictions(answer_key, snapshot.team_file_paths)))
    scores += [
        bootstrap.scores(read_predictions(answer_key, snapshot.file_paths[baseline.submission_id]))
        if baseline.submission_id
        else bootstrap.repeat_score(baseline.public)
        for baseline in snapshot.baselines
    ]
    group_count = None if answer_key.groups is None else bootstrap.unit_count
    return Contest(bootstrap, scores, len(snapshot.teams)), group_count
