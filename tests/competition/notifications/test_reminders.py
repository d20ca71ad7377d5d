"""Deadline reminders, against an SMTP server on loopback."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from competition.common.dates import format_datetime
from competition.courses.enrolments import update_enrolment
from competition.notifications.outbox import FIRST_RETRY_DELAY, send_due_emails
from tests.support.classroom import Classroom, create_api_client, run_workers


def set_deadline_in_hours(classroom, hours):
    classroom.update_competition(deadline=timezone.now() + timedelta(hours=hours))


def test_reminder_is_sent_once_to_each_roster_student_near_deadline(classroom, mail_server):
    submitter, non_submitter, dropped = (
        classroom.add_student(),
        classroom.add_student(),
        classroom.add_student(),
    )
    update_enrolment(classroom.staff, dropped.enrolments.get().pk, dropped=True)
    classroom.add_assistant()
    classroom.submit(submitter)
    set_deadline_in_hours(classroom, 25)
    assert mail_server.collect_messages() == {}
    set_deadline_in_hours(classroom, 23)
    messages = mail_server.collect_messages()
    assert {
        recipient: "no submission yet" in message.get_content() for recipient, message in messages.items()
    } == {
        submitter.email: False,
        non_submitter.email: True,
    }
    assert (
        format_datetime(classroom.competition.deadline, classroom.course.zone)
        in messages[non_submitter.email]["Subject"]
    )
    assert "https://heldout.example.edu/c/pets/submissions/" in messages[non_submitter.email].get_content()
    assert mail_server.collect_messages() == {}


def test_reminders_follow_extensions(classroom, mail_server):
    _, (extended, teammate) = classroom.add_team("Owls")
    solo_student, unextended = classroom.add_student(), classroom.add_student()
    set_deadline_in_hours(classroom, 23)
    for student in (extended, solo_student):
        classroom.competition.extensions.create(
            enrolment=student.enrolments.get(), deadline=timezone.now() + timedelta(days=3), reason="Ill"
        )
    assert set(mail_server.collect_messages()) == {unextended.email}
    with time_machine.travel(timezone.now() + timedelta(days=2, hours=1)):
        assert set(mail_server.collect_messages()) == {extended.email, teammate.email, solo_student.email}


def test_reminder_uses_team_extension_for_group_member_without_submission(classroom, mail_server):
    classroom.update_competition(teams_from_groups=True)
    submitter, _ = classroom.add_student(), classroom.add_student()
    classroom.competition.course.enrolments.update(group="A")
    team = classroom.submit(submitter).team
    set_deadline_in_hours(classroom, 23)
    classroom.competition.extensions.create(
        team=team, deadline=timezone.now() + timedelta(days=3), reason="Ill"
    )
    assert mail_server.collect_messages() == {}


def test_reminder_hours_set_time_or_disable_reminder(classroom, mail_server):
    classroom.add_student()
    set_deadline_in_hours(classroom, 5)
    for hours, expected_count in [(0, 0), (4, 0), (6, 1), (48, 0)]:
        create_api_client(classroom.instructor).put(
            "/api/v1/competitions/pets/reminder/", {"hours_before": hours}
        )
        assert len(mail_server.collect_messages()) == expected_count


def test_reminder_skips_unknown_address_and_retries_temporary_failure(classroom, mail_server):
    unknown, first, delayed = classroom.add_student(), classroom.add_student(), classroom.add_student()
    mail_server.rcpt_replies = {unknown.email: "550 No such user", delayed.email: "451 Try again later"}
    set_deadline_in_hours(classroom, 23)
    assert set(mail_server.collect_messages()) == {first.email}
    mail_server.rcpt_replies = {}
    assert mail_server.collect_messages() == {}
    with time_machine.travel(timezone.now() + FIRST_RETRY_DELAY):
        assert set(mail_server.collect_messages()) == {delayed.email}


def test_no_reminder_or_announcement_is_emailed_without_mail_server(classroom):
    classroom.add_student()
    set_deadline_in_hours(classroom, 5)
    assert not send_due_emails()
    response = create_api_client(classroom.instructor).post(
        "/api/v1/competitions/pets/announcements/", {"title": "Hi", "by_mail": True}
    )
    assert response.data["code"] == "no_mail"


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_concurrent_workers_send_each_reminder_once(mail_server):
    classroom = Classroom()
    students = [classroom.add_student() for _ in range(8)]
    set_deadline_in_hours(classroom, 5)

    def run_worker_thread(_):
        run_workers()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_worker_thread, range(4)))
    assert sorted(message["To"] for message in mail_server.messages) == sorted(
        student.email for student in students
    )
