"""Adapters that connect allauth's flows to Heldout's services, emails and messages."""

from collections.abc import Mapping
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailConfirmationHMAC
from allauth.core import ratelimit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from competition.accounts.email_addresses import (
    cancel_pending_email_changes,
    mark_email_verified,
    transfer_account_to_email_owner,
)
from competition.accounts.links import create_reset_path
from competition.accounts.unsent_forms import show_unsent_notice
from competition.common.mail import DeliveryError, send_email
from competition.models import User

# Keyed by allauth's template name. None suppresses a message that the page or `send_confirmation_mail`
# already shows.
MESSAGE_OVERRIDES = {
    "account/messages/logged_in.txt": None,
    "account/messages/logged_out.txt": None,
    "account/messages/email_confirmation_sent.txt": None,
    "account/messages/password_set.txt": "Saved your password.",
    "account/messages/password_changed.txt": (
        "Saved your new password. Your other sessions, API tokens and calendar links have been revoked."
    ),
    "socialaccount/messages/account_connected.txt": "You can now sign in with single sign-on.",
    "socialaccount/messages/account_connected_updated.txt": "Single sign-on is already connected.",
    "socialaccount/messages/account_connected_other.txt": "Another account uses that identity.",
    "socialaccount/messages/account_disconnected.txt": "Disconnected single sign-on.",
}
# The standard OpenID Connect claim, and Microsoft Entra's optional "email domain owner verified".
VERIFICATION_CLAIMS = ("email_verified", "xms_edov")


class AccountAdapter(DefaultAccountAdapter):
    """Customises the messages and emails of password accounts."""

    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "The email address or the password is incorrect.",
        "email_taken": "An account with this email address exists. Sign in, or reset its password.",
        "enter_current_password": "That is not your current password.",
        "too_many_login_attempts": "There were too many failed sign-in attempts. Try again in five minutes.",
    }

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template not in MESSAGE_OVERRIDES:
            super().add_message(request, level, message_template, *args, **kwargs)
        elif text := MESSAGE_OVERRIDES[message_template]:
            messages.add_message(request, level, text)

    def pre_login(self, request: HttpRequest, user: User, **kwargs: Any) -> HttpResponse | None:
        """Limit the rate of each account's sign-ins, each of which stores a session."""
        return super().pre_login(request, user, **kwargs) or ratelimit.consume_or_429(
            request, action="create_session", key=str(user.pk)
        )

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        show_unsent_notice(request)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def send_confirmation_mail(
        self, request: HttpRequest, emailconfirmation: EmailConfirmationHMAC, signup: bool
    ) -> None:
        """Send the verification link and report the result in a message. A failure never stops a sign-up."""
        email = emailconfirmation.email_address.email
        context = {"path": reverse("account_confirm_email", args=[emailconfirmation.key])}
        try:
            send_email(
                email, "Verify your email address", "competition/accounts/emails/verification.txt", context
            )
        except DeliveryError:
            messages.warning(
                request,
                f"The verification email to {email} could not be sent. "
                "Your account works without it. You can request another from your account page.",
            )
        else:
            messages.info(request, f"Sent a verification link to {email}.")

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """Send the reset link, or raise `DeliveryError`. A pending address, which may be wrong, gets none."""
        if email == user.email:
            send_email(
                email,
                "Reset your password",
                "competition/accounts/emails/password_reset.txt",
                {"path": create_reset_path(user)},
            )


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """Decides whether an OpenID Connect provider has verified an email address, and records the result."""

    error_messages = DefaultSocialAccountAdapter.error_messages | {
        "email_taken": (
            "An account with this email address exists. Sign in with its password, then connect %s."
        ),
        "no_password": "Set a password first. Without one, you could not sign in again.",
    }

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        user = super().populate_user(request, sociallogin, data)
        user.name = (data.get("name") or "")[: User.name.field.max_length]
        # This is the last hook before allauth looks for an account with a verified address.
        for address in sociallogin.email_addresses:
            address.verified = _is_email_verified(address.email, sociallogin.account.extra_data)
        return user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Apply each address that the provider has verified to the account that has it."""
        user = sociallogin.user
        for email in [address.email for address in sociallogin.email_addresses if address.verified]:
            if not sociallogin.is_existing:
                cancel_pending_email_changes(email)
            elif email != user.email:
                continue
            elif user == request.user:
                mark_email_verified(user)
            elif transfer_account_to_email_owner(user, kept_identity_id=sociallogin.account.pk):
                messages.info(
                    request,
                    f"Single sign-on has verified {email}. Anyone could have signed up with it before, "
                    "so the account's password, API tokens and calendar links have been revoked.",
                )


def _is_email_verified(email: str, responses: Mapping[str, Mapping[str, Any]]) -> bool:
    """Return whether every verification claim on `email` in `responses` (ID token and userinfo) is true.

    If there is no such claim, return the `OIDC_TRUST_EMAIL` setting.
    """
    claim_values = [
        str(claims[name]).lower() in ("true", "1")
        for claims in responses.values()
        if str(claims.get("email", email)).lower() == email
        for name in VERIFICATION_CLAIMS
        if claims.get(name) is not None
    ]
    return all(claim_values) if claim_values else settings.OIDC_TRUST_EMAIL
