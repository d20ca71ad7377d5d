"""The outbox, against an SMTP server on loopback that accepts, rejects or hangs."""

import os
import subprocess
import sys

import pytest
import time_machine
from django.utils import timezone

from competition.common.mail import OUTAGE_PAUSE
from competition.courses.enrolments import invite_person, unbind_account, update_enrolment
from competition.courses.selectors import get_enrolment
from competition.invitations.selectors import get_invitation_path, get_invitation_report
from competition.invitations.services import send_invitations
from competition.models import SentMail, User
from competition.notifications.announcements import create_announcement
from competition.notifications.outbox import (
    FIRST_RETRY_DELAY,
    MAX_ATTEMPTS,
    list_failed_emails,
    send_due_emails,
)
from tests.support.accounts import sign_up
from tests.support.classroom import create_api_client, create_web_client
from tests.support.mail_server import EVERY_ADDRESS, HANG

FIRST_EMAIL, SECOND_EMAIL, THIRD_EMAIL = EMAILS = [
    f"{name}@example.edu" for name in ("first", "second", "third")
]


@pytest.fixture
def enrolments(classroom):
    return [invite_person(classroom.staff, email) for email in EMAILS]


@pytest.fixture
def operator(classroom):
    return User.objects.get(is_operator=True)


def advance_time(delay):
    return time_machine.travel(timezone.now() + delay)


def test_outbox_discards_obsolete_emails(classroom, enrolments, mail_server):
    send_invitations(classroom.staff)
    update_enrolment(classroom.staff, enrolments[0].pk, dropped=True)
    unbind_account(classroom.staff, enrolments[1].pk)
    assert set(mail_server.collect_messages()) == {THIRD_EMAIL}
    send_invitations(classroom.staff)
    assert mail_server.collect_link(SECOND_EMAIL) == get_invitation_path(
        classroom.staff, get_enrolment(classroom.staff, enrolments[1].pk)
    )


@pytest.mark.parametrize("reply", ["554 Transaction failed", "550 5.7.1 Relaying denied", "451 Try later"])
def test_outbox_retries_emails_that_relay_rejects(classroom, enrolments, operator, mail_server, reply):
    mail_server.rcpt_replies[EVERY_ADDRESS] = reply
    create_announcement(classroom.get_viewer(), "News", by_mail=True)
    assert mail_server.collect_messages() == {}
    client = create_web_client(operator)
    page = client.get("/site/status/").text
    assert all(text in page for text in [*EMAILS, reply])
    assert "mail_failing" in client.get("/healthz").json()["problems"]
    mail_server.rcpt_replies = {}
    with advance_time(FIRST_RETRY_DELAY):
        assert set(mail_server.collect_messages()) == set(EMAILS)
    assert "Undelivered emails" not in client.get("/site/status/").text
    assert "mail_failing" not in client.get("/healthz").json()["problems"]


def test_outbox_continues_past_email_rejected_after_data(classroom, enrolments, operator, mail_server):
    mail_server.data_replies[FIRST_EMAIL] = "552 Message rejected"
    create_announcement(classroom.get_viewer(), "News", by_mail=True)
    assert set(mail_server.collect_messages()) == {SECOND_EMAIL, THIRD_EMAIL}
    (failure,) = create_api_client(operator).get("/api/v1/mail/failures/").json()["results"]
    assert (failure["recipient"], failure["error"]) == (
        FIRST_EMAIL,
        "The mail server rejected the message: 552 Message rejected",
    )


def test_outbox_continues_past_email_that_hangs_server(classroom, enrolments, mail_server, settings):
    mail_server.data_replies[FIRST_EMAIL] = HANG
    options = settings.MAILERS["default"]["OPTIONS"]
    options["timeout"] = 0.2
    send_invitations(classroom.staff)
    assert mail_server.collect_messages() == {}
    assert (
        get_invitation_report(classroom.staff).failures[0].error
        == "The connection to the mail server timed out."
    )
    options["timeout"] = 10
    with advance_time(OUTAGE_PAUSE):
        assert set(mail_server.collect_messages()) == {SECOND_EMAIL, THIRD_EMAIL}


def test_outbox_delivers_everything_after_outage(classroom, enrolments, mail_server):
    mail_server.stop()
    send_invitations(classroom.staff)
    mail_server.collect_messages()
    mail_server.start()
    with advance_time(FIRST_RETRY_DELAY):
        assert set(mail_server.collect_messages()) == set(EMAILS)


def test_retry_failed_emails_sends_email_with_no_attempts_left(classroom, operator, mail_server):
    invite_person(classroom.staff, FIRST_EMAIL)
    mail_server.rcpt_replies[FIRST_EMAIL] = "554 Transaction failed"
    send_invitations(classroom.staff)
    for _ in range(MAX_ATTEMPTS + 1):
        with time_machine.travel(SentMail.objects.get().next_attempt_at):
            mail_server.collect_messages()
    assert mail_server.rcpt_count == MAX_ATTEMPTS
    mail_server.rcpt_replies = {}
    create_web_client(operator).post("/site/mail/retry/")
    assert set(mail_server.collect_messages()) == {FIRST_EMAIL}


def test_list_failed_emails_omits_used_invitation(classroom, enrolments, operator, mail_server):
    mail_server.rcpt_replies[EVERY_ADDRESS] = "550 No such user"
    send_invitations(classroom.staff)
    mail_server.collect_messages()
    sign_up("private@example.org", get_invitation_path(classroom.staff, enrolments[0]))
    assert [failure.recipient for failure in list_failed_emails(operator)] == [THIRD_EMAIL, SECOND_EMAIL]


def test_outbox_recovers_email_of_killed_worker(classroom, enrolments, mail_server, monkeypatch):
    def exit_process(*arguments):
        raise SystemExit

    send_invitations(classroom.staff)
    with monkeypatch.context() as patched, pytest.raises(SystemExit):  # noqa: PT012
        patched.setattr("competition.notifications.outbox.send_email", exit_process)
        send_due_emails()
    with advance_time(FIRST_RETRY_DELAY):
        assert set(mail_server.collect_messages()) == set(EMAILS)


def test_outbox_continues_past_address_that_cannot_be_encoded(classroom, enrolments, mail_server):
    classroom.course.enrolments.filter(email=FIRST_EMAIL).update(email="łucja@example.edu")
    classroom.course.enrolments.filter(email=SECOND_EMAIL).update(email="anna@bücher.example")
    send_invitations(classroom.staff)
    assert set(mail_server.collect_messages()) == {"anna@xn--bcher-kva.example", THIRD_EMAIL}
    assert [failure.recipient for failure in get_invitation_report(classroom.staff).failures] == [
        "łucja@example.edu"
    ]


def test_smtp_variables_configure_mail_server(mail_server, settings):
    variables = {
        "HELDOUT_SMTP_HOST": "127.0.0.1",
        "HELDOUT_SMTP_PORT": str(settings.MAILERS["default"]["OPTIONS"]["port"]),
        "HELDOUT_MAIL_FROM": "course@example.edu",
        "HELDOUT_PUBLIC_URL": settings.PUBLIC_URL,
    }
    command = [
        sys.executable,
        "-m",
        "django",
        "sendtestemail",
        "--settings=heldout.settings",
        "a@example.edu",
    ]
    default_result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert "STARTTLS extension not supported" in default_result.stderr
    subprocess.run(command, env=os.environ | variables | {"HELDOUT_SMTP_SECURITY": "none"}, check=True)
    assert [message["From"] for message in mail_server.messages] == ["course@example.edu"]
