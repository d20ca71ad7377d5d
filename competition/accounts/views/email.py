"""Pages that change and verify an email address, and that request a password reset link."""

from allauth.account import views as allauth_views
from allauth.account.models import EmailAddress
from allauth.core import ratelimit
from allauth.decorators import rate_limit
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from competition.accounts.email_addresses import (
    change_email,
    get_address_by_verification_key,
    get_unverified_address,
    verify_email_by_key,
)
from competition.accounts.forms.account import EmailChangeForm
from competition.accounts.selectors import has_verified_email
from competition.common.mail import DeliveryError
from competition.common.web.forms import add_errors_to_form, bind_form
from competition.common.web.pages import get_request_user


@rate_limit(action="manage_email")
def edit_email(request: HttpRequest) -> HttpResponse:
    """Show the user's email address, and change it or send its verification link again."""
    user = get_request_user(request)
    if "action_send" in request.POST:
        _send_verification_email(request, get_unverified_address(user))
        return redirect("account_email")
    form = bind_form(request, EmailChangeForm)
    if form.is_valid():
        with add_errors_to_form(form):
            unverified_address = change_email(user, form.cleaned_data["email"])
            if unverified_address is None or unverified_address.email == user.email:
                messages.success(request, f"Your email address is {user.email}.")
            _send_verification_email(request, unverified_address)
            return redirect("account_email")
    context = {
        "form": form,
        "is_verified": has_verified_email(user),
        "unverified_address": get_unverified_address(user),
    }
    return render(request, "competition/accounts/email.html", context)


@login_not_required
def verify_email(request: HttpRequest, key: str) -> HttpResponse:
    """Show the page of a verification link. A POST by the signed-in owner verifies the address."""
    address = get_address_by_verification_key(key)
    if request.method == "POST" and request.user.is_authenticated:
        verify_email_by_key(get_request_user(request), key)
        messages.success(request, f"Verified {address.email}.")
        return redirect("home")
    return render(request, "competition/accounts/verify_email.html", {"address": address})


class PasswordResetView(allauth_views.PasswordResetView):
    """allauth's view, changed to show its form again with an error if no email was sent."""

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if settings.MAIL_IS_SET_UP:
            try:
                return super().form_valid(form)
            except DeliveryError:
                advice = "Try again in a few minutes, or ask your instructor for a reset link."
                form.add_error(None, f"The link could not be sent by email. {advice}")
        return self.form_invalid(form)


def _send_verification_email(request: HttpRequest, address: EmailAddress | None) -> None:
    if address is None or not settings.MAIL_IS_SET_UP:
        return
    if ratelimit.consume(request, action="confirm_email", key=address.email):
        address.send_confirmation(request)
    else:
        messages.warning(request, f"Too many emails were sent to {address.email}. Try again in ten minutes.")
