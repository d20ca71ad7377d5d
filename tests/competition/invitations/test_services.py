"""Sending invitations by email, against an SMTP server on loopback."""

import pytest

from competition.courses.enrolments import invite_person
from competition.invitations.services import send_invitations
from competition.notifications.outbox import send_due_emails
from tests.support.accounts import sign_up
from tests.support.classroom import create_api_client, create_web_client

FIRST_EMAIL, SECOND_EMAIL, THIRD_EMAIL = (f"{name}@example.edu" for name in ("first", "second", "third"))
API_URL = "/api/v1/courses/ml/invitations/mail/"


@pytest.fixture(autouse=True)
def invited_students(classroom):
    for email in (FIRST_EMAIL, SECOND_EMAIL, THIRD_EMAIL):
        invite_person(classroom.staff, email)


def test_send_invitations_sends_each_once_and_reports_rejected_address(classroom, mail_server):
    mail_server.rcpt_replies[SECOND_EMAIL] = "550 5.1.1 No such user"
    web_client, api_client = create_web_client(classroom.instructor), create_api_client(classroom.instructor)
    web_client.post("/courses/ml/people/mail/")
    assert set(mail_server.collect_messages()) == {FIRST_EMAIL, THIRD_EMAIL}
    expected = f"Invitation to {SECOND_EMAIL}. The mail server rejected the address: 550 5.1.1 No such user"
    assert expected in web_client.get("/courses/ml/people/").text
    report = api_client.get(API_URL).json()
    assert (report["sent"], report["queued"], report["failures"][0]["recipient"]) == (2, 0, SECOND_EMAIL)
    mail_server.rcpt_replies = {}
    assert api_client.post(API_URL).json()["queued"] == 1
    assert set(mail_server.collect_messages()) == {SECOND_EMAIL}


def test_send_invitations_reports_deliveries_that_finish_while_it_waits(classroom, mail_server, monkeypatch):
    mail_server.rcpt_replies[SECOND_EMAIL] = "550 No such user"
    monkeypatch.setattr("competition.invitations.services.DELIVERY_WAIT_SECONDS", 60)
    monkeypatch.setattr("time.sleep", lambda seconds: send_due_emails())
    report = send_invitations(classroom.staff)
    assert report.summary == f"Invitations sent: 2. Not delivered: {SECOND_EMAIL}."


def test_send_invitations_resends_only_unused_links_on_request(classroom, mail_server):
    send_invitations(classroom.staff)
    send_invitations(classroom.staff)
    client = sign_up("private@example.org", mail_server.collect_link(FIRST_EMAIL))
    assert client.get("/courses/ml/").status_code == 200
    mail_server.collect_messages()
    assert send_invitations(classroom.staff).summary.startswith("Nothing was sent")
    send_invitations(classroom.staff, resend=True)
    assert set(mail_server.collect_messages()) == {SECOND_EMAIL, THIRD_EMAIL}
