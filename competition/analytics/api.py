"""API views for analytics."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.analytics.debrief import (
    build_class_debrief,
    build_team_debrief,
    diagnose_submission,
    get_hardest_rows,
)
from competition.analytics.serializers.debrief import (
    DebriefSerializer,
    DiagnosisSerializer,
    HardRowSerializer,
    TeamDebriefSerializer,
)
from competition.analytics.serializers.similarity import SimilaritySerializer
from competition.analytics.serializers.uncertainty import UncertaintyQuerySerializer, UncertaintySerializer
from competition.analytics.serializers.watch_list import WatchedStudentSerializer
from competition.analytics.similarity import get_similarity_report
from competition.analytics.uncertainty import get_uncertainty_report
from competition.analytics.watch_list import list_watched_students
from competition.common.api.base import CompetitionAPIView
from competition.common.permissions import RequiredRole
from competition.leaderboard.ranking import Split


class _AnalyticsBaseView(CompetitionAPIView):
    schema_tag = "insights"


class ClassDebriefView(_AnalyticsBaseView):
    """The debrief of the whole class, for staff."""

    serializer_class = DebriefSerializer

    @extend_schema(summary="Get every team's scores and ranks, and the top scores over time")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(build_class_debrief(self.viewer))


class TeamDebriefView(_AnalyticsBaseView):
    """The debrief of the caller's team."""

    read_role = RequiredRole.ANYONE
    serializer_class = TeamDebriefSerializer

    @extend_schema(summary="Get your team's debrief", description="Rejected until the results are released.")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(build_team_debrief(self.viewer))


class DiagnosisView(_AnalyticsBaseView):
    """The mistakes of one scored submission, for staff."""

    serializer_class = DiagnosisSerializer

    @extend_schema(summary="Get a submission's ROC curves, confusion matrix or residuals on the private rows")
    def get(self, request: Request, slug: str, submission_id: int) -> Response:
        return self.respond_with_object(diagnose_submission(self.viewer, submission_id))


class HardestRowListView(_AnalyticsBaseView):
    """The rows that most teams got wrong, for staff."""

    serializer_class = HardRowSerializer

    @extend_schema(summary="List the rows that most teams got wrong", responses=HardRowSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(get_hardest_rows(self.viewer).rows)


class SimilarityView(_AnalyticsBaseView):
    """Possible copies and probing submissions, for staff."""

    serializer_class = SimilaritySerializer

    @extend_schema(
        summary="Find submissions that look copied, or that probe the public labels",
        description="A flag is evidence, never a penalty.",
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(get_similarity_report(self.viewer))


class UncertaintyView(_AnalyticsBaseView):
    """Bootstrap intervals of scores and ranks, for staff."""

    serializer_class = UncertaintySerializer

    @extend_schema(summary="Get intervals for every score and rank", parameters=[UncertaintyQuerySerializer])
    def get(self, request: Request, slug: str) -> Response:
        split = Split(self.validate_query(UncertaintyQuerySerializer)["split"])
        return self.respond_with_object(get_uncertainty_report(self.viewer, split))


class WatchListView(_AnalyticsBaseView):
    """The students who may need help, for staff."""

    serializer_class = WatchedStudentSerializer

    @extend_schema(
        summary="List the students who may need help", responses=WatchedStudentSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_watched_students(self.viewer))
