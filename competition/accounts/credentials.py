"""Revoke an account's credentials when its password or its owner changes."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.db import transaction

from competition.accounts.selectors import has_verified_email
from competition.models import CalendarFeed, User


@transaction.atomic
def revoke_secrets(user: User) -> None:
    """Delete the API tokens, calendar feeds and pending email change of `user`.

    Call it after the new password is saved, which invalidates the other sessions and the one-time links.
    """
    user.tokens.all().delete()
    CalendarFeed.objects.filter(user=user).delete()
    EmailAddress.objects.filter(user=user, verified=False).exclude(email=user.email).delete()


@transaction.atomic
def revoke_credentials_after_reset(user: User) -> None:
    """Revoke the secrets of `user`, and also its single sign-on identities if its email is unverified."""
    revoke_secrets(user)
    if not has_verified_email(user):
        SocialAccount.objects.filter(user=user).delete()


@transaction.atomic
def revoke_all_credentials(user: User, *, kept_identity_id: int | None = None) -> None:
    """Revoke the password, secrets and single sign-on identities of `user`, except `kept_identity_id`."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    revoke_secrets(user)
    SocialAccount.objects.filter(user=user).exclude(pk=kept_identity_id).delete()
