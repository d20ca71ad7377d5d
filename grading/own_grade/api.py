"""API views for a student's own grade and lateness."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.permissions import RequiredRole
from grading.own_grade.lateness import get_own_lateness, list_due_dates
from grading.own_grade.selectors import get_own_grade, list_report_statuses
from grading.own_grade.serializers import OwnGradeSerializer, OwnLatenessSerializer


class OwnGradeView(CompetitionAPIView):
    serializer_class = OwnGradeSerializer
    read_role = RequiredRole.ANYONE

    @extend_schema(summary="Get the scheme's description, your reports and your released grade")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(get_own_grade(self.viewer))


class OwnLatenessView(CompetitionAPIView):
    serializer_class = OwnLatenessSerializer
    read_role = RequiredRole.ANYONE

    @extend_schema(summary="Get your due dates, the submissions that count, and current late penalties")
    def get(self, request: Request, slug: str) -> Response:
        statuses = list_report_statuses(self.viewer)
        return self.respond_with_object(
            {
                **get_own_lateness(self.viewer)._asdict(),
                "due_dates": list_due_dates(self.viewer),
                "report_costs": {
                    status.item.key: status.late_cost for status in statuses if status.late_cost
                },
            }
        )
