"""Checking access to a route from a request's headers alone, before any middleware has read its body."""

from copy import copy
from importlib import import_module
from typing import NamedTuple

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.urls import ResolverMatch, resolve
from rest_framework.exceptions import APIException

from competition.common.exceptions import ServiceError
from competition.common.permissions import CourseViewer
from competition.models import User


class NotAuthenticatedError(ServiceError):
    """The route requires a session or a token, and the request has no valid one."""

    status = 401


class Caller(NamedTuple):
    """Who sent a request."""

    user: User | None
    """None for an anonymous request to a public route."""
    viewer: CourseViewer | None
    """None for a route outside any course."""


def authorize_request(request: HttpRequest) -> Caller:
    """Authenticate `request`, and apply the role that its route requires. `request` is not changed.

    Raise `ServiceError` if access is refused, and `Resolver404` if no route matches. The view repeats these
    checks.
    """
    match = resolve(request.path_info)
    if hasattr(match.func, "cls"):
        return _authorize_api_request(copy(request), match)
    return _authorize_page_request(copy(request), match)


def _authorize_api_request(request: HttpRequest, match: ResolverMatch) -> Caller:
    view = match.func.cls(**match.func.initkwargs)  # type: ignore[attr-defined]
    view.setup(request, **match.kwargs)
    view.request, view.headers = view.initialize_request(request), {}
    try:
        view.initial(view.request, **match.kwargs)
    except APIException as error:
        raise NotAuthenticatedError(str(error.get_codes()), str(error.detail)) from None
    user = view.request.user
    return Caller(user if isinstance(user, User) else None, getattr(view, "viewer", None))


def _authorize_page_request(request: HttpRequest, match: ResolverMatch) -> Caller:
    session_key = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    if isinstance(user := auth.get_user(request), User):
        get_viewer = getattr(match.func, "get_authorized_viewer", None)
        return Caller(user, get_viewer and get_viewer(user, match.kwargs))
    if getattr(match.func, "login_required", True):
        raise NotAuthenticatedError("not_authenticated", "Your session has ended. Sign in again.")
    return Caller(None, None)
