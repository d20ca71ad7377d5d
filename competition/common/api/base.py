"""The base classes of API views. A view validates the request, calls a service, and serializes the result."""

import functools
from typing import Any, cast

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from competition.common.api.writes import WRITE_METHODS, compute_etag, handle_write, is_versioned
from competition.common.permissions import RequiredRole, get_competition_viewer, get_course_viewer
from competition.common.token_context import TokenContext
from competition.models import ApiToken, User


class BaseAPIView(GenericAPIView):
    """A view with token authentication, idempotent writes and ETags."""

    schema_tag: str | None = None
    """The OpenAPI tag, if it differs from the package's name. Tags are public: generated clients use them."""
    submit_only_methods: tuple[str, ...] = ()
    """The methods that a submit-only token may call, such as ("GET",)."""
    replays_responses = True
    """False if the view writes nothing, or detects repeated requests by itself."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # DRF looks the handler up after the permission checks, which a repeated request must pass too.
        method = str(request.method).lower()
        if self.replays_responses and request.method in WRITE_METHODS and hasattr(self, method):
            setattr(self, method, functools.partial(handle_write, self, getattr(self, method)))
        return super().dispatch(request, *args, **kwargs)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        if request.method == "GET" and response.status_code == 200 and is_versioned(self):
            response["ETag"] = compute_etag(response)
        return super().finalize_response(request, response, *args, **kwargs)

    @property
    def user(self) -> User:
        """The authenticated user."""
        return cast(User, self.request.user)

    @property
    def token(self) -> ApiToken:
        """The token that authenticated the request."""
        return cast(ApiToken, self.request.auth)

    def validate_body(
        self, serializer_class: type[BaseSerializer], *, partial: bool = False
    ) -> dict[str, Any]:
        """Return the request's body as `serializer_class` validates it, or raise DRF's `ValidationError`."""
        return _get_validated_data(serializer_class(data=self.request.data, partial=partial))

    def validate_query(self, serializer_class: type[BaseSerializer]) -> dict[str, Any]:
        """Return the query parameters as `serializer_class` validates them, or raise `ValidationError`."""
        return _get_validated_data(serializer_class(data=self.request.query_params.dict()))

    def respond_with_object(self, instance: object, status: int = 200) -> Response:
        """Return a response with `instance`, serialized by the view's `serializer_class`."""
        return Response(self.get_serializer(instance).data, status=status)

    def respond_with_page(self, items: Any) -> Response:
        """Return a response with the requested page of `items`, serialized by `serializer_class`."""
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(items), many=True).data)


class _RoleAPIView(BaseAPIView):
    """A view that requires `read_role` for safe methods and `write_role` for all others.

    The defaults exclude students, so a view must grant them access explicitly.
    """

    read_role = RequiredRole.STAFF
    write_role = RequiredRole.INSTRUCTOR

    @property
    def required_role(self) -> RequiredRole:
        return self.read_role if self.request.method in SAFE_METHODS else self.write_role


class CourseAPIView(_RoleAPIView):
    """A view under `courses/<course>/`. It sets `viewer` before the handler runs."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.viewer = get_course_viewer(self.user, kwargs["course"])
        self.viewer.require_role(self.required_role)


class CompetitionAPIView(_RoleAPIView):
    """A view under `competitions/<slug>/`. It sets `token_context` and `viewer` before the handler runs."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.token_context = TokenContext(
            get_competition_viewer(self.user, kwargs["slug"]), self.token.submit_only
        )
        self.viewer = self.token_context.viewer
        self.viewer.require_role(self.required_role)


def _get_validated_data(serializer: BaseSerializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
