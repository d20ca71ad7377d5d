"""What all analytics read: one leaderboard's teams and baselines, and the predictions behind their scores."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import cast
from uuid import UUID

import numpy as np

from competition.common import storage
from competition.common.permissions import CompetitionViewer
from competition.jobs.progress import track_progress
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import BaselineScore, RankedTeam, get_standings
from competition.leaderboard.visibility import get_score_visibility
from competition.models import Competition
from mlcore import AnswerKey

READING_STEP = "Reading the submissions"


@dataclass(frozen=True)
class LeaderboardSnapshot:
    """The teams and baselines of one split. Show its scores to students via `get_private_score_rounder`."""

    teams: list[RankedTeam]
    baselines: list[BaselineScore]
    file_paths: dict[int, str]
    """The storage path of each team's and baseline's submission, by submission id."""

    @property
    def team_file_paths(self) -> list[str]:
        """The storage paths of the teams' submissions, in order of rank."""
        return [self.file_paths[team.submission.id] for team in self.teams]


def read_leaderboard_snapshot(competition: Competition, split: Split) -> LeaderboardSnapshot:
    """Return the snapshot of `split`. It reads every evaluation, so call it in a computation."""
    standings = get_standings(competition)
    teams, baselines = standings.rank_teams(split), standings.list_baseline_scores(split)
    submission_ids = [team.submission.id for team in teams]
    submission_ids += [baseline.submission_id for baseline in baselines if baseline.submission_id]
    file_paths = dict(competition.submissions.filter(pk__in=submission_ids).values_list("pk", "file"))
    return LeaderboardSnapshot(teams, baselines, file_paths)


def get_board_version(competition: Competition, *other_arguments: object) -> UUID:
    """Return the version of a computation that depends only on the leaderboards of `competition`."""
    return competition.board_version


def get_private_score_rounder(viewer: CompetitionViewer) -> Callable[[float], float]:
    """Return a function that rounds a score as `viewer` may see it.

    Raise ForbiddenError if `viewer` may not see private scores.
    """
    visibility = get_score_visibility(viewer)
    visibility.require_private_scores()
    return cast(Callable[[float], float], visibility.mask_private_score)


def read_predictions(answer_key: AnswerKey, path: str) -> np.ndarray:
    """Return the predictions in the stored file `path`, in the row order of `answer_key`."""
    return answer_key.read(storage.read_stored_file(path)).values


def stream_predictions(answer_key: AnswerKey, paths: Collection[str]) -> Iterator[np.ndarray]:
    """Yield the predictions in each of the stored files `paths`, and report the job's progress."""
    return (read_predictions(answer_key, path) for path in track_progress(READING_STEP, paths))
