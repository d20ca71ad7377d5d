"""Verify and change an account's email address.

An account has one address, `User.email`. If that address is verified, the account can also have a pending
one, which replaces the first once it is verified too.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from competition.accounts.credentials import revoke_all_credentials
from competition.accounts.selectors import has_verified_email
from competition.common.exceptions import ConflictError, ForbiddenError
from competition.courses.enrolments import claim_enrolments
from competition.models import User


def get_unverified_address(user: User) -> EmailAddress | None:
    """Return the pending address of `user`, or its current address if that is unverified, or None."""
    return EmailAddress.objects.get_new(user)


def change_email(user: User, email: str) -> EmailAddress | None:
    """Replace an unverified address with `email` immediately, or add `email` as the pending address.

    Return the address that now needs verification. Passing the verified address cancels a pending change.
    Raise `ConflictError` if another account has `email`, or if the site cannot send the verification email
    that a verified account needs.
    """
    email = email.strip().lower()
    with reject_duplicate_email(email):
        user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
        is_verified = has_verified_email(user)
        if is_verified and not settings.MAIL_IS_SET_UP:
            raise ConflictError("no_mail", "This site cannot send email, so it cannot verify a new address.")
        if User.objects.filter(email=email).exclude(pk=user.pk).exists():
            raise _build_duplicate_error(email)
        # A verification key signs the row's id, so an existing row must never get a different address.
        EmailAddress.objects.filter(user=user, verified=False).exclude(email=email).delete()
        EmailAddress.objects.get_or_create(user=user, email=email, defaults={"primary": not is_verified})
        if not is_verified:
            _set_email(user, email)
        return get_unverified_address(user)


def get_address_by_verification_key(key: str) -> EmailAddress:
    """Return the address that `key` verifies. Raise `ForbiddenError` if `key` is used or expired."""
    if (confirmation := EmailConfirmationHMAC.from_key(key)) is None:
        raise ForbiddenError(
            "link_expired",
            "This link has been used or has expired. Your account page shows whether the email address "
            "is verified, and can send a new link.",
        )
    return confirmation.email_address


def verify_email_by_key(user: User, key: str) -> None:
    """Verify the address that `key` was sent to, and make it the address of `user`.

    Raise `ForbiddenError` unless the address belongs to `user`. `key` only proves access to the mailbox:
    without this check, its owner could verify the account of whoever had signed up with their address.
    """
    address = get_address_by_verification_key(key)
    if address.user != user:
        raise ForbiddenError(
            "other_account", f"To verify {address.email}, sign in to the account that added it."
        )
    with reject_duplicate_email(address.email):
        EmailAddress.objects.filter(user=user).exclude(pk=address.pk).delete()
        _set_email(user, address.email)
        mark_email_verified(user)


@transaction.atomic
def mark_email_verified(user: User) -> None:
    """Mark `user.email` as verified, and bind `user` to the unbound enrolments with that address."""
    _filter_pending_addresses(user.email).exclude(user=user).delete()
    EmailAddress.objects.update_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )
    claim_enrolments(user)


@transaction.atomic
def transfer_account_to_email_owner(user: User, *, kept_identity_id: int | None = None) -> bool:
    """Verify `user.email` for its owner, who has not proved that they also control the account.

    If the address was unverified, anyone may have signed up with it. In that case, revoke all credentials
    except the single sign-on identity `kept_identity_id`, and return True.
    """
    was_unverified = not has_verified_email(user)
    if was_unverified:
        revoke_all_credentials(user, kept_identity_id=kept_identity_id)
    mark_email_verified(user)
    return was_unverified


def cancel_pending_email_changes(email: str) -> None:
    """Cancel every pending change to `email`, so that its owner can create an account with it."""
    _filter_pending_addresses(email).delete()


@contextmanager
def reject_duplicate_email(email: str) -> Iterator[None]:
    """Open a transaction, and raise `ConflictError` if another account concurrently takes `email`."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        raise _build_duplicate_error(email) from None


def _set_email(user: User, email: str) -> None:
    """Set the email of `user`, and of the enrolments that copied it when `user` joined by course code."""
    user.enrolments.filter(on_roster=False, email=user.email).update(email=email)
    user.email = email
    user.save(update_fields=["email"])


def _filter_pending_addresses(email: str) -> QuerySet[EmailAddress]:
    return EmailAddress.objects.filter(email=email, verified=False).exclude(user__email=email)


def _build_duplicate_error(email: str) -> ConflictError:
    return ConflictError("email_taken", f"Another account has the email address {email}.")
