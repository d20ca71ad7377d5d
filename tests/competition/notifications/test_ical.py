"""The calendar feed."""

from datetime import UTC, datetime, timedelta

from django.test import Client
from icalendar import Calendar

from competition.courses.enrolments import update_enrolment
from competition.lifecycle.services import create_competition
from competition.scoring.answer_keys import ScoringOptions
from tests.support.classroom import ANSWER_KEY_CSV, create_api_client, make_file

DEADLINE = datetime(2040, 3, 23, 21, 59, tzinfo=UTC)
CALENDAR_API_URL = "/api/v1/courses/ml/calendar/"


def fetch_events(url):
    """Return the summary and start of each event by UID, fetched without a session."""
    feed = Calendar.from_ical(Client().get(url).content)
    return {str(event["uid"]): (str(event["summary"]), event.start) for event in feed.events}


def test_feed_lists_own_dates_and_extension_moves_same_event(classroom):
    classroom.update_competition(deadline=DEADLINE, late_days=3, title="Cats;\ndogs, and more")
    create_competition(
        classroom.staff,
        "draft",
        {"title": "Secret", "deadline": DEADLINE},
        make_file(ANSWER_KEY_CSV),
        ScoringOptions("accuracy"),
    )
    student = classroom.add_student()
    own_url, other_url = (
        create_api_client(user).get(CALENDAR_API_URL).data["link"]
        for user in (student, classroom.add_student())
    )
    before = fetch_events(own_url)
    assert list(before.values()) == [
        ("Cats; dogs, and more: deadline", DEADLINE),
        ("Cats; dogs, and more: late period ends", DEADLINE + timedelta(hours=71)),
    ]
    classroom.competition.extensions.create(
        enrolment=student.enrolments.get(), deadline=DEADLINE + timedelta(days=7), reason="Ill"
    )
    after = fetch_events(own_url)
    assert after.keys() == before.keys()
    assert next(iter(after.values())) == (
        "Cats; dogs, and more: your extended deadline",
        DEADLINE + timedelta(days=7),
    )
    assert fetch_events(other_url) == before


def test_feed_url_stops_working_when_replaced_or_owner_is_dropped(classroom):
    student = classroom.add_student()
    client = create_api_client(student)
    old_url, new_url = client.get(CALENDAR_API_URL).data["link"], client.post(CALENDAR_API_URL).data["link"]
    assert [Client().get(url).status_code for url in (old_url, new_url)] == [404, 200]
    update_enrolment(classroom.staff, student.enrolments.get().pk, dropped=True)
    assert Client().get(new_url).status_code == 404
