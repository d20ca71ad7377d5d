"""Receivers that forward each of allauth's signals to one service."""

from allauth.account.signals import password_changed, password_reset, user_logged_in
from django.dispatch import receiver

from competition.accounts.credentials import revoke_credentials_after_reset, revoke_secrets
from competition.courses.enrolments import claim_enrolments
from competition.models import User


@receiver(user_logged_in)
def handle_sign_in(user: User, **kwargs: object) -> None:
    """Bind `user` to the enrolments that list a verified address of theirs."""
    claim_enrolments(user)


@receiver(password_changed)
def handle_password_change(user: User, **kwargs: object) -> None:
    """Revoke the secrets that were created with the old password."""
    revoke_secrets(user)


@receiver(password_reset)
def handle_password_reset(user: User, **kwargs: object) -> None:
    """Revoke the credentials that a previous holder of the account may have."""
    revoke_credentials_after_reset(user)
