"""API views for courses and enrolments."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import BaseAPIView, CourseAPIView
from competition.common.api.serializers import CodeSerializer
from competition.common.permissions import CourseViewer, RequiredRole, get_course_viewer
from competition.courses.enrolments import (
    invite_person,
    join_course_by_code,
    unbind_account,
    update_enrolment,
)
from competition.courses.selectors import (
    get_enrolment,
    list_course_viewers,
    list_enrolments,
    list_pending_courses,
)
from competition.courses.serializers import (
    CourseSerializer,
    CourseSettingsSerializer,
    EnrolmentUpdateSerializer,
    InviteSerializer,
    NewCourseSerializer,
    PersonSerializer,
)
from competition.courses.services import (
    create_course,
    delete_course,
    regenerate_course_code,
    require_can_teach,
    update_course,
)
from competition.models import Role


class CourseListView(BaseAPIView):
    serializer_class = CourseSerializer

    @extend_schema(summary="List your courses", responses=CourseSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.respond_with_page(list_course_viewers(self.user))

    @extend_schema(summary="Create a course", request=NewCourseSerializer, responses={201: CourseSerializer})
    def post(self, request: Request) -> Response:
        require_can_teach(self.user)  # Before validation, so that other users get 403 for any body.
        settings = self.validate_body(NewCourseSerializer)
        slug = settings.pop("slug", None)
        return self.respond_with_object(create_course(self.user, slug, settings), status=201)


class CourseJoinView(BaseAPIView):
    serializer_class = CourseSerializer

    @extend_schema(
        summary="Join a course by its code",
        description="Returns 202 if the course has a roster. You get access when an instructor confirms you.",
        request=CodeSerializer,
        responses={200: CourseSerializer, 202: CourseSerializer},
    )
    def post(self, request: Request) -> Response:
        course = join_course_by_code(self.user, self.validate_body(CodeSerializer)["code"])
        if course in list_pending_courses(self.user):
            return self.respond_with_object(CourseViewer(self.user, course, Role.STUDENT), status=202)
        return self.respond_with_object(get_course_viewer(self.user, course.slug))


class CourseDetailView(CourseAPIView):
    serializer_class = CourseSerializer
    read_role = RequiredRole.ANYONE

    @extend_schema(summary="Get a course")
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_object(self.viewer)

    @extend_schema(summary="Change a course's settings", request=CourseSettingsSerializer)
    def patch(self, request: Request, course: str) -> Response:
        update_course(self.viewer, self.validate_body(CourseSettingsSerializer, partial=True))
        return self.respond_with_object(self.viewer)

    @extend_schema(summary="Delete a course that has no competitions and no joined students")
    def delete(self, request: Request, course: str) -> Response:
        delete_course(self.viewer)
        return Response(status=204)


class CourseCodeView(CourseAPIView):
    serializer_class = CourseSerializer

    @extend_schema(summary="Replace the course code", request=None)
    def post(self, request: Request, course: str) -> Response:
        regenerate_course_code(self.viewer)
        return self.respond_with_object(self.viewer)


class EnrolmentListView(CourseAPIView):
    schema_tag = "people"
    serializer_class = PersonSerializer

    @extend_schema(summary="List the people in a course", responses=PersonSerializer(many=True))
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_page(list_enrolments(self.viewer))

    @extend_schema(summary="Invite a person", request=InviteSerializer, responses={201: PersonSerializer})
    def post(self, request: Request, course: str) -> Response:
        return self.respond_with_object(
            invite_person(self.viewer, **self.validate_body(InviteSerializer)), status=201
        )


class EnrolmentDetailView(CourseAPIView):
    schema_tag = "people"
    serializer_class = PersonSerializer

    @extend_schema(summary="Get a person")
    def get(self, request: Request, course: str, enrolment_id: int) -> Response:
        return self.respond_with_object(get_enrolment(self.viewer, enrolment_id))

    @extend_schema(
        summary="Change a person's role, or drop or restore them", request=EnrolmentUpdateSerializer
    )
    def patch(self, request: Request, course: str, enrolment_id: int) -> Response:
        return self.respond_with_object(
            update_enrolment(self.viewer, enrolment_id, **self.validate_body(EnrolmentUpdateSerializer))
        )


class EnrolmentUnbindView(CourseAPIView):
    schema_tag = "people"
    serializer_class = PersonSerializer

    @extend_schema(summary="Unlink the account from a roster row", request=None)
    def post(self, request: Request, course: str, enrolment_id: int) -> Response:
        return self.respond_with_object(unbind_account(self.viewer, enrolment_id))
