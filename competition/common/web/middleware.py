"""Middleware that deduplicates form posts and shows service errors."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.utils.urls import remove_query_param

from competition.common.exceptions import (
    ConcurrentChangeError,
    ConfirmationRequiredError,
    NotFoundError,
    RoleRequiredError,
    ServiceError,
)
from competition.common.http import JOB_PARAMETER, get_received_at
from competition.common.idempotency import (
    WriteIdentity,
    compute_content_digest,
    delete_other_write_requests,
    run_write_once,
)

RequestHandler = Callable[[HttpRequest], HttpResponseBase]

DOUBLE_CLICK_PERIOD = timedelta(seconds=5)


def replay_repeated_posts(get_response: RequestHandler) -> RequestHandler:
    """Return middleware that gives a form posted twice the first response, with its cookies and messages.

    Django masks the CSRF token differently for each page, so identical posts come from the same page load.
    """

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        csrf_secret = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
        if request.method != "POST" or not csrf_secret or request.path.startswith("/api/"):
            return get_response(request)
        form_token = request.POST.get("csrfmiddlewaretoken")
        # A form with an idempotency key is deduplicated by its service, which needs no extra queries.
        if not form_token or "idempotency_key" in request.POST:
            return get_response(request)
        content = [list(request.POST.lists()), list(request.FILES.lists())]
        write = WriteIdentity(
            credentials=f"{csrf_secret} {request.COOKIES.get(settings.SESSION_COOKIE_NAME)}",
            target=request.get_full_path(),
            content_digest=compute_content_digest(content),
            received_at=get_received_at(request),
            # A script may send the cookie's own value, which is the same for every page.
            replay_period=timedelta(0) if form_token == csrf_secret else DOUBLE_CLICK_PERIOD,
        )

        def is_replayable(response: HttpResponse) -> bool:
            """Return False for a failed sign-in, each of which must count towards the rate limit."""
            return "Location" in response or request.user.is_authenticated

        delete_other_write_requests(write)
        return run_write_once(write, lambda: get_response(request), is_replayable)

    return handle_request


class ServiceErrorMiddleware(MiddlewareMixin):
    """Shows a `ServiceError`: as a message on the previous page after a POST, otherwise as an error page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, ValidationError):
            error = ServiceError("invalid_request", " ".join(error.messages))
        if isinstance(error, ConcurrentChangeError.CAUSES):
            error = ConcurrentChangeError(error)
        if not isinstance(error, ServiceError):
            return None
        # The page at a job's URL is a stored response, which would show no new message.
        referrer = remove_query_param(request.headers.get("Referer", ""), JOB_PARAMETER)
        can_go_back = request.method == "POST" and url_has_allowed_host_and_scheme(
            referrer, request.get_host()
        )
        if isinstance(error, ConfirmationRequiredError):
            context = {"error": error, "fields": list(request.POST.lists())}
            return render(request, "confirmation.html", context | {"back_url": can_go_back and referrer})
        if referrer and can_go_back and not isinstance(error, NotFoundError | RoleRequiredError):
            messages.error(request, error.detail)
            return redirect(referrer)
        return render(request, "error.html", {"error": error}, status=error.status)
