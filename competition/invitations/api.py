"""API views that accept, export and email invitations."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import BaseAPIView, CourseAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.downloads import serve_generated_file
from competition.common.http import get_site_url
from competition.common.permissions import CourseViewer, RequiredRole
from competition.courses.enrolments import accept_invitation
from competition.courses.serializers import CourseSerializer
from competition.invitations.selectors import export_invitations_csv, get_invitation_report
from competition.invitations.serializers import InvitationReportSerializer, InvitationSendSerializer
from competition.invitations.services import send_invitations


class InvitationAcceptView(BaseAPIView):
    schema_tag = "courses"
    serializer_class = CourseSerializer

    @extend_schema(summary="Accept an invitation, given the last segment of its link", request=None)
    def post(self, request: Request, secret: str) -> Response:
        enrolment = accept_invitation(self.user, secret)
        return self.respond_with_object(CourseViewer(self.user, enrolment.course, enrolment.role))


class InvitationExportView(CourseAPIView):
    schema_tag = "people"

    @extend_schema(
        summary="Download the unused invitations for a mail merge", responses=describe_download_responses()
    )
    def get(self, request: Request, course: str) -> HttpResponseBase:
        content = export_invitations_csv(self.viewer, get_site_url(request))
        return serve_generated_file(request, content, f"{course}-invitations.csv")


class InvitationEmailView(CourseAPIView):
    schema_tag = "people"
    serializer_class = InvitationReportSerializer
    read_role = RequiredRole.INSTRUCTOR

    @extend_schema(summary="Get the delivery status of the unused invitations")
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_object(get_invitation_report(self.viewer))

    @extend_schema(summary="Email the unused invitations", request=InvitationSendSerializer)
    def post(self, request: Request, course: str) -> Response:
        return self.respond_with_object(
            send_invitations(self.viewer, **self.validate_body(InvitationSendSerializer))
        )
