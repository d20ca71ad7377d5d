"""API views that erase personal data."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CourseAPIView
from competition.common.api.serializers import StaffReasonSerializer
from competition.privacy.serializers import CourseErasureSerializer
from competition.privacy.services import erase_course, erase_student


class EraseStudentView(CourseAPIView):
    schema_tag = "control"

    @extend_schema(
        summary="Erase a student's personal data", request=StaffReasonSerializer, responses={204: None}
    )
    def post(self, request: Request, course: str, enrolment_id: int) -> Response:
        erase_student(self.viewer, enrolment_id, **self.validate_body(StaffReasonSerializer))
        return Response(status=204)


class EraseCourseView(CourseAPIView):
    schema_tag = "control"

    @extend_schema(
        summary="Erase the personal data of all students in a finished course",
        request=CourseErasureSerializer,
        responses={204: None},
    )
    def post(self, request: Request, course: str) -> Response:
        erase_course(self.viewer, **self.validate_body(CourseErasureSerializer))
        return Response(status=204)
