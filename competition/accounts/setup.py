"""The set-up link, which creates a new site's operator and first instructor."""

from django.db import transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from competition.common.exceptions import NotFoundError
from competition.models import User


def is_setup_pending() -> bool:
    """Return whether the site has no operator yet."""
    return not User.objects.filter(is_operator=True).exists()


def get_setup_path() -> str:
    """Return the URL path of the set-up link, which is derived from `SECRET_KEY`."""
    return reverse("setup", args=[_compute_setup_secret()])


def require_setup_link(secret: str) -> None:
    """Raise `NotFoundError` unless `secret` is that of the set-up link and the site has no operator."""
    if not (constant_time_compare(secret, _compute_setup_secret()) and is_setup_pending()):
        raise NotFoundError("set-up link")


@transaction.atomic
def complete_setup(user: User, secret: str) -> None:
    """Make `user` the operator and an instructor, provided that `secret` is valid."""
    require_setup_link(secret)
    user.can_teach = user.is_operator = True
    user.save(update_fields=["can_teach", "is_operator"])


def _compute_setup_secret() -> str:
    return salted_hmac("competition.accounts.setup", "first instructor", algorithm="sha256").hexdigest()[:32]
