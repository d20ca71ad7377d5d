"""API views that import and export the roster, and confirm users who joined by course code."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CourseAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.downloads import serve_generated_file
from competition.courses.selectors import get_enrolment
from competition.courses.serializers import PersonSerializer
from competition.jobs.deferred_requests import run_in_worker
from competition.rosters.confirmation import confirm_enrolment, list_matching_roster_rows
from competition.rosters.diff import DropPolicy
from competition.rosters.headers import ROSTER_FIELD_LABELS
from competition.rosters.selectors import export_roster_csv
from competition.rosters.serializers import (
    EnrolmentConfirmSerializer,
    RosterChangesSerializer,
    RosterUploadSerializer,
)
from competition.rosters.services import import_roster, read_roster_file


class EnrolmentConfirmView(CourseAPIView):
    schema_tag = "people"
    serializer_class = PersonSerializer

    @extend_schema(
        summary="List the roster rows that match a user who joined by code",
        responses=PersonSerializer(many=True),
    )
    def get(self, request: Request, course: str, enrolment_id: int) -> Response:
        enrolment = get_enrolment(self.viewer, enrolment_id)
        return self.respond_with_page(list_matching_roster_rows(self.viewer, enrolment))

    @extend_schema(summary="Add a user who joined by code to the roster", request=EnrolmentConfirmSerializer)
    def post(self, request: Request, course: str, enrolment_id: int) -> Response:
        body = self.validate_body(EnrolmentConfirmSerializer)
        is_explicit_null = body == {"roster_row_id": None}
        enrolment = confirm_enrolment(self.viewer, enrolment_id, **body, as_new_student=is_explicit_null)
        return self.respond_with_object(enrolment)


class RosterView(CourseAPIView):
    schema_tag = "roster"
    serializer_class = RosterChangesSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(summary="Download the roster", responses=describe_download_responses())
    def get(self, request: Request, course: str) -> HttpResponseBase:
        return serve_generated_file(request, export_roster_csv(self.viewer), f"{course}-roster.csv")

    @extend_schema(summary="Import a roster", request=RosterUploadSerializer)
    @run_in_worker("Reading the roster")
    def post(self, request: Request, course: str) -> Response:
        body = self.validate_body(RosterUploadSerializer)
        sheet = read_roster_file(
            self.viewer, body["file"], has_header=body["has_header"], encoding=body.get("encoding")
        )
        columns = {
            field: body[f"{field}_column"] or None
            for field in ROSTER_FIELD_LABELS
            if f"{field}_column" in body
        }
        diff = import_roster(
            self.viewer,
            sheet,
            columns=columns,
            drop=DropPolicy(body["drop"]),
            team_groups=body.get("team_groups", ()),
            dry_run=body["dry_run"],
        )
        return self.respond_with_object(diff)
