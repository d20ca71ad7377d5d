"""The limits on an account's tokens, sessions and idempotency keys."""

from datetime import timedelta
from functools import partial

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from competition.accounts import tokens
from competition.accounts.links import create_sign_in_path
from competition.accounts.services import add_verified_account
from competition.common import idempotency
from competition.tasks import run_sweep
from tests.support.classroom import create_api_client
from tests.support.concurrency import run_concurrently


@pytest.fixture
def user(db):
    return add_verified_account("ada@example.edu")


def sign_in_by_link(user):
    user.refresh_from_db()
    return Client().post(create_sign_in_path(user))


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_create_token_limit_is_exact_and_ignores_expired_tokens(user, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 3)
    api = create_api_client(user)
    assert run_concurrently([partial(tokens.create_token, user, "Script")] * 6).count("too_many_tokens") == 4
    assert api.post("/api/v1/tokens/", {"name": "Script"}).status_code == 429
    user.tokens.filter(name="Script").update(expires_at=timezone.now())
    assert api.post("/api/v1/tokens/", {"name": "Script"}).status_code == 201
    assert user.tokens.count() == 2


def test_idempotency_key_limit_covers_all_tokens_and_still_replays(user, monkeypatch):
    monkeypatch.setattr(idempotency, "MAX_KEYS_PER_SENDER", 2)
    first, second = create_api_client(user), create_api_client(user)
    other = create_api_client(add_verified_account("bob@example.edu"))
    requests = [(first, "a"), (first, "b"), (second, "c"), (first, "a"), (second, ""), (other, "c")]
    statuses = [
        api.patch("/api/v1/me/", {"name": "Ada"}, headers={"Idempotency-Key": key}).status_code
        for api, key in requests
    ]
    assert statuses == [200, 200, 429, 200, 200, 200]


def test_sign_in_rate_is_limited_per_account(user, settings):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | {"create_session": "2/10m/key"}
    users = [user, user, user, add_verified_account("bob@example.edu")]
    assert [sign_in_by_link(account).status_code for account in users] == [302, 302, 429, 302]


def test_sweep_deletes_expired_sessions_and_anonymous_ones_expire_first(user):
    sign_in_by_link(user)
    Client().post("/account/tokens/")
    anonymous, signed_in = Session.objects.order_by("expire_date")
    assert anonymous.expire_date < timezone.now() + timedelta(hours=2)
    assert signed_in.expire_date > timezone.now() + timedelta(days=13)
    Session.objects.filter(pk=anonymous.pk).update(expire_date=timezone.now())
    run_sweep()
    assert list(Session.objects.all()) == [signed_in]
