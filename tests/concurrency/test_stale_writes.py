"""Writes from a page or a script that has not seen a later change."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from competition.courses.services import update_course
from competition.models import Announcement, Course
from competition.notifications.announcements import create_announcement, update_announcement
from competition.notifications.reminders import get_reminder_hours, set_reminder_hours
from tests.support.classroom import Classroom, create_api_client, create_web_client
from tests.support.concurrency import run_concurrently
from tests.support.forms import read_form

SETTINGS_URL, COMPETITION_URL = "/c/pets/manage/settings/", "/api/v1/competitions/pets/"


def test_settings_form_saves_only_edited_fields(classroom):
    classroom.update_competition(description="Line one\nLine two", rules="A\nB")
    client = create_web_client(classroom.instructor)
    form = read_form(client.get(SETTINGS_URL), "title")
    later_deadline = classroom.competition.deadline + timedelta(days=3)
    classroom.update_competition(
        deadline=later_deadline, board_hidden=True, description="Newer\ntext", total_limit=30
    )
    assert client.post(SETTINGS_URL, form | {"title": "Typo fixed"}).status_code == 302
    saved = classroom.competition
    assert (saved.title, saved.deadline, saved.board_hidden) == ("Typo fixed", later_deadline, True)
    assert (saved.description, saved.total_limit) == ("Newer\ntext", 30)
    assert classroom.course.audit_entries.first().summary == "title: Pets → Typo fixed"


def test_settings_form_keeps_cleared_values_and_ignores_omitted_seconds(db):
    deadline = datetime(2040, 3, 1, 21, 59, tzinfo=UTC)
    classroom = Classroom(deadline=deadline, board_hidden=True, total_limit=9)
    client = create_web_client(classroom.instructor)
    form = read_form(client.get(SETTINGS_URL), "title")
    classroom.update_competition(deadline=deadline + timedelta(days=1), board_hidden=False, total_limit=None)
    client.post(SETTINGS_URL, form | {"deadline": "2040-03-01T23:59", "daily_limit": "7"})
    saved = classroom.competition
    assert (saved.deadline.day, saved.board_hidden, saved.total_limit, saved.daily_limit) == (
        2,
        False,
        None,
        7,
    )


def test_settings_form_keeps_deadline_after_time_zone_change(classroom):
    client, deadline = create_web_client(classroom.instructor), classroom.competition.deadline
    form = read_form(client.get(SETTINGS_URL), "title")
    update_course(classroom.staff, {"time_zone": "America/New_York"})
    client.post(SETTINGS_URL, form | {"title": "Typo fixed"})
    assert (classroom.competition.title, classroom.competition.deadline) == ("Typo fixed", deadline)


def test_settings_form_shows_both_values_on_conflict_and_then_overwrites(classroom):
    client = create_web_client(classroom.instructor)
    form = read_form(client.get(SETTINGS_URL), "title")
    classroom.update_competition(title="Their title", daily_limit=9)
    conflict = client.post(SETTINGS_URL, form | {"title": "My title"})
    assert "Someone changed this to “Their title”" in conflict.text
    assert classroom.competition.title == "Their title"
    client.post(SETTINGS_URL, read_form(conflict, "title"))
    assert (classroom.competition.title, classroom.competition.daily_limit) == ("My title", 9)


@pytest.mark.both_databases
def test_settings_form_lets_one_of_two_simultaneous_edits_win(transactional_db):
    classroom = Classroom()
    clients = [
        create_web_client(user) for user in (classroom.instructor, classroom.add_student("instructor"))
    ]
    form = read_form(clients[0].get(SETTINGS_URL), "title")
    posts = [
        lambda index=index: clients[index].post(SETTINGS_URL, form | {"title": f"Title {index}"}).status_code
        for index in range(2)
    ]
    statuses = run_concurrently(posts)
    assert sorted(statuses) == [200, 302]
    assert classroom.competition.title == f"Title {statuses.index(302)}"


def test_course_form_saves_only_edited_fields(classroom):
    client = create_web_client(classroom.instructor)
    form = read_form(client.get("/courses/ml/settings/"), "name")
    update_course(classroom.staff, {"accepts_code": False, "late_day_budget": 3, "time_zone": "UTC"})
    client.post("/courses/ml/settings/", form | {"name": "Renamed"})
    saved = Course.objects.values_list("name", "accepts_code", "late_day_budget", "time_zone").get()
    assert saved == ("Renamed", False, 3, "UTC")


def test_announcement_form_saves_only_edited_fields(classroom):
    announcement, client = (
        create_announcement(classroom.get_viewer(), "Titel", "Old"),
        create_web_client(classroom.instructor),
    )
    url = f"/c/pets/manage/announcements/{announcement.pk}/"
    form = read_form(client.get(url), "title")
    update_announcement(classroom.get_viewer(), announcement.pk, body="New")
    client.post(url, form | {"title": "Title"})
    assert Announcement.objects.values_list("title", "body").get() == ("Title", "New")


def test_reminder_form_keeps_newer_value(classroom, settings):
    settings.MAIL_IS_SET_UP = True
    client = create_web_client(classroom.instructor)
    form = read_form(client.get("/c/pets/manage/announcements/"), "hours")
    set_reminder_hours(classroom.get_viewer(), 48)
    assert client.post(reverse("set_reminder", args=["pets"]), form).status_code == 302
    assert get_reminder_hours(classroom.competition) == 48


def test_freeze_from_stale_page_keeps_first_freeze_time(classroom):
    frozen_at = timezone.now() - timedelta(hours=1)
    classroom.update_competition(board_frozen_at=frozen_at)
    url = reverse("change_leaderboard_visibility", args=["pets"])
    response = create_web_client(classroom.instructor).post(url, {"change": "freeze", "reason": "Finale"})
    assert response.status_code == 302
    assert classroom.competition.board_frozen_at == frozen_at


def test_api_rejects_outdated_if_match(classroom):
    api = create_api_client(classroom.instructor)
    etag = api.get(COMPETITION_URL)["ETag"]
    assert api.patch(COMPETITION_URL, {"daily_limit": 8}, headers={"If-Match": etag}).status_code == 200
    stale_response = api.patch(COMPETITION_URL, {"daily_limit": 3}, headers={"If-Match": etag})
    assert (stale_response.status_code, stale_response.data["code"], classroom.competition.daily_limit) == (
        412,
        "stale_version",
        8,
    )
