"""API views for exporting grades."""

from abc import ABC, abstractmethod

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import BaseAPIView, CompetitionAPIView, CourseAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.downloads import serve_generated_file
from competition.common.permissions import RequiredRole
from competition.jobs.deferred_requests import run_in_worker
from grading.exports.selectors import GradeSheet, build_competition_sheet, build_course_sheet
from grading.exports.serializers import ExportCheckSerializer, ExportQuerySerializer, LmsExportSerializer
from grading.exports.services import GradeExport, export_filled_file, export_new_file

EXPORT_RESPONSES = {**describe_download_responses(), (200, "application/json"): ExportCheckSerializer}


class BaseGradeExportView(BaseAPIView, ABC):
    @abstractmethod
    def build_sheet(self) -> GradeSheet:
        """Return the grades to export."""

    @extend_schema(
        summary="Export the grades", parameters=[ExportQuerySerializer], responses=EXPORT_RESPONSES
    )
    @run_in_worker("Writing the grade file")
    def get(self, request: Request, **kwargs: str) -> HttpResponseBase:
        query = self.validate_query(ExportQuerySerializer)
        return self._build_response(
            export_new_file(self.build_sheet(), query["lms"], query["maximum"]), query["dry_run"]
        )

    @extend_schema(
        summary="Fill the grades into an export from your LMS",
        request=LmsExportSerializer,
        responses=EXPORT_RESPONSES,
    )
    @run_in_worker("Writing the grade file")
    def post(self, request: Request, **kwargs: str) -> HttpResponseBase:
        body = self.validate_body(LmsExportSerializer)
        upload, dry_run = body.pop("file"), body.pop("dry_run")
        return self._build_response(export_filled_file(self.build_sheet(), upload, **body), dry_run)

    def _build_response(self, export: GradeExport, dry_run: bool) -> HttpResponseBase:
        if dry_run:
            return Response(ExportCheckSerializer(export).data)
        response = serve_generated_file(self.request, export.content, export.name)
        response["Heldout-Unmatched"] = len(export.unmatched)
        return response


class CompetitionGradeExportView(BaseGradeExportView, CompetitionAPIView):
    write_role = RequiredRole.STAFF

    def build_sheet(self) -> GradeSheet:
        return build_competition_sheet(self.viewer)


class CourseGradeExportView(BaseGradeExportView, CourseAPIView):
    write_role = RequiredRole.STAFF

    def build_sheet(self) -> GradeSheet:
        return build_course_sheet(self.viewer)
