"""The debrief's charts of the whole class: public against private scores, rank changes, scores over time."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

from competition.analytics.charts.builders import (
    GUIDE_LINE_STYLE,
    LINE_STYLE,
    ChartConfig,
    build_axis,
    build_chart,
    build_points,
    build_series,
    make_inlier_filter,
)
from competition.analytics.debrief import ClassDebrief, FinalResult, TeamScoreHistory
from competition.analytics.score_history import ScorePoint
from mlcore.metrics import Metric

RANK_CHART_TEAM_COUNT = 15
TOP_TEAM_COLOURS = ("--series-1", "--series-3", "--series-4", "--series-6")
OWN_TEAM_COLOUR = "--series-2"
BASELINE_COLOUR = "--series-5"
BASELINE_DASH_PATTERNS = ([2, 4], [7, 4], [12, 4, 2, 4], [16, 6])


def build_class_charts(
    debrief: ClassDebrief, metric: Metric, own_team_id: int | None = None
) -> dict[str, Any]:
    """Return the template context of the charts, in which the team `own_team_id` is always shown."""
    teams = debrief.teams
    if not teams:
        return {}
    is_inlier = make_inlier_filter([team.private_score for team in teams], metric)
    inliers = [team for team in teams if is_inlier(team.private_score) or team.team_id == own_team_id]
    top_teams = [
        team for team in teams if team.private_rank <= RANK_CHART_TEAM_COUNT or team.team_id == own_team_id
    ]
    teams_by_move = sorted(teams, key=lambda team: team.move)
    return {
        "split_chart": _build_split_chart(debrief, inliers, metric, own_team_id),
        "outlier_count": len(teams) - len(inliers),
        "rank_chart": _build_rank_chart(top_teams),
        "history_chart": _build_history_chart(debrief, metric, own_team_id),
        "biggest_rise": teams_by_move[-1],
        "biggest_fall": teams_by_move[0],
    }


def _build_split_chart(
    debrief: ClassDebrief, teams: list[FinalResult], metric: Metric, own_team_id: int | None
) -> ChartConfig:
    """Plot the private against the public scores of `teams`, and of the baselines that are near them."""
    own_points: list[ChartConfig] = []
    other_points: list[ChartConfig] = []
    for team in teams:
        point = {"x": team.public_score, "y": team.private_score, "label": team.team}
        (own_points if team.team_id == own_team_id else other_points).append(point)
    scores = [score for team in teams for score in (team.public_score, team.private_score)]
    low, high = min(scores), max(scores)
    baseline_points = [
        {"x": baseline.public_score, "y": baseline.private_score, "label": baseline.name}
        for baseline in debrief.baselines
        if 2 * low - high <= baseline.private_score <= 2 * high - low
    ]
    baseline_style = {"pointStyle": "triangle", "pointRadius": 9, "pointHoverRadius": 10}
    diagonal = build_points([(low, low), (high, high)])
    datasets = [
        build_series("Your team", own_points, OWN_TEAM_COLOUR, pointRadius=8, pointHoverRadius=9),
        build_series("Baselines", baseline_points, BASELINE_COLOUR, **baseline_style),
        build_series(
            "Teams", other_points, "--series-1", pointRadius=4.5 if len(other_points) < 100 else 2.5
        ),
        build_series("Same on both", diagonal, "--series-8", **GUIDE_LINE_STYLE),
    ]
    return build_chart(
        "scatter", datasets, x=build_axis(f"{metric.title}, public"), y=build_axis(f"{metric.title}, private")
    )


def _build_rank_chart(teams: list[FinalResult]) -> ChartConfig:
    """Plot a bar from the public to the private rank of each of `teams`."""
    labels = {team: f"{team.private_rank}. {team.team[:22]}" for team in teams}

    def build_bars(label: str, colour: str, moved_teams: list[FinalResult]) -> ChartConfig:
        spans = ({"x": [team.public_rank, team.private_rank], "y": labels[team]} for team in moved_teams)
        return build_series(
            label, spans, colour, indexAxis="y", barThickness=5, grouped=False, pointStyle="rect"
        )

    def build_markers(label: str, rank_field: str, **style: Any) -> ChartConfig:
        ranks = ({"x": getattr(team, rank_field), "y": labels[team], "label": team.team} for team in teams)
        return build_series(label, ranks, type="line", indexAxis="y", showLine=False, pointRadius=5, **style)

    datasets = [
        build_markers("Final rank", "private_rank", colour="--text"),
        build_markers(
            "Public rank", "public_rank", colour="--series-8", backgroundColor="--surface", borderWidth=2
        ),
        build_bars("Rose", "--series-3", [team for team in teams if team.move > 0]),
        build_bars("Fell", "--series-6", [team for team in teams if team.move < 0]),
    ]
    rank_axis = build_axis("Rank", min=0, offset=False, grid={"offset": False}, ticks={"precision": 0})
    team_axis = {
        "type": "category",
        "labels": list(labels.values()),
        "offset": True,
        "grid": {"display": False},
        "ticks": {"autoSkip": False, "crossAlign": "far"},
    }
    return build_chart("bar", datasets, x=rank_axis, y=team_axis)


def _build_history_chart(debrief: ClassDebrief, metric: Metric, own_team_id: int | None) -> ChartConfig:
    """Plot the best public scores of the top teams and the median team over time, against the baselines."""
    start, end = debrief.median[0].at, debrief.median[-1].at
    colours = cycle(TOP_TEAM_COLOURS)

    def build_line(label: str, points: list[ScorePoint], colour: str, **style: Any) -> ChartConfig:
        extended = [*points, *(ScorePoint(end, point.score) for point in points[-1:])]
        pairs = ((point.at.timestamp() * 1000, point.score) for point in extended)
        return build_series(label, build_points(pairs), colour, **style)

    def build_team_line(history: TeamScoreHistory) -> ChartConfig:
        colour, width = (OWN_TEAM_COLOUR, 4) if history.team_id == own_team_id else (next(colours), 2.5)
        radii = [width + 1] * len(history.points) + [0]
        return build_line(
            history.team, history.points, colour, stepped=True, borderWidth=width, pointRadius=radii, clip=6
        )

    scores = [point.score for point in debrief.median]
    scores += [point.score for history in debrief.score_histories for point in history.points]
    is_inlier = make_inlier_filter(scores, metric)
    baselines = [baseline for baseline in reversed(debrief.baselines) if is_inlier(baseline.public_score)]
    datasets = [
        *map(build_team_line, debrief.score_histories),
        build_line("Class median", debrief.median, "--series-8", **LINE_STYLE),
    ]
    for baseline, dash_pattern in zip(baselines, cycle(BASELINE_DASH_PATTERNS)):
        style = GUIDE_LINE_STYLE | {"borderDash": dash_pattern}
        datasets.append(
            build_line(baseline.name, [ScorePoint(start, baseline.public_score)], BASELINE_COLOUR, **style)
        )
    time_axis = {"type": "linear", "isTime": True, "bounds": "data", "ticks": {"count": 5, "maxRotation": 0}}
    bounds = _get_axis_bounds(scores + [baseline.public_score for baseline in baselines], is_inlier)
    return build_chart("line", datasets, x=time_axis, y=build_axis(f"{metric.title}, best public", **bounds))


def _get_axis_bounds(scores: list[float], is_inlier: Callable[[float], bool]) -> ChartConfig:
    """Return axis options that exclude the outliers among `scores`, such as very poor first submissions."""
    inliers = list(filter(is_inlier, scores))
    if len(inliers) == len(scores):
        return {"grace": "3%"}
    padding = (max(inliers) - min(inliers)) / 20
    return {"min": min(inliers) - padding, "max": max(inliers) + padding, "ticks": {"includeBounds": False}}
