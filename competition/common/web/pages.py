"""The decorators and shortcuts of page views. A view binds a form, calls a service and renders."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import patch_cache_control

from competition.common.exceptions import ConflictError
from competition.common.permissions import (
    CompetitionViewer,
    CourseViewer,
    RequiredRole,
    get_competition_viewer,
    get_course_viewer,
)
from competition.models import User

PageView = Callable[..., HttpResponseBase]

# Its value is the id of the competition that a staff member is viewing as a student.
STUDENT_VIEW_SESSION_KEY = "student_view"


def require_course_access(required_role: RequiredRole) -> Callable[[PageView], PageView]:
    """Return a decorator that checks `required_role` and passes a `CourseViewer` for the URL's `course`."""
    return _build_access_decorator(required_role, "course", get_course_viewer)


def require_competition_access(required_role: RequiredRole) -> Callable[[PageView], PageView]:
    """Return a decorator that checks `required_role` and passes a `CompetitionViewer` for the URL's `slug`.

    With `RequiredRole.ANYONE`, a staff member in the student view gets a student's permissions.
    """
    return _build_access_decorator(required_role, "slug", get_competition_viewer)


def _build_access_decorator(
    required_role: RequiredRole, url_parameter: str, get_viewer: Callable[[User, str], CourseViewer]
) -> Callable[[PageView], PageView]:
    def get_authorized_viewer(user: User, url_arguments: Mapping[str, Any]) -> CourseViewer:
        viewer = get_viewer(user, url_arguments[url_parameter])
        viewer.require_role(required_role)
        return viewer

    def decorate_view(view: PageView) -> PageView:
        @wraps(view)
        def call_view(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            viewer = get_authorized_viewer(get_request_user(request), kwargs)
            del kwargs[url_parameter]
            if required_role is RequiredRole.ANYONE and isinstance(viewer, CompetitionViewer):
                viewer = _apply_student_view(request, viewer)
            # Pages and forms use the course's time zone, not the browser's.
            with timezone.override(viewer.course.zone):
                response = view(request, viewer, **kwargs)
            patch_cache_control(response, private=True, no_cache=True)
            return response

        call_view.get_authorized_viewer = get_authorized_viewer  # type: ignore[attr-defined]
        return call_view

    return decorate_view


def _apply_student_view(request: HttpRequest, viewer: CompetitionViewer) -> CompetitionViewer:
    if not viewer.is_staff or request.session.get(STUDENT_VIEW_SESSION_KEY) != viewer.competition.pk:
        return viewer
    if request.method == "POST":
        raise ConflictError("preview", "The student view is read-only. Go back to the staff view first.")
    return viewer.as_student()


def render_page(request: HttpRequest, viewer: CourseViewer, template: str, **context: Any) -> HttpResponse:
    """Render `template` with `context`, plus `viewer`, `course` and `competition` (None on a course page)."""
    competition = viewer.competition if isinstance(viewer, CompetitionViewer) else None
    return render(
        request, template, {"viewer": viewer, "course": viewer.course, "competition": competition, **context}
    )


def get_request_user(request: HttpRequest) -> User:
    """Return the signed-in user. The middleware has already redirected anonymous requests."""
    return cast(User, request.user)
