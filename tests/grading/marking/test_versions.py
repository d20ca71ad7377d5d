"""A mark belongs to one version of a report, and concurrent markers cannot overwrite each other."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from competition.models import Enrolment, Team
from grading.marking.imports import import_marks
from grading.models import ItemMark
from tests.competition.teams.helpers import (
    API_URL,
    get_marked_file,
    get_marking_row,
    give_mark,
    submit_team_report,
)
from tests.grading.helpers import EXAM, REPORT, list_points, offset_from_deadline, set_scheme
from tests.support.classroom import create_api_client, create_web_client, make_file
from tests.support.forms import read_form

MARKS_URL = f"{API_URL}/items/report/marks/"


@pytest.fixture
def student(classroom):
    set_scheme(classroom, REPORT)
    return classroom.add_team("Owls", size=1)[1][0]


def get_mark_page_url(classroom, student):
    return f"/c/pets/manage/marking/report/{classroom.get_viewer(student).team.pk}/"


def list_version_points(classroom, student):
    return [version.points for version in get_marking_row(classroom, student).work.versions]


def import_mark(classroom, student, value):
    return import_marks(
        classroom.get_viewer(), "report", make_file(f"Email,Report\n{student.email},{value}\n")
    )


@pytest.mark.parametrize("has_first_version", [True, False])
def test_mark_page_marks_version_that_it_showed(classroom, student, has_first_version):
    if has_first_version:
        submit_team_report(classroom, student, "v1.pdf")
    client, url = create_web_client(classroom.add_assistant()), get_mark_page_url(classroom, student)
    form = read_form(client.get(url), "points")
    submit_team_report(classroom, student, "v2.pdf")
    assert "awaits a mark" in client.post(url, form | {"points": "12"}, follow=True).text
    assert (list_version_points(classroom, student), get_marking_row(classroom, student).awaits_mark) == (
        [12, None],
        True,
    )
    client.post(url, read_form(client.get(url), "points"))
    assert (list_version_points(classroom, student), get_marking_row(classroom, student).awaits_mark) == (
        [12, 12],
        False,
    )


@pytest.mark.parametrize("named_by", ["report_id", "mark_version", "file", "zip"])
def test_mark_api_marks_version_that_was_read(classroom, student, named_by):
    first, api = (
        submit_team_report(classroom, student, "v1.pdf"),
        create_api_client(classroom.add_assistant()),
    )
    (row,) = api.get(MARKS_URL).json()["results"]
    body = {"report_id": first.pk, "mark_version": row["mark_version"]}
    if path := {"file": f"reports/{first.pk}/file/", "zip": "items/report/reports/"}.get(named_by):
        api.get(f"{API_URL}/{path}").getvalue()
    submit_team_report(classroom, student, "v2.pdf")
    named = {name: value for name, value in body.items() if name == named_by}
    assert api.put(f"{MARKS_URL}{row['id']}/", {"points": 12, **named}).json()["report_id"] == first.pk
    assert api.get(MARKS_URL).json()["results"][0]["awaits_mark"]


def test_import_does_not_apply_old_mark_to_newer_version(classroom, student):
    submit_team_report(classroom, student, "v1.pdf")
    import_mark(classroom, student, 12)
    submit_team_report(classroom, student, "v2.pdf")
    assert "Owls" in import_mark(classroom, student, 12).notes[-1]
    assert get_marking_row(classroom, student).awaits_mark
    import_mark(classroom, student, 18)
    import_mark(classroom, student, 12)
    assert list_version_points(classroom, student) == [12, 18]


@pytest.mark.parametrize(("late_points", "expected"), [(15, 15), (20, 18)])
def test_late_version_never_lowers_grade(classroom, student, late_points, expected):
    classroom.update_competition(late_days=2)
    submit_team_report(classroom, student, "on-time.pdf")
    submit_team_report(classroom, student, "late.pdf", at=offset_from_deadline(classroom, hours=1))
    for name, points in (("on-time.pdf", 15), ("late.pdf", late_points)):
        assert (get_marked_file(classroom, student)[0], get_marking_row(classroom, student).awaits_mark) == (
            name,
            True,
        )
        give_mark(classroom, student, points)
    assert (list_points(classroom, student), get_marking_row(classroom, student).awaits_mark) == (
        [expected],
        False,
    )


def test_mark_page_shows_both_texts_to_second_marker(classroom, student):
    submit_team_report(classroom, student)
    url, first, second = (
        get_mark_page_url(classroom, student),
        create_web_client(classroom.add_assistant()),
        create_web_client(classroom.instructor),
    )
    form = read_form(second.get(url), "points")
    first.post(url, read_form(first.get(url), "points") | {"points": "12", "feedback": "Cite sources"})
    conflict = second.post(url, form | {"points": "14", "feedback": "Good plots"})
    assert ("Cite sources" in conflict.text, "Good plots" in conflict.text) == (True, True)
    assert get_marking_row(classroom, student).feedback == "Cite sources"
    second.post(url, read_form(conflict, "points"))
    assert (get_marking_row(classroom, student).points, get_marking_row(classroom, student).feedback) == (
        14,
        "Good plots",
    )


def test_mark_api_reports_conflict_and_keeps_omitted_feedback(classroom, student):
    api = create_api_client(classroom.add_assistant())
    (row,) = api.get(MARKS_URL).json()["results"]
    give_mark(classroom, student, 12, "Cite sources")
    url = f"{MARKS_URL}{row['id']}/"
    conflict = api.put(
        url, {"points": 14, "feedback": "Good plots", "mark_version": row["mark_version"]}
    ).json()
    assert conflict["code"] == "mark_changed"
    assert "Stored: 12, with “Cite sources”. Yours: 14, with “Good plots”." in conflict["detail"]
    assert api.put(url, {"points": 14}).json()["feedback"] == "Cite sources"


def test_marking_sheet_distinguishes_students_with_same_name(classroom):
    set_scheme(classroom, REPORT, EXAM)
    _, members = classroom.add_team("Owls")
    Enrolment.objects.filter(user__in=members).update(name="Li Wei")
    labels, api = [f"Li Wei ({member.email})" for member in members], create_api_client(classroom.instructor)
    assert [row["name"] for row in api.get(f"{API_URL}/items/exam/marks/").json()["results"]] == labels
    assert api.get(MARKS_URL).json()["results"][0]["students"] == labels


@pytest.mark.parametrize(("host_mark_age", "has_reports"), [(None, True), (-1, True), (1, False)])
def test_migration_keeps_newest_mark_of_merged_teams(classroom, student, host_mark_age, has_reports):
    """Before the migration, the newest file and mark of a team and of its merged teams counted."""
    host, (merged, (joiner,)) = classroom.get_viewer(student).team, classroom.add_team("Merged", size=1)
    if has_reports:
        submit_team_report(classroom, student, "host.pdf")
        submit_team_report(classroom, joiner, "merged.pdf")
    Team.objects.filter(pk=merged.pk).update(merged_into=host, dissolved=True)
    merged.memberships.update(team=host)
    marked_at, item = (
        timezone.now() + timedelta(days=2),
        {"competition": classroom.competition, "item": "report"},
    )
    ItemMark.objects.create(**item, team=merged, points=4, marked_at=marked_at)
    if host_mark_age:
        ItemMark.objects.create(
            **item, team=host, points=19, marked_at=marked_at - timedelta(days=host_mark_age)
        )
    import_module("grading.migrations.0003_link_marks_to_versions").link_marks_to_versions(apps, None)
    expected = 19 if host_mark_age == -1 else 4
    assert get_marked_file(classroom, joiner) == ("merged.pdf" if has_reports else None, expected)
    assert (list_points(classroom, joiner), get_marking_row(classroom, joiner).awaits_mark) == (
        [expected],
        False,
    )
