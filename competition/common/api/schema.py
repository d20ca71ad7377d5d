"""The parts of the OpenAPI document that all operations share."""

import inspect
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema_serializer
from rest_framework import serializers

from competition.common.api.serializers import ProblemSerializer
from competition.common.api.writes import WRITE_METHODS, is_versioned

IDEMPOTENCY_KEY_HEADER = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="A request that is repeated with the same key runs once, and gets the first response.",
)
IF_MATCH_HEADER = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description="The `ETag` of a GET. If the resource has changed since, the response is 412.",
)


@extend_schema_serializer(component_name="Refusal")
class ErrorSerializer(serializers.Serializer):
    """The body of every error response."""

    code = serializers.CharField(help_text="A stable identifier of the error.")
    detail = serializers.CharField(help_text="What went wrong, and what to do.")
    problems = ProblemSerializer(many=True, required=False, help_text="Every problem of an invalid file.")
    resets_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text="With status 429: when the limit resets."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        messages = serializers.ListField(child=serializers.CharField())
        messages_by_field = serializers.DictField(
            child=messages, required=False, help_text="With `invalid_request`: the messages by field."
        )
        return {**super().get_fields(), "fields": messages_by_field}


class OperationSchema(AutoSchema):
    """Adds the error responses, the write headers and the tag to each operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {
                "application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}
            }
            operation["responses"].setdefault(
                "4XX", {"description": "The request was rejected.", "content": content}
            )
            operation["responses"].setdefault(
                "5XX", {"description": "The server is unavailable.", "content": content}
            )
            if self.method in getattr(self.view, "submit_only_methods", ()):
                note = "A submit-only token may call this."
                operation["description"] = f"{operation.get('description', '')}\n\n{note}".strip()
        return operation

    def get_description(self) -> str:  # type: ignore[override]
        """Return the docstring of the handler or of the view's own class, never that of a base class."""
        handler = getattr(self.view, self.method.lower())
        return inspect.cleandoc(handler.__doc__ or type(self.view).__doc__ or "")

    def get_override_parameters(self) -> list[Any]:
        parameters = []
        if self.method in WRITE_METHODS and getattr(self.view, "replays_responses", False):
            parameters.append(IDEMPOTENCY_KEY_HEADER)
            if is_versioned(self.view):
                parameters.append(IF_MATCH_HEADER)
        return [*parameters, *super().get_override_parameters()]

    def get_tags(self) -> list[str]:
        """Return the view's `schema_tag`, or else its domain package (in `competition`) or its app."""
        app, domain, *_ = type(self.view).__module__.split(".")
        return [getattr(self.view, "schema_tag", None) or (domain if app == "competition" else app)]


def describe_download_responses() -> dict[Any, Any]:
    """Return the `responses` argument of `extend_schema` for a route that serves a file."""
    return {
        (200, "*/*"): OpenApiResponse(OpenApiTypes.BINARY, "The file."),
        (206, "*/*"): OpenApiResponse(OpenApiTypes.BINARY, "The part that `Range` requests."),
        304: OpenApiResponse(description="`If-None-Match` matches the file's current `ETag`."),
    }
