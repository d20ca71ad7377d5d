"""Queries on accounts, and the operator's permission check."""

from allauth.account.models import EmailAddress
from django.db.models import QuerySet

from competition.common.exceptions import NotFoundError, RoleRequiredError
from competition.models import User


def require_operator(user: User) -> None:
    """Raise `RoleRequiredError` unless `user` is the site's operator."""
    if not user.is_operator:
        raise RoleRequiredError("operator_only", "Only the site's operator can do this.")


def list_accounts(operator: User) -> QuerySet[User]:
    """Return all accounts, instructors first."""
    require_operator(operator)
    return User.objects.order_by("-can_teach", "email")


def get_account(operator: User, user_id: int) -> User:
    """Return the account `user_id`. Raise `NotFoundError` if it does not exist."""
    if account := list_accounts(operator).filter(pk=user_id).first():
        return account
    raise NotFoundError("account")


def has_verified_email(user: User) -> bool:
    """Return whether `user.email` is verified."""
    return EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists()
