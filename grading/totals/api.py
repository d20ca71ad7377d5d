"""API views for course totals and weights."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CourseAPIView
from competition.common.permissions import RequiredRole
from grading.totals.selectors import get_course_totals, list_weighted_competitions
from grading.totals.serializers import CourseTotalSerializer, CourseWeightsSerializer
from grading.totals.services import set_weights


class CourseTotalListView(CourseAPIView):
    serializer_class = CourseTotalSerializer
    read_role = RequiredRole.ANYONE

    @extend_schema(
        summary="List course totals: everyone's for staff, otherwise your own",
        responses=CourseTotalSerializer(many=True),
    )
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_page(get_course_totals(self.viewer).rows)


class CourseWeightsView(CourseAPIView):
    serializer_class = CourseWeightsSerializer
    read_role = RequiredRole.ANYONE

    @extend_schema(summary="Get the published competitions' weights")
    def get(self, request: Request, course: str) -> Response:
        columns = list_weighted_competitions(self.viewer.course)
        weights = {column.competition.slug: column.weight for column in columns}
        return self.respond_with_object({"weights": weights})

    @extend_schema(summary="Set the weights of the given competitions", request=CourseWeightsSerializer)
    def put(self, request: Request, course: str) -> Response:
        set_weights(self.viewer, **self.validate_body(CourseWeightsSerializer))
        return self.get(request, course)
