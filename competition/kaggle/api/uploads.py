"""Submitting with Kaggle's client, which requests a URL, uploads the file to it, and then confirms.

The upload creates the submission. No file is kept for later confirmation, so none can be withheld until after
a deadline, bypass the quota or remain on disk. The confirmation adds the description and reports the result.
"""

from tempfile import SpooledTemporaryFile
from uuid import uuid4

from django.conf import settings
from django.core.cache import cache
from django.core.files import File
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.exceptions import ServiceError
from competition.common.http import get_received_at, get_site_url
from competition.common.token_context import TokenContext
from competition.kaggle.api.base import KaggleAPIView
from competition.kaggle.serializers import UploadConfirmationSerializer, UploadStartSerializer
from competition.kaggle.signed_urls import SIGNED_URL_LIFETIME, sign_transfer, verify_transfer
from competition.models import Competition, SubmissionTiming
from competition.submissions.selectors import SubmissionResult, wait_for_result
from competition.submissions.services import precheck_submission, set_missing_description
from competition.submissions.token_access import create_token_submission

# The host that the unmodified client requests while it uses this server as its HTTP proxy.
PROXIED_HOST = "localhost"
# Without --wait the client does not poll, so a short wait avoids reporting an invalid file as a success.
CONFIRMATION_TIMEOUT_SECONDS = 1
MESSAGES_BY_TIMING = {
    SubmissionTiming.ON_TIME: "Successfully submitted to {}.",
    SubmissionTiming.LATE: "Submitted late to {}: it can earn points, but not a rank.",
    SubmissionTiming.PRACTICE: "Submitted to {} for practice: it affects no rank or grade.",
}


class StartSubmissionUpload(KaggleAPIView):
    """Returns a signed upload URL, unless the submission can be rejected before the file is sent."""

    def post(self, request: Request) -> Response:
        owner, body = self.get_token_context().owner, self.validate_body(UploadStartSerializer)
        precheck_submission(owner, body["contentLength"], get_received_at(request))
        details = {"name": body["fileName"], "size": body["contentLength"], "key": f"kaggle-{uuid4().hex}"}
        signed_token = sign_transfer("upload", self.token, owner.competition.slug, **details)
        site_url = f"http://{PROXIED_HOST}" if request.get_host() == PROXIED_HOST else get_site_url(request)
        return Response(
            {"token": signed_token, "createUrl": site_url + reverse("kaggle:upload", args=[signed_token])}
        )


class SignedUploadView(KaggleAPIView):
    """Receives the file at a signed URL, and creates the submission."""

    authentication_classes = []
    permission_classes = ()

    def put(self, request: Request, signed_token: str) -> Response:
        context, details = verify_transfer("upload", signed_token)
        with SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE) as content:
            while content.tell() <= details["size"] and (chunk := request.read(File.DEFAULT_CHUNK_SIZE)):
                content.write(chunk)
            try:
                if content.tell() != details["size"]:
                    raise ServiceError(
                        "wrong_size", "The file changed while it was being sent. Submit it again."
                    )
                # The URL fixes the idempotency key, so repeating this request creates no second submission.
                create_token_submission(
                    context,
                    File(content, details["name"]),
                    received_at=get_received_at(request),
                    idempotency_key=details["key"],
                )
            except ServiceError as error:
                # The client does not show errors from this request, so `CreateSubmission` reports it.
                timeout_seconds = SIGNED_URL_LIFETIME.total_seconds()
                cache.set(_build_error_cache_key(context), (details["key"], error.detail), timeout_seconds)
        return Response({})


class CreateSubmission(KaggleAPIView):
    """Confirms an upload: adds its description, and reports its result or why it was rejected."""

    def post(self, request: Request) -> Response:
        context, body = self.get_token_context(), self.validate_body(UploadConfirmationSerializer)
        _, details = verify_transfer("upload", body["blobFileTokens"])
        submission = set_missing_description(context.owner, details["key"], body["submissionDescription"])
        if submission is None:
            raise ServiceError("not_submitted", _get_upload_error(context, details["key"]))
        result = wait_for_result(context.viewer, submission, CONFIRMATION_TIMEOUT_SECONDS)
        message = _describe_result(result, context.viewer.competition)
        return Response({"ref": result.id, "message": f"{message}\n"})


def _describe_result(result: SubmissionResult, competition: Competition) -> str:
    if problems := " ".join(problem["message"] for problem in result.problems):
        return f"The file cannot be scored, and does not count against your limits. {problems}"
    return MESSAGES_BY_TIMING[SubmissionTiming(result.timing)].format(competition)


def _get_upload_error(context: TokenContext, idempotency_key: str) -> str:
    """Return the cached reason why the upload with `idempotency_key` was rejected, or a general one."""
    rejected_key, detail = cache.get(_build_error_cache_key(context), (None, ""))
    return detail if rejected_key == idempotency_key else "The file was not accepted. Submit it again."


def _build_error_cache_key(context: TokenContext) -> str:
    """Return one key for each user and competition, which bounds the number of cached errors."""
    return f"kaggle-upload-error:{context.owner.competition.pk}:{context.owner.user.pk}"
