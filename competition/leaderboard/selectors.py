"""The leaderboard as a viewer may see it, cached in each process by `Competition.board_version`."""

from bisect import bisect_left
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from threading import Lock
from typing import NamedTuple
from uuid import UUID

from competition.common.permissions import CompetitionViewer
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import get_standings
from competition.leaderboard.visibility import ScoreVisibility, get_score_visibility
from competition.models import Competition


class LeaderboardRow(NamedTuple):
    """A team or a baseline on the leaderboard. The API returns these fields under the same names."""

    team: str
    score: float | None
    baseline: bool
    rank: int | None = None
    team_id: int | None = None
    entries: int = 0
    submitted_at: datetime | None = None
    beaten: int = 0
    """The number of baselines that the score beats."""
    move: int | None = None
    """The public rank minus the private rank. Only the private leaderboard has it."""
    required: bool = False
    pass_mark: bool = False


class Leaderboard:
    """The leaderboard of one split. The first thread to read `rows` builds them while the others wait."""

    def __init__(self, competition: Competition, split: Split, visibility: ScoreVisibility) -> None:
        self.competition = competition
        self.split = split
        self.visibility = visibility
        self._rows: list[LeaderboardRow] | None = None
        self._lock = Lock()

    @property
    def rows(self) -> list[LeaderboardRow]:
        """The teams and baselines, best first."""
        with self._lock:
            if self._rows is None:
                self._rows = self._build_rows()
            return self._rows

    def find_team_row(self, team_id: int) -> LeaderboardRow | None:
        """Return the row of the team with `team_id`, or None if it has no rank."""
        return next((row for row in self.rows if row.team_id == team_id), None)

    def _build_rows(self) -> list[LeaderboardRow]:
        standings = get_standings(self.competition, self.visibility.as_of)
        ranking, is_private = standings.ranking, self.split == Split.PRIVATE
        mask_score = self.visibility.mask_private_score if is_private else self.visibility.mask_public_score
        public_ranks = {}
        if is_private:
            public_ranks = {team.submission.team_id: team.rank for team in standings.rank_teams(Split.PUBLIC)}

        baselines = standings.list_baseline_scores(self.split)
        sort_scores = [ranking.get_sort_score(getattr(baseline, self.split)) for baseline in baselines]
        # Each row is paired with the number of baselines that it is listed above.
        keyed_rows = []
        for baseline, sort_score in zip(baselines, sort_scores, strict=True):
            row = LeaderboardRow(
                baseline.name,
                mask_score(getattr(baseline, self.split)),
                baseline=True,
                required=baseline.required,
                pass_mark=standings.is_graded_against(baseline),
            )
            keyed_rows.append((bisect_left(sort_scores, sort_score), row))
        ties_count = bool(baselines) and standings.baseline_rules.ties_count
        for rank, team_name, submission, submission_count in standings.rank_teams(self.split):
            score = getattr(submission, self.split)
            row = LeaderboardRow(
                team_name,
                mask_score(score),
                baseline=False,
                rank=rank,
                team_id=submission.team_id,
                entries=submission_count,
                submitted_at=submission.received_at,
                beaten=ranking.count_beaten(score, sort_scores, ties_count=ties_count),
                move=public_ranks.get(submission.team_id, rank) - rank if is_private else None,
            )
            keyed_rows.append((row.beaten, row))
        # The sort is stable, so teams stay in rank order, below the weakest baseline that they do not beat.
        return [row for _, row in sorted(keyed_rows, key=lambda pair: -pair[0])]


def get_leaderboard(
    viewer: CompetitionViewer, split: Split = Split.PUBLIC, as_of: datetime | None = None
) -> Leaderboard:
    """Return the leaderboard of `split` as `viewer` may see it. Staff can pass `as_of` for an earlier state.

    Raise `ForbiddenError` if the leaderboard is hidden, or if the private results are not released.
    """
    visibility = get_score_visibility(viewer)
    visibility.require_leaderboard()
    if split == Split.PRIVATE:
        visibility.require_private_scores()
    if as_of:
        viewer.require_staff()
        visibility = replace(visibility, as_of=as_of)
    return _get_cached_leaderboard(viewer.competition, viewer.competition.board_version, split, visibility)


def get_default_split(competition: Competition) -> Split:
    """Return the split that is shown by default: the private one once the results are released."""
    return Split.PRIVATE if competition.released_at else Split.PUBLIC


def count_visible_teams(viewer: CompetitionViewer) -> int:
    """Count the teams of which `viewer` may know.

    A first submission creates a team, so a frozen or hidden leaderboard counts only the teams that it shows.
    """
    visibility = get_score_visibility(viewer)
    if not visibility.can_see_leaderboard:
        return 0
    if visibility.as_of:
        return sum(not row.baseline for row in get_leaderboard(viewer).rows)
    return viewer.competition.teams.active().count()


def find_own_rank(viewer: CompetitionViewer) -> int | None:
    """Return the rank of the viewer's team on the default split, or None if it has no visible rank."""
    if viewer.team is None or not get_score_visibility(viewer).can_see_leaderboard:
        return None
    row = get_leaderboard(viewer, get_default_split(viewer.competition)).find_team_row(viewer.team.pk)
    return row.rank if row else None


@lru_cache(maxsize=24)
def _get_cached_leaderboard(
    competition: Competition, version: UUID, split: Split, visibility: ScoreVisibility
) -> Leaderboard:
    """Return a shared `Leaderboard`. `version` serves only as part of the cache key."""
    return Leaderboard(competition, split, visibility)
