"""The API for submitting predictions and reading the results."""

from dataclasses import asdict
from typing import Any

from django.http.response import HttpResponseBase
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.api.serializers import UploadedFileSerializer
from competition.common.deleted_files import require_stored_path
from competition.common.downloads import serve_stored_file
from competition.common.http import get_received_at
from competition.common.permissions import RequiredRole
from competition.jobs.deferred_requests import run_in_worker
from competition.submissions.final_selection import set_final_selection
from competition.submissions.selectors import get_submission_result, list_submission_results, wait_for_result
from competition.submissions.serializers import (
    FileCheckSerializer,
    FinalSelectionSerializer,
    PredictionsSerializer,
    QuotaSerializer,
    SubmissionFilterSerializer,
    SubmissionSerializer,
    WaitQuerySerializer,
)
from competition.submissions.services import check_submission_file
from competition.submissions.token_access import (
    create_token_submission,
    get_token_submission,
    list_token_submissions,
)
from competition.teams.quotas import get_own_quota
from mlcore import InvalidSubmission

IDEMPOTENCY_KEY_HEADER = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="Any unique text. Repeating it with the same file returns the first submission.",
)


class _SubmissionView(CompetitionAPIView):
    read_role = write_role = RequiredRole.ANYONE
    submit_only_methods = ("GET", "POST")


class SubmissionListView(_SubmissionView):
    """A submit-only token sees only its owner's submissions."""

    replays_responses = False

    @extend_schema(
        summary="List your team's submissions, or for staff everyone's, newest first",
        parameters=[SubmissionFilterSerializer],
        responses=SubmissionSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        filters = self.validate_query(SubmissionFilterSerializer)
        submissions = list_token_submissions(self.token_context, own=filters.pop("own")).filter(**filters)
        page: Any = self.paginate_queryset(submissions)
        return self.get_paginated_response(list(map(vars, list_submission_results(self.viewer, page))))

    @extend_schema(
        summary="Submit predictions",
        parameters=[WaitQuerySerializer, IDEMPOTENCY_KEY_HEADER],
        request={"multipart/form-data": PredictionsSerializer},
        responses={201: SubmissionSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        timeout_seconds = self.validate_query(WaitQuerySerializer)["wait"]
        body = self.validate_body(PredictionsSerializer)
        submission = create_token_submission(
            self.token_context,
            body["file"],
            received_at=get_received_at(request),
            description=body["description"],
            idempotency_key=request.headers.get(IDEMPOTENCY_KEY_HEADER.name, ""),
        )
        return Response(vars(wait_for_result(self.viewer, submission, timeout_seconds)), status=201)


class SubmissionDetailView(_SubmissionView):
    """One submission and its result."""

    @extend_schema(
        summary="Get a submission", parameters=[WaitQuerySerializer], responses=SubmissionSerializer
    )
    def get(self, request: Request, slug: str, submission_id: int) -> Response:
        timeout_seconds = self.validate_query(WaitQuerySerializer)["wait"]
        submission = get_token_submission(self.token_context, submission_id)
        return Response(vars(wait_for_result(self.viewer, submission, timeout_seconds)))

    @extend_schema(
        summary="Select or deselect a final submission",
        request=FinalSelectionSerializer,
        responses=SubmissionSerializer,
    )
    def patch(self, request: Request, slug: str, submission_id: int) -> Response:
        is_selected = self.validate_body(FinalSelectionSerializer)["picked"]
        submission = set_final_selection(
            self.viewer, submission_id, is_selected, received_at=get_received_at(request)
        )
        return Response(vars(get_submission_result(self.viewer, submission)))


class SubmissionFileView(_SubmissionView):
    """The file as it was uploaded."""

    @extend_schema(summary="Download a submission's file", responses=describe_download_responses())
    def get(self, request: Request, slug: str, submission_id: int) -> HttpResponseBase:
        submission = get_token_submission(self.token_context, submission_id)
        return serve_stored_file(request, require_stored_path(submission.file), submission.file_name)


class FileCheckView(_SubmissionView):
    """A check is not scored, and does not count against your limits."""

    replays_responses = False

    @extend_schema(
        summary="Validate a file without submitting it",
        request={"multipart/form-data": UploadedFileSerializer},
        responses=FileCheckSerializer,
    )
    @run_in_worker("Checking the file")
    def post(self, request: Request, slug: str) -> Response:
        try:
            notes = check_submission_file(self.viewer, self.validate_body(UploadedFileSerializer)["file"])
        except InvalidSubmission as error:
            return Response({"valid": False, "problems": list(map(asdict, error.problems)), "notes": []})
        return Response({"valid": True, "problems": [], "notes": notes})


class QuotaView(_SubmissionView):
    """The limits apply to your whole team."""

    serializer_class = QuotaSerializer

    @extend_schema(summary="Get the number of submissions left, and when it resets")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(get_own_quota(self.viewer, timezone.now()))
