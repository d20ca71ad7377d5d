"""Redirect a form that was posted without a session, or with an outdated CSRF token, back to its page."""

from collections.abc import Callable
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

# The session key of the notice that is shown on the sign-in page, and again after it.
UNSENT_NOTICE_KEY = "unsent_form_notice"


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    """Sets the redirect after sign-in to a full page, never to a form's action or an htmx fragment."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., object]) -> HttpResponse:  # type: ignore[override]
        return _redirect_to_sign_in(request)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        """Redirect a GET of a POST-only page route, which can follow a sign-in if there was no `Referer`."""
        match = request.resolver_match
        if (
            response.status_code == 405
            and request.method == "GET"
            and match
            and _is_sign_in_required(request)
        ):
            return redirect(_get_parent_path(match.kwargs))
        return response


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Serve as `CSRF_FAILURE_VIEW`. A POST that did not come from a page of this site gets a plain 403."""
    if (page_path := _get_origin_path(request)) is None:
        return render(request, "403_csrf.html", status=403)
    if _is_sign_in_required(request) and not request.user.is_authenticated:
        return _redirect_to_sign_in(request)
    messages.error(request, _describe_unsent_form(request, "That page had expired"))
    return _redirect_window(request, page_path)


def show_unsent_notice(request: HttpRequest) -> None:
    """Move the notice that `_redirect_to_sign_in` stored in the session into a message."""
    if notice := request.session.pop(UNSENT_NOTICE_KEY, None):
        messages.error(request, notice)


def _redirect_to_sign_in(request: HttpRequest) -> HttpResponse:
    is_write = request.method not in ("GET", "HEAD", "OPTIONS")
    if is_write:
        request.session[UNSENT_NOTICE_KEY] = _describe_unsent_form(request, "Your session had ended")
    origin_path = _get_origin_path(request) if is_write or _is_htmx_request(request) else None
    return _redirect_window(request, redirect_to_login(origin_path or request.get_full_path()).url)


def _describe_unsent_form(request: HttpRequest, cause: str) -> str:
    if request.content_type == "multipart/form-data":
        return f"{cause}, so the file was not sent and nothing was saved. Choose the file again."
    return f"{cause}, so the form was not sent and nothing was saved. Try again."


def _redirect_window(request: HttpRequest, url: str) -> HttpResponse:
    """Redirect the whole window. htmx would follow an ordinary redirect and swap the result into the page."""
    return HttpResponseClientRedirect(url) if _is_htmx_request(request) else redirect(url)


def _get_origin_path(request: HttpRequest) -> str | None:
    """Return the path and query of the page that made `request`, or None unless it is on this site."""
    url = request.headers.get("HX-Current-URL") or request.headers.get("Referer")
    if not url or not url_has_allowed_host_and_scheme(url, request.get_host()):
        return None
    parts = urlsplit(url)
    # With two leading slashes the path would name another host.
    return urlunsplit(("", "", "/" + parts.path.lstrip("/\\"), parts.query, ""))


def _get_parent_path(route_parameters: dict[str, str]) -> str:
    """Return the path of the competition or course in `route_parameters`, or else of the home page."""
    for parameter, route_name in (("slug", "competition"), ("course", "course")):
        if parameter in route_parameters:
            return reverse(route_name, args=[route_parameters[parameter]])
    return reverse("home")


def _is_sign_in_required(request: HttpRequest) -> bool:
    """Return whether the resolved view needs a session. API views do not: they authenticate by token."""
    return getattr(request.resolver_match and request.resolver_match.func, "login_required", True)


def _is_htmx_request(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
