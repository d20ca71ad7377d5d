"""Responses that serve exports, shared by the pages and the API."""

from datetime import datetime

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from competition.common.downloads import serve_generated_file, serve_zip_stream
from competition.common.permissions import CompetitionViewer
from competition.exports.bundles import export_bundle
from competition.exports.tables import export_leaderboard_csv, export_submissions_csv, export_submissions_zip
from competition.leaderboard.ranking import Split


def serve_leaderboard_csv(
    request: HttpRequest, viewer: CompetitionViewer, split: str, as_of: datetime | None = None
) -> HttpResponseBase:
    """Serve the leaderboard of `split` in Kaggle's columns, as it was at `as_of`."""
    content = export_leaderboard_csv(viewer, Split(split), as_of)
    return serve_generated_file(request, content, f"{viewer.competition.slug}-{split}-leaderboard.csv")


def serve_submissions_csv(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the table of all submissions."""
    return serve_generated_file(
        request, export_submissions_csv(viewer), f"{viewer.competition.slug}-submissions.csv"
    )


def serve_submissions_zip(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Stream a zip of the table and the files of all submissions."""
    return serve_zip_stream(export_submissions_zip(viewer), f"{viewer.competition.slug}-submissions.zip")


def serve_bundle(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Stream the competition's bundle."""
    return serve_zip_stream(export_bundle(viewer), f"{viewer.competition.slug}-bundle.zip")
