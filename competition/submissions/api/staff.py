"""The API with which staff moderate submissions and settle missing scores."""

from collections.abc import Callable

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.serializers import StaffReasonSerializer
from competition.common.permissions import CompetitionViewer
from competition.models import Submission
from competition.submissions.moderation import (
    delete_submission_file,
    restore_submission,
    retry_submission,
    void_submission,
)
from competition.submissions.selectors import get_submission_result
from competition.submissions.serializers import (
    SettlementSerializer,
    SubmissionSerializer,
    UnscoredSubmissionSerializer,
)
from competition.submissions.settlements import list_unsettled_evaluations, settle_submissions


class BaseModerationView(CompetitionAPIView):
    """Applies the service `moderate` to one submission."""

    schema_tag = "control"
    moderate: Callable[[CompetitionViewer, int, str], Submission]

    @extend_schema(request=StaffReasonSerializer, responses=SubmissionSerializer)
    def post(self, request: Request, slug: str, submission_id: int) -> Response:
        reason = self.validate_body(StaffReasonSerializer)["reason"]
        submission = self.moderate(self.viewer, submission_id, reason)
        return Response(vars(get_submission_result(self.viewer, submission)))


@extend_schema_view(post=extend_schema(summary="Void a submission"))
class VoidSubmissionView(BaseModerationView):
    """A voided submission earns no rank or points, and still counts against the team's limits."""

    moderate = staticmethod(void_submission)


@extend_schema_view(post=extend_schema(summary="Restore a voided submission"))
class RestoreSubmissionView(BaseModerationView):
    """The submission counts for ranks and grades again."""

    moderate = staticmethod(restore_submission)


@extend_schema_view(post=extend_schema(summary="Score a failed submission again"))
class RetrySubmissionView(BaseModerationView):
    """The submission keeps its time of receipt."""

    moderate = staticmethod(retry_submission)


@extend_schema_view(post=extend_schema(summary="Delete a submission's file"))
class DeleteSubmissionFileView(BaseModerationView):
    """The submission and its result stay. One that can earn a rank or points must be voided first."""

    moderate = staticmethod(delete_submission_file)


class UnscoredSubmissionListView(CompetitionAPIView):
    """Submissions that the server failed to score, or that are invalid under a corrected answer key."""

    schema_tag = "control"
    serializer_class = UnscoredSubmissionSerializer

    @extend_schema(
        summary="List the submissions whose missing score blocks the grades",
        responses=UnscoredSubmissionSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list(list_unsettled_evaluations(self.viewer)))

    @extend_schema(
        summary="Retry submissions, or waive their missing scores",
        request=SettlementSerializer,
        responses={204: None},
    )
    def post(self, request: Request, slug: str) -> Response:
        settle_submissions(self.viewer, **self.validate_body(SettlementSerializer))
        return Response(status=204)
