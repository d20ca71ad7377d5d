"""Attributing a request to an account from its headers, for scheduling and limits. This grants no access."""

import time
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest, parse_cookie
from rest_framework.exceptions import APIException
from rest_framework.request import Request

from competition.accounts.authentication import BearerTokenAuthentication
from competition.accounts.sessions import SessionStore
from competition.common.exceptions import ServiceError
from competition.kaggle.authentication import KaggleKeyAuthentication
from competition.kaggle.signed_urls import verify_transfer
from heldout.server.account_limits import AccountId

API_PREFIX = "/api/"
# It is followed by the purpose of the transfer and the signed token.
TRANSFER_PREFIX = "/api/v1/kaggle.transfers/"
# A revoked credential counts against its account for at most this long.
CACHE_SECONDS = 300
MAX_CACHE_ENTRIES = 20_000
MAX_CACHED_LENGTH = 1000


class CredentialKind(Enum):
    AUTHORIZATION_HEADER = auto()
    SESSION_KEY = auto()
    SIGNED_TRANSFER = auto()


class Credential(NamedTuple):
    """The part of a request by which its route authenticates it."""

    kind: CredentialKind
    value: str


# The account and the monotonic time at which the entry expires.
_cache: dict[Credential, tuple[AccountId, float]] = {}


def get_credential(path: str, headers: Mapping[str, str]) -> Credential | None:
    """Return the credential of a request for `path`, if it has one. `headers` has upper-case names."""
    if path.startswith(TRANSFER_PREFIX):
        return Credential(CredentialKind.SIGNED_TRANSFER, path.removeprefix(TRANSFER_PREFIX))
    if path.startswith(API_PREFIX):
        header = headers.get("AUTHORIZATION")
        return Credential(CredentialKind.AUTHORIZATION_HEADER, header) if header else None
    if path.startswith(settings.STATIC_URL):
        return None
    session_key = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME)
    return Credential(CredentialKind.SESSION_KEY, session_key) if session_key else None


def get_cached_account_id(credential: Credential) -> AccountId | None:
    """Return the account that `find_account_id` has recently found for `credential`. This runs no query."""
    account_id, expires_at = _cache.get(credential, (None, 0.0))
    return account_id if time.monotonic() < expires_at else None


def find_account_id(credential: Credential) -> AccountId | None:
    """Return the account of `credential`, or None if it is not valid."""
    if account_id := get_cached_account_id(credential):
        return account_id
    with suppress(APIException, ServiceError):
        account_id = _query_account_id(credential)
    if account_id and len(credential.value) <= MAX_CACHED_LENGTH:
        if len(_cache) >= MAX_CACHE_ENTRIES:
            _cache.clear()
        _cache[credential] = account_id, time.monotonic() + CACHE_SECONDS
    return account_id


def _query_account_id(credential: Credential) -> AccountId | None:
    match credential.kind:
        case CredentialKind.SESSION_KEY:
            return int(SessionStore(credential.value).get(SESSION_KEY, 0)) or None
        case CredentialKind.SIGNED_TRANSFER:
            purpose, _, remainder = credential.value.partition("/")
            context, _ = verify_transfer(purpose, remainder.partition("/")[0])
            return context.owner.user.pk
        case CredentialKind.AUTHORIZATION_HEADER:
            request = HttpRequest()
            request.META["HTTP_AUTHORIZATION"] = credential.value
            authenticators = [BearerTokenAuthentication(), KaggleKeyAuthentication()]
            return Request(request, authenticators=authenticators).user.pk
