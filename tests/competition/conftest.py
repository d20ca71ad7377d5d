"""Fixtures that the tests of several packages share."""

import pytest

from tests.support.classroom import create_api_client
from tests.support.mail_server import run_mail_server


@pytest.fixture
def mail_server(db, settings, monkeypatch):
    """An SMTP server on loopback that the site sends its email to."""
    # No worker runs in these tests, so `send_invitations` must not wait for one.
    monkeypatch.setattr("competition.invitations.services.DELIVERY_WAIT_SECONDS", 0)
    with run_mail_server(settings) as server:
        yield server


@pytest.fixture
def draft_api(classroom):
    """The instructor's API client. `classroom` then refers to the competition that `create_draft` creates."""
    classroom.slug = "draft"
    return create_api_client(classroom.instructor)
