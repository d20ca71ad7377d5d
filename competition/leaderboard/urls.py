"""URL patterns of the leaderboard's pages and API."""

from django.urls import path

from competition.leaderboard.api import LeaderboardView
from competition.leaderboard.views import (
    change_leaderboard_visibility,
    compare_leaderboards,
    show_leaderboard,
    show_projector,
)

competition_pages = [
    path("leaderboard/", show_leaderboard, name="leaderboard"),
    path("leaderboard/projector/", show_projector, name="projector"),
]

manage_pages = [
    path("boards/", compare_leaderboards, name="manage_leaderboards"),
    path("boards/visibility/", change_leaderboard_visibility, name="change_leaderboard_visibility"),
]

competition_api = [
    path("leaderboard/", LeaderboardView.as_view(), name="leaderboard"),
]
