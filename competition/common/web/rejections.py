"""Reporting the error with which the web server has rejected a request before reading its body."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

from competition.common.exceptions import ServiceError
from competition.common.http import REJECTION_KEY
from competition.common.route_access import NotAuthenticatedError
from competition.common.web.middleware import RequestHandler, ServiceErrorMiddleware


class RejectionMiddleware:
    """Responds as the route would if its view had raised the error. It must precede the CSRF check."""

    def __init__(self, get_response: RequestHandler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Callable[..., object], *_: Any) -> HttpResponse | None:
        if (error := request.META.get(REJECTION_KEY)) is None:
            return None
        if not isinstance(error, ServiceError):
            raise error
        if view_class := getattr(view, "cls", None):
            response = view_class().get_exception_handler()(error, {})
            headers = {"WWW-Authenticate": "Bearer"} if response.status_code == 401 else {}
            return JsonResponse(response.data, status=response.status_code, headers=headers)
        if isinstance(error, NotAuthenticatedError):
            # Later middleware redirects to the sign-in page, with a notice that the form was not sent.
            return None
        return ServiceErrorMiddleware(self.get_response).process_exception(request, error)
