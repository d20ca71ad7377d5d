"""The base view for Kaggle's API: each method is a JSON POST, and an error is a `code` and a `message`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet
from rest_framework.response import Response

from competition.accounts.authentication import BearerTokenAuthentication
from competition.common.api.base import BaseAPIView
from competition.common.api.exception_handler import handle_api_exception
from competition.common.exceptions import NotFoundError
from competition.common.permissions import get_competition_viewer
from competition.common.token_context import TokenContext
from competition.kaggle.authentication import KaggleKeyAuthentication
from competition.kaggle.serializers import MAX_PAGE_SIZE, CompetitionNameSerializer, PaginationSerializer
from competition.models import Submission
from competition.submissions.token_access import get_token_submission

# Other error statuses become 400, for which the client prints only the message. For 403, for example, it
# would add advice about kaggle.com.
PRESERVED_STATUS_CODES = (401, 404, 429, 503)
# Keeps the offset within the range of a database integer.
MAX_PAGE_INDEX = 10**9


class KaggleAPIView(BaseAPIView):
    """A method of Kaggle's API. It is omitted from the OpenAPI schema."""

    schema = None
    replays_responses = False
    authentication_classes = [BearerTokenAuthentication, KaggleKeyAuthentication]
    submit_only_methods = ("POST",)

    def get_exception_handler(self) -> Callable[..., Response | None]:
        return handle_kaggle_exception

    def get_token_context(self) -> TokenContext:
        """Return the token's context in the competition that the request body names."""
        return self._build_token_context(self.validate_body(CompetitionNameSerializer)["competitionName"])

    def get_submission_with_context(self, submission_id: int) -> tuple[Submission, TokenContext]:
        """Return a submission and the token's context in its competition, which the request does not name."""
        slug = Submission.objects.filter(pk=submission_id).values_list("competition__slug", flat=True).first()
        try:
            context = self._build_token_context(slug or "")
        except NotFoundError:
            raise NotFoundError("submission") from None
        return get_token_submission(context, submission_id), context

    def paginate_items(self, items: Sequence[Any] | QuerySet[Any]) -> tuple[list[Any], dict[str, str]]:
        """Return the requested page of `items`, and the response field for the next page if there is one."""
        body = self.validate_body(PaginationSerializer)
        size = min(body["pageSize"] or MAX_PAGE_SIZE, MAX_PAGE_SIZE)
        offset = int(body["pageToken"] or min(max(body["page"] - 1, 0), MAX_PAGE_INDEX) * size)
        fetched = list(items[offset : offset + size + 1])
        return fetched[:size], {"nextPageToken": str(offset + size)} if len(fetched) > size else {}

    def _build_token_context(self, slug: str) -> TokenContext:
        return TokenContext(get_competition_viewer(self.token.user, slug), self.token.submit_only)


def handle_kaggle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Return the REST API's response to `error`, in the format and with a status that the client shows."""
    if response := handle_api_exception(error, context):
        if response.status_code not in PRESERVED_STATUS_CODES:
            response.status_code = 400
        response.data = {"code": response.status_code, "message": response.data["detail"]}
    return response


def format_kaggle_date(timestamp: datetime) -> str:
    """Format `timestamp` as ISO 8601 in UTC, in whole seconds."""
    return f"{timestamp.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def format_kaggle_score(score: float | None) -> str:
    """Format `score` as a string, which is empty for None."""
    return "" if score is None else str(score)
