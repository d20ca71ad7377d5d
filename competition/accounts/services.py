"""Create and update accounts."""

from django.core.validators import validate_email
from django.db import transaction

from competition.accounts.email_addresses import mark_email_verified, transfer_account_to_email_owner
from competition.accounts.selectors import require_operator
from competition.accounts.setup import is_setup_pending
from competition.common.model_updates import save_changed_fields
from competition.models import User


@transaction.atomic
def add_verified_account(email: str, *, can_teach: bool = False) -> User:
    """Get or create the account for `email`, and mark the address as verified on the operator's authority.

    An existing account with an unverified address loses its credentials, unless it is the operator's. With
    `can_teach`, the account becomes an instructor, and also the operator if the site has none.
    """
    email = email.strip().lower()
    validate_email(email)
    user, _ = User.objects.select_for_update(no_key=True).get_or_create(email=email)
    if user.is_operator:
        # The set-up link proved who controls this account, so its credentials are kept.
        mark_email_verified(user)
    else:
        transfer_account_to_email_owner(user)
    if can_teach:
        user.is_operator |= is_setup_pending()
        user.can_teach = True
        user.save(update_fields=["can_teach", "is_operator"])
    return user


def add_instructor(operator: User, email: str) -> User:
    """Get or create a verified account for `email` that can create courses."""
    require_operator(operator)
    return add_verified_account(email, can_teach=True)


def rename_user(user: User, name: str) -> None:
    """Set the display name of `user`."""
    save_changed_fields(user, {"name": name})
