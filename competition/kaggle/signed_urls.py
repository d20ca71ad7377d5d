"""Signatures for short-lived transfer URLs, to which Kaggle's client does not send its credentials."""

from datetime import timedelta
from typing import Any

from django.core import signing

from competition.accounts.tokens import find_token_by_id
from competition.common.exceptions import NotFoundError
from competition.common.permissions import get_competition_viewer
from competition.common.token_context import TokenContext
from competition.models import ApiToken

# A new salt would invalidate the URLs that were issued before an upgrade.
SALT = "competition.kaggle.tickets"

# An upload's signature is verified after its last byte, so this must cover a large file on a slow connection.
SIGNED_URL_LIFETIME = timedelta(minutes=30)


def sign_transfer(purpose: str, token: ApiToken, slug: str, **details: Any) -> str:
    """Return a signed token that authorises the transfer `purpose` for `token` in the competition `slug`."""
    return signing.dumps({"token": token.pk, "slug": slug, **details}, salt=f"{SALT}.{purpose}")


def verify_transfer(purpose: str, signed_token: str) -> tuple[TokenContext, dict[str, Any]]:
    """Return the API token's context and the details in `signed_token`, a result of `sign_transfer`.

    `signed_token` only identifies an API token, whose permissions are checked again. Raise `NotFoundError`
    if it is invalid or expired, or if the API token has been revoked.
    """
    try:
        details = signing.loads(signed_token, salt=f"{SALT}.{purpose}", max_age=SIGNED_URL_LIFETIME)
    except signing.BadSignature:
        raise NotFoundError("link") from None
    token = find_token_by_id(details["token"])
    if token is None:
        raise NotFoundError("link")
    return TokenContext(get_competition_viewer(token.user, details["slug"]), token.submit_only), details
