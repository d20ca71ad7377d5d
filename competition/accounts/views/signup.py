"""The sign-up pages, including that of the set-up link."""

from allauth.account import views as allauth_views
from allauth.account.forms import SignupForm
from allauth.account.utils import complete_signup
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from competition.accounts.email_addresses import reject_duplicate_email
from competition.accounts.setup import complete_setup, require_setup_link
from competition.common.web.pages import get_request_user
from competition.models import User


class SignupView(allauth_views.SignupView):
    """allauth's sign-up, changed to commit the account and `apply_link` before any email is sent."""

    def apply_link(self, user: User) -> None:
        """Grant the new `user` the access that the sign-up link carries. A plain sign-up has no link."""

    def form_valid(self, form: SignupForm) -> HttpResponse:
        with reject_duplicate_email(form.cleaned_data["email"]):
            user = form.save(self.request)
            self.apply_link(user)
        return complete_signup(
            self.request, user, settings.ACCOUNT_EMAIL_VERIFICATION, self.get_success_url()
        )


class LinkSignupView(SignupView):
    """Base class for a sign-up through a link whose URL has a `secret`."""

    template_name = "competition/accounts/signup_by_link.html"


class FirstInstructorSignupView(LinkSignupView):
    """Signs up the site's operator through the set-up link."""

    def apply_link(self, user: User) -> None:
        complete_setup(user, self.kwargs["secret"])


@login_not_required
def set_up_site(request: HttpRequest, secret: str) -> HttpResponseBase:
    """Serve the set-up link: sign up the operator, or make the signed-in user the operator."""
    require_setup_link(secret)
    if not request.user.is_authenticated:
        return FirstInstructorSignupView.as_view()(request, secret=secret)
    if request.method == "POST":
        complete_setup(get_request_user(request), secret)
        return redirect("home")
    return render(request, "competition/accounts/accept_link.html")
