"""The session store."""

import pytest
from django.contrib.auth import BACKEND_SESSION_KEY
from django.test import Client

from competition.accounts.services import add_verified_account
from tests.support.accounts import is_signed_in

pytestmark = pytest.mark.django_db

# The path that release 0.1.0 stored in its sessions.
RELEASED_BACKEND_PATH = "competition.web.account.sessions.Backend"


def test_session_with_released_backend_path_stays_signed_in():
    client = Client()
    client.force_login(add_verified_account("student@example.edu"), backend=RELEASED_BACKEND_PATH)
    stored_session = client.session._get_session_from_db()
    assert stored_session.get_decoded()[BACKEND_SESSION_KEY] == RELEASED_BACKEND_PATH
    assert is_signed_in(client)


def test_anonymous_session_gets_no_backend_path():
    session = Client().session
    assert BACKEND_SESSION_KEY not in session.load()


def test_session_salt_equals_released_salt():
    assert Client().session.key_salt == "django.contrib.sessions.SessionStore"
