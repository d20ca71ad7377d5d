"""Creating and reading submissions with an API token, which may be submit-only."""

from datetime import datetime

from django.core.files import File
from django.db.models import QuerySet

from competition.common.exceptions import NotFoundError
from competition.common.token_context import TokenContext
from competition.models import Submission
from competition.submissions.selectors import list_own_submissions, list_visible_submissions
from competition.submissions.services import create_submission


def create_token_submission(
    context: TokenContext, upload: File, *, received_at: datetime, idempotency_key: str, description: str = ""
) -> Submission:
    """Submit `upload` as the token's owner, so that a staff member's is a trial and creates no team."""
    return create_submission(
        context.owner,
        upload,
        received_at=received_at,
        description=description,
        idempotency_key=idempotency_key,
    )


def list_token_submissions(context: TokenContext, *, own: bool = False) -> QuerySet[Submission]:
    """Return the submissions that the owner may see, or only their own with `own` or a submit-only token."""
    if own or context.submit_only:
        return list_own_submissions(context.owner)
    return list_visible_submissions(context.owner)


def get_token_submission(context: TokenContext, submission_id: int) -> Submission:
    """Return the submission with `submission_id`. Raise `NotFoundError` unless the token may read it."""
    if submission := list_token_submissions(context).filter(pk=submission_id).first():
        return submission
    raise NotFoundError("submission")
