"""API views for exports, bundles and cloning."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView, CourseAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.permissions import RequiredRole
from competition.exports.bundles import import_bundle
from competition.exports.cloning import clone_competition
from competition.exports.downloads import (
    serve_bundle,
    serve_leaderboard_csv,
    serve_submissions_csv,
    serve_submissions_zip,
)
from competition.exports.serializers import BundleImportSerializer, CloneSerializer
from competition.jobs.deferred_requests import run_in_worker
from competition.leaderboard.serializers import LeaderboardQuerySerializer
from competition.lifecycle.api.competitions import build_competition_response
from competition.lifecycle.serializers.competitions import CompetitionSerializer


class LeaderboardExportView(CompetitionAPIView):
    """A leaderboard as a CSV file, for staff."""

    schema_tag = "control"

    @extend_schema(
        summary="Download a leaderboard in Kaggle's columns",
        parameters=[LeaderboardQuerySerializer],
        responses=describe_download_responses(),
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_leaderboard_csv(request, self.viewer, **self.validate_query(LeaderboardQuerySerializer))


class SubmissionsCsvView(CompetitionAPIView):
    """Every submission as a row of a CSV file, for staff."""

    schema_tag = "control"

    @extend_schema(summary="Download a table of all submissions", responses=describe_download_responses())
    @run_in_worker("Listing the submissions")
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_submissions_csv(request, self.viewer)


class SubmissionsZipView(CompetitionAPIView):
    """A zip of the submissions table and every submitted file, for staff."""

    schema_tag = "control"

    @extend_schema(summary="Download the files of all submissions", responses=describe_download_responses())
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_submissions_zip(request, self.viewer)


class BundleExportView(CompetitionAPIView):
    """The competition's bundle. It contains the answer key, so it is for instructors."""

    schema_tag = "control"
    read_role = RequiredRole.INSTRUCTOR

    @extend_schema(summary="Download the competition as a bundle", responses=describe_download_responses())
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_bundle(request, self.viewer)


class CloneView(CompetitionAPIView):
    """Copies the competition, without its teams and submissions."""

    schema_tag = "control"

    @extend_schema(
        summary="Copy the competition as a draft with new dates",
        request=CloneSerializer,
        responses={201: CompetitionSerializer},
    )
    @run_in_worker("Cloning the competition")
    def post(self, request: Request, slug: str) -> Response:
        draft_viewer = clone_competition(self.viewer, **self.validate_body(CloneSerializer))
        return build_competition_response(draft_viewer, status=201)


class BundleImportView(CourseAPIView):
    """Imports a bundle into the course."""

    schema_tag = "control"

    @extend_schema(
        summary="Create a draft from a bundle",
        request={"multipart/form-data": BundleImportSerializer},
        responses={201: CompetitionSerializer},
    )
    @run_in_worker("Importing the bundle")
    def post(self, request: Request, course: str) -> Response:
        draft_viewer = import_bundle(self.viewer, **self.validate_body(BundleImportSerializer))
        return build_competition_response(draft_viewer, status=201)
