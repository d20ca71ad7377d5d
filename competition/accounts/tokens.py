"""Create, look up and revoke API tokens."""

import hashlib
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from competition.codes import new_secret
from competition.common.compiled_queries import precompile_query
from competition.common.exceptions import ForbiddenError, NotFoundError, RateLimitError
from competition.models import ApiToken, User

MAX_TOKENS = 100
TOKEN_LIFETIME = timedelta(days=200)
TOKEN_PREFIX = "heldout_"


@transaction.atomic
def create_token(user: User, name: str, *, submit_only: bool = False) -> tuple[ApiToken, str]:
    """Create a token for `user`. Return it with its secret, of which only a digest is stored.

    The user's expired tokens are deleted. Raise `RateLimitError` if `MAX_TOKENS` remain, and `ForbiddenError`
    if the password of `user` has changed since the instance was loaded.
    """
    # A password change revokes all tokens, so a request that was authenticated before it must not add one.
    if not User.objects.select_for_update(no_key=True).filter(pk=user.pk, password=user.password).exists():
        raise ForbiddenError("password_changed", "The account's password has just changed. Sign in again.")
    user.tokens.filter(expires_at__lte=timezone.now()).delete()
    if user.tokens.count() >= MAX_TOKENS:
        detail = f"An account can have at most {MAX_TOKENS} API tokens. Revoke one first."
        raise RateLimitError("too_many_tokens", detail, None)
    secret = TOKEN_PREFIX + new_secret()
    expires_at = timezone.now() + TOKEN_LIFETIME
    token = ApiToken(
        user=user, name=name, digest=_compute_digest(secret), submit_only=submit_only, expires_at=expires_at
    )
    token.full_clean()
    token.save()
    return token, secret


def find_token_by_secret(secret: str) -> ApiToken | None:
    """Return the unexpired token of an active user that has `secret`, or None."""
    return next(iter(_filter_by_digest(_compute_digest(secret), timezone.now())), None)


def find_token_by_id(token_id: int) -> ApiToken | None:
    """Return the unexpired token of an active user that has `token_id`, or None."""
    return _filter_valid_tokens(timezone.now()).filter(pk=token_id).first()


def revoke_token(user: User, token_id: int) -> None:
    """Delete the token `token_id`. Raise `NotFoundError` unless it belongs to `user`."""
    deleted_count, _ = user.tokens.filter(pk=token_id).delete()
    if not deleted_count:
        raise NotFoundError("token")


@precompile_query
def _filter_by_digest(digest: str, now: datetime) -> QuerySet[ApiToken]:
    return _filter_valid_tokens(now).filter(digest=digest)


def _filter_valid_tokens(now: datetime) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(expires_at__gt=now, user__is_active=True).select_related("user")


def _compute_digest(secret: str) -> str:
    # The secret is long and random, so a fast hash is sufficient.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
