"""Kaggle's methods that read submissions and submission limits."""

from typing import Any

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from competition.kaggle.api.base import KaggleAPIView, format_kaggle_date, format_kaggle_score
from competition.kaggle.serializers import SubmissionRefSerializer
from competition.models import EvaluationStatus
from competition.submissions.selectors import SubmissionResult, list_submission_results, wait_for_result
from competition.submissions.token_access import list_token_submissions
from competition.teams.quotas import get_own_quota

# The client polls immediately and then sleeps for five seconds. A short wait usually avoids that sleep.
POLL_TIMEOUT_SECONDS = 3


class ListSubmissions(KaggleAPIView):
    """Lists the submissions of the caller's team, or a staff member's trial submissions."""

    def post(self, request: Request) -> Response:
        context = self.get_token_context()
        page, next_page = self.paginate_items(list_token_submissions(context, own=True))
        results = list_submission_results(context.viewer, page)
        return Response({"submissions": list(map(_serialize_result, results)), **next_page})


class GetSubmission(KaggleAPIView):
    """Returns one submission, after a short wait for its result."""

    def post(self, request: Request) -> Response:
        submission_id = self.validate_body(SubmissionRefSerializer)["ref"]
        submission, context = self.get_submission_with_context(submission_id)
        return Response(_serialize_result(wait_for_result(context.viewer, submission, POLL_TIMEOUT_SECONDS)))


class GetSubmissionLimits(KaggleAPIView):
    """Returns the caller's quota."""

    def post(self, request: Request) -> Response:
        quota = get_own_quota(self.get_token_context().viewer, timezone.now())
        return Response(
            {
                "numToday": quota.used_today,
                "numTotal": quota.used_total,
                "numAllowedNow": quota.remaining,
                "limitedByTotal": quota.total_left == quota.regular_left,
            }
        )


def _serialize_result(result: SubmissionResult) -> dict[str, Any]:
    return {
        "ref": result.id,
        "fileName": result.file_name,
        "totalBytes": result.size,
        "date": format_kaggle_date(result.received_at),
        "description": result.description,
        "submittedBy": result.uploader or "",
        "teamName": result.team or "",
        "status": _get_kaggle_status(result),
        "publicScore": format_kaggle_score(result.public_score),
        "privateScore": format_kaggle_score(result.private_score),
        "errorDescription": " ".join(problem["message"] for problem in result.problems),
    }


def _get_kaggle_status(result: SubmissionResult) -> str:
    if result.is_pending:
        return "PENDING"
    return "COMPLETE" if result.status == EvaluationStatus.SCORED else "ERROR"
