"""Deadlines, grace periods, late days and extensions, as submissions and pages see them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.utils import timezone

from competition.common.dates import format_datetime
from competition.common.deadlines import SubmissionWindow, get_viewer_window
from competition.leaderboard.selectors import get_leaderboard
from competition.lifecycle.services import release_results
from competition.models import Extension
from competition.submissions.selectors import list_submission_results
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_web_client, run_workers

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]

HELSINKI = ZoneInfo("Europe/Helsinki")
DEADLINE = datetime(2030, 3, 30, 23, 59, 59, tzinfo=HELSINKI).astimezone(UTC)
MICROSECOND = timedelta(microseconds=1)


@pytest.fixture
def classroom():
    with time_machine.travel(DEADLINE - timedelta(days=5)):
        yield Classroom(deadline=DEADLINE)


def read_settings_form(client):
    return dict(re.findall(r'name="(\w+)" value="([^"]*)"', client.get("/c/pets/manage/settings/").text))


@pytest.mark.parametrize(
    "deadline", [DEADLINE, datetime(2030, 10, 27, 1, 30, tzinfo=UTC)], ids=["ordinary hour", "repeated hour"]
)
def test_settings_form_keeps_deadline_across_repeated_saves(classroom, deadline):
    classroom.update_competition(deadline=deadline)
    client = create_web_client(classroom.instructor)
    for limit in (7, 8, 9):
        with timezone.override("America/Los_Angeles"):
            client.post("/c/pets/manage/settings/", {**read_settings_form(client), "daily_limit": limit})
        assert (classroom.competition.deadline, classroom.competition.daily_limit) == (deadline, limit)


@pytest.mark.parametrize(
    ("typed", "expected_message"), [("2030-04-02", "time of day"), ("2030-03-31T03:30", "ambiguous")]
)
def test_settings_form_rejects_incomplete_or_ambiguous_deadline(classroom, typed, expected_message):
    client = create_web_client(classroom.instructor)
    page = client.post("/c/pets/manage/settings/", {**read_settings_form(client), "deadline": typed})
    assert expected_message in page.context["form"].errors["deadline"][0]
    assert classroom.competition.deadline == DEADLINE


def test_format_datetime_shows_date_time_and_zone(classroom):
    assert "Sat 30 Mar 2030, 23:59:59 EET" in create_web_client(classroom.add_student()).get("/c/pets/").text
    assert format_datetime(DEADLINE, ZoneInfo("Asia/Dubai")) == "Sun 31 Mar 2030, 01:59:59 UTC+04"


@pytest.mark.parametrize("grace_minutes", [0, 5])
def test_deadline_applies_to_the_microsecond_of_receipt(classroom, grace_minutes):
    classroom.update_competition(grace_minutes=grace_minutes)
    student, last_on_time = classroom.add_student(), DEADLINE + timedelta(minutes=grace_minutes)
    assert classroom.submit(student, at=last_on_time).arrived == "on_time"
    with assert_raises_code("closed"):
        classroom.submit(student, at=last_on_time + MICROSECOND)


def test_submissions_and_data_are_rejected_before_opening(classroom):
    classroom.update_competition(opens_at=DEADLINE - timedelta(days=1))
    student = classroom.add_student()
    with assert_raises_code("not_open"):
        classroom.submit(student)
    assert create_web_client(student).get("/c/pets/data/sample_submission.csv").status_code == 403


@pytest.mark.parametrize(
    ("deadline", "hours"), [(DEADLINE, 23), (datetime(2030, 10, 26, 20, 59, 59, tzinfo=UTC), 25)]
)
def test_count_days_late_uses_course_calendar_days(classroom, deadline, hours):
    window, day_later = SubmissionWindow(classroom.competition, deadline), deadline + timedelta(hours=hours)
    timestamps = [
        deadline,
        deadline + MICROSECOND,
        day_later,
        day_later + MICROSECOND,
        day_later + timedelta(days=9),
    ]
    assert [window.count_days_late(timestamp) for timestamp in timestamps] == [0, 1, 1, 2, 10]


def test_release_results_waits_for_deadline_and_scoring(classroom):
    student = classroom.add_student()
    classroom.submit(student, at=DEADLINE, score=False)
    with assert_raises_code("still_open"):
        release_results(classroom.get_viewer())
    with time_machine.travel(DEADLINE + timedelta(seconds=1)):
        with assert_raises_code("still_scoring"):
            release_results(classroom.get_viewer())
        run_workers()
        release_results(classroom.get_viewer())
        assert [row.rank for row in get_leaderboard(classroom.get_viewer(student), "private").rows] == [1]
        with assert_raises_code("released"):
            classroom.update_competition(deadline=DEADLINE + timedelta(days=1))


def test_member_extension_applies_to_banner_submissions_and_release(classroom):
    _, (extended_student, teammate) = classroom.add_team("Extended")
    classroom.competition.extensions.create(
        enrolment=extended_student.enrolments.get(), deadline=DEADLINE + timedelta(days=3)
    )
    with time_machine.travel(DEADLINE + timedelta(days=1)):
        assert "Your extended deadline" in create_web_client(teammate).get("/c/pets/").text
        assert classroom.submit(teammate).arrived == "on_time"
        with assert_raises_code("closed"):
            classroom.submit(classroom.add_student())
        with assert_raises_code("still_open"):
            release_results(classroom.get_viewer())


def test_group_extension_applies_to_member_without_submission(classroom):
    classroom.update_competition(teams_from_groups=True)
    first, second, extended_deadline = (
        classroom.add_student(),
        classroom.add_student(),
        DEADLINE + timedelta(days=3),
    )
    classroom.course.enrolments.update(group="Lab 4")
    Extension.objects.create(
        competition=classroom.competition, team=classroom.submit(first).team, deadline=extended_deadline
    )
    assert get_viewer_window(classroom.get_viewer(second)).deadline == extended_deadline


def test_late_submission_is_ranked_once_deadline_moves_past_it(classroom):
    classroom.update_competition(late_days=2)
    student = classroom.add_student()
    late_submission = classroom.submit(student, at=DEADLINE + timedelta(hours=1))

    def get_timing_and_row_count():
        viewer = classroom.get_viewer(student)
        return list_submission_results(viewer, [late_submission])[0].timing, len(get_leaderboard(viewer).rows)

    assert get_timing_and_row_count() == ("late", 0)
    classroom.update_competition(deadline=DEADLINE + timedelta(hours=1))
    assert get_timing_and_row_count() == ("on_time", 1)


def test_earlier_deadline_keeps_on_time_submissions_ranked(classroom):
    student = classroom.add_student()
    classroom.submit(student)
    classroom.update_competition(deadline=timezone.now() - timedelta(days=1))
    assert len(get_leaderboard(classroom.get_viewer(student)).rows) == 1
