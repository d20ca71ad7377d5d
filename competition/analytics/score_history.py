"""Each team's best public score over time."""

from bisect import bisect_right
from datetime import datetime
from itertools import chain
from statistics import median
from typing import NamedTuple

from competition.leaderboard.standings import get_standings
from competition.models import Competition

MEDIAN_INTERVAL_COUNT = 60


class ScorePoint(NamedTuple):
    """A best public score, and the time from which it applied."""

    at: datetime
    score: float


class ScoreHistory(NamedTuple):
    """The best public scores of a competition over time."""

    teams: dict[int, list[ScorePoint]]
    """Each improvement of each team's score, by team id."""
    median: list[ScorePoint]
    """The median of the teams that had a score, at even intervals from the first submission to the last."""


def build_score_history(competition: Competition) -> ScoreHistory:
    """Return the score history. It reads every evaluation, so call it in a computation."""
    standings = get_standings(competition)
    submissions = sorted(
        chain.from_iterable(standings.get_submissions_by_team().values()),
        key=lambda submission: submission.received_at,
    )
    if not submissions:
        return ScoreHistory({}, [])
    teams: dict[int, list[ScorePoint]] = {}
    for submission in submissions:
        points = teams.setdefault(submission.team_id, [])
        if not points or standings.ranking.beats(submission.public, points[-1].score):
            points.append(ScorePoint(submission.received_at, submission.public))
    start, end = submissions[0].received_at, submissions[-1].received_at
    timestamps = sorted(
        {start + (end - start) * index / MEDIAN_INTERVAL_COUNT for index in range(MEDIAN_INTERVAL_COUNT + 1)}
    )
    medians = [
        ScorePoint(timestamp, median(_list_best_scores_at(teams, timestamp))) for timestamp in timestamps
    ]
    return ScoreHistory(teams, medians)


def _list_best_scores_at(teams: dict[int, list[ScorePoint]], timestamp: datetime) -> list[float]:
    return [
        points[count - 1].score
        for points in teams.values()
        if (count := bisect_right(points, timestamp, key=lambda point: point.at))
    ]
