"""API views for reports and marks."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.api.serializers import StaffReasonSerializer, UploadedFileSerializer
from competition.common.deleted_files import require_stored_path
from competition.common.downloads import serve_stored_file, serve_zip_stream
from competition.common.http import get_received_at
from competition.common.permissions import RequiredRole
from competition.jobs.deferred_requests import run_in_worker
from grading.marking.archives import stream_report_archive
from grading.marking.imports import import_marks
from grading.marking.report_deletion import delete_report_file
from grading.marking.reports import get_report_for_download, submit_report
from grading.marking.serializers import (
    MarkingSlotSerializer,
    MarkSerializer,
    MarksFileSerializer,
    MarksImportSerializer,
    RemovedMarkSerializer,
    ReportFileSerializer,
)
from grading.marking.services import set_mark
from grading.marking.sheets import get_marking_sheet
from grading.saved_schemes.selectors import get_scheme_item


class MarkListView(CompetitionAPIView):
    serializer_class = MarkingSlotSerializer
    write_role = RequiredRole.STAFF

    @extend_schema(summary="List an item's reports and marks", responses=MarkingSlotSerializer(many=True))
    def get(self, request: Request, slug: str, key: str) -> Response:
        return self.respond_with_page(
            get_marking_sheet(self.viewer, get_scheme_item(self.viewer.competition, key))
        )

    @extend_schema(
        summary="Import marks from a file", request=MarksFileSerializer, responses=MarksImportSerializer
    )
    @run_in_worker("Reading the marks")
    def post(self, request: Request, slug: str, key: str) -> Response:
        result = import_marks(self.viewer, key, **self.validate_body(MarksFileSerializer))
        return Response(MarksImportSerializer(result).data)


class MarkDetailView(CompetitionAPIView):
    serializer_class = MarkSerializer
    write_role = RequiredRole.STAFF

    @extend_schema(summary="Mark a team or a student")
    def put(self, request: Request, slug: str, key: str, owner_id: int) -> Response:
        return self.respond_with_object(
            set_mark(self.viewer, key, owner_id, **self.validate_body(MarkSerializer))
        )

    @extend_schema(summary="Delete a mark", parameters=[RemovedMarkSerializer])
    def delete(self, request: Request, slug: str, key: str, owner_id: int) -> Response:
        set_mark(self.viewer, key, owner_id, None, **self.validate_query(RemovedMarkSerializer))
        return Response(status=204)


class ReportListView(CompetitionAPIView):
    serializer_class = ReportFileSerializer
    write_role = RequiredRole.ANYONE

    @extend_schema(
        summary="Download every team's report for an item as a zip", responses=describe_download_responses()
    )
    def get(self, request: Request, slug: str, key: str) -> HttpResponseBase:
        return serve_zip_stream(stream_report_archive(self.viewer, key), f"{slug}-{key}.zip")

    @extend_schema(
        summary="Submit your team's report",
        request=UploadedFileSerializer,
        responses={201: ReportFileSerializer},
    )
    def post(self, request: Request, slug: str, key: str) -> Response:
        upload = self.validate_body(UploadedFileSerializer)["file"]
        return self.respond_with_object(
            submit_report(self.viewer, key, upload, received_at=get_received_at(request)), 201
        )


class ReportFileView(CompetitionAPIView):
    read_role = RequiredRole.ANYONE

    @extend_schema(summary="Download a report", responses=describe_download_responses())
    def get(self, request: Request, slug: str, report_id: int) -> HttpResponseBase:
        report = get_report_for_download(self.viewer, report_id)
        return serve_stored_file(request, require_stored_path(report.file), report.file_name)


class DeleteReportFileView(CompetitionAPIView):
    """The version stays, with its time of receipt and its mark."""

    serializer_class = ReportFileSerializer

    @extend_schema(summary="Delete a report's file", request=StaffReasonSerializer)
    def post(self, request: Request, slug: str, report_id: int) -> Response:
        reason = self.validate_body(StaffReasonSerializer)["reason"]
        return self.respond_with_object(delete_report_file(self.viewer, report_id, reason))
