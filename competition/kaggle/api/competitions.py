"""Kaggle's methods for competitions, their pages and their leaderboards."""

from typing import Any

from django.http.response import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.deadlines import get_viewer_window
from competition.common.downloads import serve_generated_file
from competition.common.permissions import CompetitionViewer, list_competition_viewers
from competition.common.spreadsheets import build_csv
from competition.common.token_context import TokenContext
from competition.common.zip_stream import build_zip
from competition.kaggle.api.base import KaggleAPIView, format_kaggle_date, format_kaggle_score
from competition.kaggle.serializers import CompetitionSearchSerializer, PageNameSerializer
from competition.leaderboard.selectors import (
    Leaderboard,
    LeaderboardRow,
    count_visible_teams,
    find_own_rank,
    get_default_split,
    get_leaderboard,
)

LEADERBOARD_CSV_HEADER = ["Rank", "TeamId", "TeamName", "LastSubmissionDate", "Score", "SubmissionCount"]


class ListCompetitions(KaggleAPIView):
    """Lists the visible competitions whose slug or title contains `search`."""

    def post(self, request: Request) -> Response:
        body = self.validate_body(CompetitionSearchSerializer)
        search_text, entered_only = body["search"].casefold(), body["group"].endswith("_ENTERED")
        viewers = [
            TokenContext(viewer, self.token.submit_only).viewer
            for viewer in list_competition_viewers(self.user)
            if search_text in f"{viewer.competition.slug} {viewer.competition.title}".casefold()
            and (viewer.team or not entered_only)
        ]
        page, next_page = self.paginate_items(viewers)
        return Response({"competitions": list(map(_serialize_competition, page)), **next_page})


class ListCompetitionPages(KaggleAPIView):
    """Returns a competition's description, rules and evaluation, or the one that `pageName` names."""

    def post(self, request: Request) -> Response:
        competition = self.get_token_context().viewer.competition
        requested_name = self.validate_body(PageNameSerializer)["pageName"].casefold()
        content_by_name = {
            "description": competition.description,
            "rules": competition.rules,
            "evaluation": f"{competition.metric.title}. {competition.active_solution.format_help}",
        }
        pages = [
            {"name": name, "content": content}
            for name, content in content_by_name.items()
            if content and requested_name in ("", name)
        ]
        return Response({"pages": pages})


class GetLeaderboard(KaggleAPIView):
    """Returns a page of the leaderboard."""

    def post(self, request: Request) -> Response:
        rows, next_page = self.paginate_items(_get_default_leaderboard(self.get_token_context().viewer).rows)
        return Response({"submissions": list(map(_serialize_row, rows)), **next_page})


class DownloadLeaderboard(KaggleAPIView):
    """Returns the leaderboard as a zipped CSV file."""

    def post(self, request: Request) -> HttpResponseBase:
        leaderboard = _get_default_leaderboard(self.get_token_context().viewer)
        slug = leaderboard.competition.slug
        content = build_csv([LEADERBOARD_CSV_HEADER, *map(_build_csv_row, leaderboard.rows)])
        archive = build_zip([(f"{slug}-{leaderboard.split}leaderboard.csv", content)])
        return serve_generated_file(request, archive, f"{slug}.zip")


def _get_default_leaderboard(viewer: CompetitionViewer) -> Leaderboard:
    """Return the leaderboard that the Leaderboard tab opens with, since the client cannot choose a split."""
    return get_leaderboard(viewer, get_default_split(viewer.competition))


def _serialize_competition(viewer: CompetitionViewer) -> dict[str, Any]:
    competition = viewer.competition
    return {
        "id": competition.pk,
        "ref": competition.slug,
        "title": competition.title,
        "category": viewer.course.name,
        "deadline": format_kaggle_date(get_viewer_window(viewer).deadline),
        "evaluationMetric": competition.active_solution.metric,
        "maxDailySubmissions": competition.daily_limit,
        "maxTeamSize": competition.max_team_size,
        "teamCount": count_visible_teams(viewer),
        "userHasEntered": viewer.team is not None,
        "userRank": find_own_rank(viewer) or 0,
    }


def _serialize_row(row: LeaderboardRow) -> dict[str, Any]:
    if row.submitted_at is None:
        return {"teamName": f"{row.team} (baseline)", "score": format_kaggle_score(row.score)}
    return {
        "teamId": row.team_id,
        "teamName": row.team,
        "submissionDate": format_kaggle_date(row.submitted_at),
        "score": format_kaggle_score(row.score),
    }


def _build_csv_row(row: LeaderboardRow) -> list[object]:
    submitted_at = row.submitted_at and format_kaggle_date(row.submitted_at)
    return [row.rank, row.team_id, row.team, submitted_at, row.score, row.entries]
