"""The debrief: final results and mistakes to discuss after release. Staff can see it earlier."""

from dataclasses import dataclass
from typing import NamedTuple

from competition.analytics.score_history import ScoreHistory, ScorePoint, build_score_history
from competition.analytics.selectors import (
    get_board_version,
    get_private_score_rounder,
    read_leaderboard_snapshot,
    read_predictions,
    stream_predictions,
)
from competition.analytics.uncertainty import TeamInterval, get_own_team_interval
from competition.common.answer_key_cache import get_answer_key
from competition.common.deleted_files import require_stored_path
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.jobs.computations import computation
from competition.jobs.parts import ResultPart, update_part
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import get_standings
from competition.models import Competition, EvaluationStatus, Solution, Submission, Team
from mlcore.debrief import Diagnosis, HardRow, diagnose, hardest_rows

TOP_TEAM_COUNT = 4


class FinalResult(NamedTuple):
    """A team's final result.

    Both scores are those of its final submission, but `public_rank` comes from its best public score.
    """

    team_id: int
    team: str
    submission_id: int
    public_score: float
    private_score: float
    public_rank: int
    private_rank: int

    @property
    def move(self) -> int:
        """The number of ranks gained from the public to the private leaderboard."""
        return self.public_rank - self.private_rank


class BaselineResult(NamedTuple):
    """A baseline's scores. `submission_id` is None for a threshold baseline."""

    name: str
    submission_id: int | None
    public_score: float
    private_score: float


class TeamScoreHistory(NamedTuple):
    """Each improvement of one team's best public score."""

    team_id: int
    team: str
    points: list[ScorePoint]


@dataclass(frozen=True)
class ClassDebrief:
    """The results of all teams and baselines."""

    teams: list[FinalResult]
    """In order of private rank."""
    baselines: list[BaselineResult]
    score_histories: list[TeamScoreHistory]
    """Of the first `TOP_TEAM_COUNT` teams, and of the viewer's team."""
    median: list[ScorePoint]

    def find_result(self, team: Team | None) -> FinalResult | None:
        """Return the result of `team`, or None if it has no final submission."""
        return next((result for result in self.teams if team and result.team_id == team.pk), None)


@dataclass(frozen=True)
class TeamDebrief:
    """The debrief of the viewer's team. Without a final submission, only `class_debrief` is set."""

    class_debrief: ClassDebrief
    result: FinalResult | None = None
    interval: TeamInterval | None = None
    diagnosis: Diagnosis | None = None


class HardestRows(NamedTuple):
    """The rows that most of the final submissions of `team_count` teams got wrong."""

    rows: list[HardRow]
    team_count: int


class _ClassResults(NamedTuple):
    """What all viewers' debriefs share, with unrounded scores."""

    teams: list[FinalResult]
    baselines: list[BaselineResult]
    history: ScoreHistory


def build_class_debrief(viewer: CompetitionViewer) -> ClassDebrief:
    """Return the class's results, rounded for `viewer`. Raise ForbiddenError for a student before release."""
    round_score = get_private_score_rounder(viewer)
    teams, baselines, history = _compute_class_results.get_result(viewer, viewer.competition)

    def round_scores[Result: (FinalResult, BaselineResult)](result: Result) -> Result:
        return result._replace(
            public_score=round_score(result.public_score), private_score=round_score(result.private_score)
        )

    def round_points(points: list[ScorePoint]) -> list[ScorePoint]:
        return [ScorePoint(point.at, round_score(point.score)) for point in points]

    score_histories = [
        TeamScoreHistory(result.team_id, result.team, round_points(history.teams.get(result.team_id, [])))
        for result in teams
        if result.private_rank <= TOP_TEAM_COUNT or (viewer.team and result.team_id == viewer.team.pk)
    ]
    return ClassDebrief(
        [round_scores(team) for team in teams],
        [round_scores(baseline) for baseline in baselines],
        score_histories,
        round_points(history.median),
    )


def build_team_debrief(viewer: CompetitionViewer) -> TeamDebrief:
    """Return the class debrief, with the interval and the diagnosis of the viewer's final submission."""
    class_debrief = build_class_debrief(viewer)
    result = class_debrief.find_result(viewer.team)
    if result is None:
        return TeamDebrief(class_debrief)
    interval = get_own_team_interval(viewer)
    return TeamDebrief(
        class_debrief, result, interval, _diagnose_scored_submission(viewer, result.submission_id)
    )


def diagnose_submission(viewer: CompetitionViewer, submission_id: int) -> Diagnosis:
    """Return the diagnosis of a scored submission on the private rows, or raise NotFoundError. Staff only."""
    viewer.require_staff()
    return _diagnose_scored_submission(viewer, submission_id)


def get_hardest_rows(viewer: CompetitionViewer) -> HardestRows:
    """Return the rows that most teams' final submissions got wrong.

    Only staff may see them, even after release: they reveal labels by id, and a test set may be reused.
    """
    viewer.require_staff()
    return _find_hardest_rows.get_result(viewer, viewer.competition).value


def _diagnose_scored_submission(viewer: CompetitionViewer, submission_id: int) -> Diagnosis:
    competition = viewer.competition
    scored = competition.submissions.filter(
        evaluations__solution=competition.active_solution, evaluations__status=EvaluationStatus.SCORED
    )
    if not (submission := scored.filter(pk=submission_id).exclude(file="").first()):
        raise NotFoundError("scored submission")
    return _diagnose_file.get_result(viewer, competition.active_solution, submission)


@computation("Preparing the debrief", version=get_board_version)
def _compute_class_results(competition: Competition) -> _ClassResults:
    standings = get_standings(competition)
    public_ranks = {team.submission.team_id: team.rank for team in standings.rank_teams(Split.PUBLIC)}
    teams = [
        FinalResult(
            team_id=submission.team_id,
            team=team_name,
            submission_id=submission.id,
            public_score=submission.public,
            private_score=submission.private,
            public_rank=public_ranks.get(submission.team_id, rank),
            private_rank=rank,
        )
        for rank, team_name, submission, _ in standings.rank_teams(Split.PRIVATE)
    ]
    baselines = [
        BaselineResult(baseline.name, baseline.submission_id, baseline.public, baseline.private)
        for baseline in standings.list_baseline_scores(Split.PRIVATE)
    ]
    return _ClassResults(teams, baselines, build_score_history(competition))


@computation("Reading the submission", version=lambda solution, submission: submission.file.name)
def _diagnose_file(solution: Solution, submission: Submission) -> Diagnosis:
    answer_key = get_answer_key(solution)
    predictions = read_predictions(answer_key, require_stored_path(submission.file))
    return diagnose(answer_key, predictions, answer_key.private_rows)


@computation("Finding the hardest rows", version=get_board_version)
def _find_hardest_rows(competition: Competition) -> ResultPart[HardestRows]:
    solution = competition.active_solution
    paths = read_leaderboard_snapshot(competition, Split.PRIVATE).team_file_paths

    def read_files() -> HardestRows:
        answer_key = get_answer_key(solution)
        return HardestRows(hardest_rows(answer_key, stream_predictions(answer_key, paths)), len(paths))

    return update_part(_find_hardest_rows.find_previous_result(competition), [solution.pk, paths], read_files)
