"""Signing in with a password, and its rate limits."""

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client

from tests.support.accounts import PASSWORD, is_signed_in, sign_up

pytestmark = pytest.mark.django_db


def test_sign_in_waits_for_rate_limit_lock_of_its_ip_address():
    sign_up("student@example.edu")
    Client().post("/accounts/login/", {"login": "other@example.edu", "password": "a typo"})
    with connection.cursor() as cursor:
        cursor.execute("SELECT cache_key FROM rate_limits")
        (counter_key,) = (key for (key,) in cursor.fetchall() if ":login_failed:" in key and ":ip:" in key)
    cache.add(counter_key.removeprefix(":1:") + ":lock", True, timeout=3)
    client = Client()
    client.post("/accounts/login/", {"login": "student@example.edu", "password": PASSWORD})
    assert is_signed_in(client)


def test_sign_in_rate_limit_blocks_one_account_and_not_its_ip_address():
    def can_sign_in(number, password):
        client = Client()
        client.post("/accounts/login/", {"login": f"student{number}@example.edu", "password": password})
        return is_signed_in(client)

    for number in range(40):
        assert is_signed_in(sign_up(f"student{number}@example.edu"))
    for _ in range(8):
        assert not can_sign_in(0, "a guess")
    assert not can_sign_in(0, PASSWORD)
    assert all(can_sign_in(number, PASSWORD) for number in range(1, 40))
