"""Pages that export, email and accept invitations."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from competition.accounts.views.signup import LinkSignupView
from competition.common.downloads import serve_generated_file
from competition.common.http import get_site_url
from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.pages import get_request_user, require_course_access
from competition.courses.enrolments import accept_invitation
from competition.courses.selectors import InvalidInvitationError, get_enrolment_by_invitation
from competition.invitations.selectors import export_invitations_csv
from competition.invitations.services import send_invitations
from competition.models import User


@require_course_access(RequiredRole.STAFF)
def download_invitations(request: HttpRequest, viewer: CourseViewer) -> HttpResponseBase:
    """Serve the unused invitations as a CSV file."""
    content = export_invitations_csv(viewer, get_site_url(request))
    return serve_generated_file(request, content, f"{viewer.course.slug}-invitations.csv")


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def email_invitations(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Email the unused invitations, and report the result in a message."""
    report = send_invitations(viewer, resend="resend" in request.POST)
    messages.add_message(request, messages.WARNING if report.failures else messages.SUCCESS, report.summary)
    return redirect("people", viewer.course.slug)


class InvitedSignupView(LinkSignupView):
    """Signs up a user through an invitation. `extra_context` must have its `enrolment`."""

    def get_initial(self) -> dict[str, Any]:
        enrolment = self.extra_context["enrolment"]
        return {"name": enrolment.name, "email": enrolment.email}

    def get_success_url(self) -> str:
        return reverse("course", args=[self.extra_context["enrolment"].course.slug])

    def apply_link(self, user: User) -> None:
        accept_invitation(user, self.kwargs["secret"])


@login_not_required
def open_invitation(request: HttpRequest, secret: str) -> HttpResponseBase:
    """Serve an invitation link: sign up a new user, or bind the signed-in user on POST."""
    user = get_request_user(request) if request.user.is_authenticated else None
    try:
        enrolment = get_enrolment_by_invitation(secret, user)
    except InvalidInvitationError as error:
        context = {"error": error}
        return render(
            request, "competition/invitations/invalid_invitation.html", context, status=error.status
        )
    if user is None:
        return InvitedSignupView.as_view(extra_context={"enrolment": enrolment})(request, secret=secret)
    if enrolment.user == user:
        return redirect("course", enrolment.course.slug)
    if request.method == "POST":
        accept_invitation(user, secret)
        messages.success(request, f"Welcome to {enrolment.course}.")
        return redirect("course", enrolment.course.slug)
    return render(request, "competition/accounts/accept_link.html", {"enrolment": enrolment})
