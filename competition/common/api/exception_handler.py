"""The API's error responses, which all have a stable `code` and a `detail` that says what to do."""

import math
from dataclasses import asdict
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.exceptions import ValidationError as ModelValidationError
from django.utils import timezone
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from competition.common.exceptions import (
    ConcurrentChangeError,
    InvalidFileError,
    RateLimitError,
    ServiceError,
)


def handle_api_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Return the response for `error`, or None if it is unexpected and must cause a server error."""
    if isinstance(error, SuspiciousOperation):
        error = ServiceError("bad_request", "The request is malformed, too large, or has too many fields.")
    if isinstance(error, ConcurrentChangeError.CAUSES):
        error = ConcurrentChangeError(error)
    if isinstance(error, ServiceError):
        body, headers = describe_service_error(error)
        return Response(body, status=error.status, headers=headers)
    if isinstance(error, ValidationError | ModelValidationError):
        fields = {name: _flatten_messages(messages) for name, messages in as_serializer_error(error).items()}
        detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in fields.items())
        return Response({"code": "invalid_request", "detail": detail, "fields": fields}, status=400)
    if response := exception_handler(error, context):
        detail = response.data["detail"]
        response.data = {"code": detail.code, "detail": str(detail)}
    return response


def describe_service_error(error: ServiceError) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the body and the headers of the response to `error`."""
    body: dict[str, Any] = {"code": error.code, "detail": error.detail}
    headers = {}
    if isinstance(error, InvalidFileError):
        body["problems"] = [asdict(problem) for problem in error.problems]
    if isinstance(error, RateLimitError):
        body["resets_at"] = error.resets_at
        if error.resets_at:
            headers["Retry-After"] = str(
                max(1, math.ceil((error.resets_at - timezone.now()).total_seconds()))
            )
    return body, headers


def _flatten_messages(messages: Any) -> list[str]:
    """Return all strings in the nested lists and dictionaries `messages`."""
    if isinstance(messages, str):
        return [str(messages)]
    children = messages.values() if isinstance(messages, dict) else messages
    return [message for child in children for message in _flatten_messages(child)]
