"""The API that reads, configures, publishes, withdraws and releases a competition."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.rules import accept_rules
from competition.lifecycle.selectors import list_findings
from competition.lifecycle.serializers.competitions import (
    CompetitionSerializer,
    CompetitionSettingsSerializer,
    FindingSerializer,
)
from competition.lifecycle.services import (
    delete_draft,
    publish_competition,
    release_results,
    update_competition,
    withdraw_competition,
)


def build_competition_response(viewer: CompetitionViewer, status: int = 200) -> Response:
    """Return a response that describes the competition of `viewer`."""
    return Response(CompetitionSerializer(viewer.competition, context={"viewer": viewer}).data, status)


class CompetitionDetailView(CompetitionAPIView):
    """One competition. Only instructors can change or delete it."""

    schema_tag = "competitions"
    serializer_class = CompetitionSerializer
    read_role = RequiredRole.ANYONE
    submit_only_methods = ("GET",)

    @extend_schema(summary="Get a competition")
    def get(self, request: Request, slug: str) -> Response:
        return build_competition_response(self.viewer)

    @extend_schema(summary="Change a competition's settings", request=CompetitionSettingsSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        settings = self.validate_body(CompetitionSettingsSerializer, partial=True)
        reason = settings.pop("reason", "")
        update_competition(self.viewer, settings, reason)
        return build_competition_response(self.viewer)

    @extend_schema(summary="Delete a draft")
    def delete(self, request: Request, slug: str) -> Response:
        delete_draft(self.viewer)
        return Response(status=204)


class PublishCompetitionView(CompetitionAPIView):
    """Publishing makes the competition visible to students. It fails if the data checks report an error."""

    schema_tag = "competitions"

    @extend_schema(summary="Publish a draft", request=None, responses=CompetitionSerializer)
    @run_in_worker("Checking the data before publishing")
    def post(self, request: Request, slug: str) -> Response:
        publish_competition(self.viewer)
        return build_competition_response(self.viewer)


class WithdrawCompetitionView(CompetitionAPIView):
    """Withdrawing hides the competition from students. It fails if they have submitted any work."""

    schema_tag = "competitions"

    @extend_schema(
        summary="Turn a competition without submissions into a draft again",
        request=None,
        responses=CompetitionSerializer,
    )
    def post(self, request: Request, slug: str) -> Response:
        withdraw_competition(self.viewer)
        return build_competition_response(self.viewer)


class ReleaseResultsView(CompetitionAPIView):
    """After the release, everyone sees the private scores, and submissions are scored for practice."""

    schema_tag = "competitions"

    @extend_schema(summary="Release the private results", request=None, responses=CompetitionSerializer)
    def post(self, request: Request, slug: str) -> Response:
        release_results(self.viewer)
        return build_competition_response(self.viewer)


class AcceptRulesView(CompetitionAPIView):
    """Students must accept the current rules before they download data or submit."""

    schema_tag = "competitions"
    write_role = RequiredRole.ANYONE

    @extend_schema(summary="Accept the rules", request=None, responses=CompetitionSerializer)
    def post(self, request: Request, slug: str) -> Response:
        accept_rules(self.viewer)
        return build_competition_response(self.viewer)


class FindingListView(CompetitionAPIView):
    """The results of the data checks, for staff."""

    schema_tag = "competitions"
    serializer_class = FindingSerializer

    @extend_schema(summary="Check the answer key and data files", responses=FindingSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_findings(self.viewer))
