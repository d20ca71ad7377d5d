"""Responses to requests that fail because the database or the disk is unavailable."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from competition.common.exceptions import ServiceError
from competition.common.storage import DiskFullError, is_disk_full_error

RETRY_AFTER_SECONDS = 5


class DatabaseUnavailableError(ServiceError):
    """The database cannot be reached."""

    status = 503

    def __init__(self) -> None:
        super().__init__(
            "database_unavailable", "The server cannot use its database. Try again in a few seconds."
        )


def handle_server_error(request: HttpRequest) -> HttpResponse:
    """Respond with 503 or 507 during an outage, and otherwise with Django's 500 page.

    The page is rendered without `request`, whose context processors would query the database.
    """
    error = _convert_to_service_error(sys.exception())
    if error is None:
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"code": error.code, "detail": error.detail})
    else:
        response = HttpResponse(render_to_string("error.html", {"error": error}))
    response.status_code, response["Retry-After"] = error.status, RETRY_AFTER_SECONDS
    return response


def _convert_to_service_error(error: BaseException | None) -> ServiceError | None:
    if is_disk_full_error(error):
        return DiskFullError()
    if isinstance(error, OperationalError | InterfaceError):
        return DatabaseUnavailableError()
    return None
