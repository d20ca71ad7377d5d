"""Pages for one-time sign-in links and students' password reset links."""

from allauth.account.utils import perform_login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from competition.accounts.links import create_student_reset_path, get_user_by_sign_in_link
from competition.common.http import get_site_url
from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.pages import render_page, require_course_access
from competition.courses.selectors import get_enrolment


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def show_student_reset_link(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Create a password reset link for a student, and show it."""
    link = get_site_url(request) + create_student_reset_path(viewer, enrolment_id)
    account = get_enrolment(viewer, enrolment_id).user
    return render_page(request, viewer, "competition/accounts/reset_link.html", account=account, link=link)


@login_not_required
def open_sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    """Sign in on POST only, so that a link preview in a chat application does not consume the token."""
    user = get_user_by_sign_in_link(user_id, token)
    if request.method == "POST":
        return perform_login(request, user)
    return render(request, "competition/accounts/sign_in_link.html", {"account": user})
