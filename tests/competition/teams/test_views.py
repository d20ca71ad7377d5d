"""Previews, outdated pages and undoing changes, through the pages and the API."""

import pytest

from competition.teams.services import join_team, leave_team, rename_team
from competition.teams.staff_services import move_student
from tests.competition.teams.helpers import API_URL, list_team_scores
from tests.support.classroom import create_api_client, create_web_client
from tests.support.forms import read_form

TEAM_PAGE = "/c/pets/team/"
MOVE_PAGE = "/c/pets/manage/teams/move/"


def test_stale_create_form_does_not_rename_joined_team(classroom):
    (host, _), student = classroom.add_team("Host"), classroom.add_student()
    client = create_web_client(student)
    form = read_form(client.get(TEAM_PAGE), "name")
    join_team(classroom.get_viewer(student), host.join_code)
    assert client.post(f"{TEAM_PAGE}name/", form | {"name": "Mine"}).status_code == 409
    assert classroom.get_viewer(student).team.name == "Host"


def test_rename_form_rejects_concurrent_rename(classroom):
    _, (student, team_mate) = classroom.add_team("Owls")
    client = create_web_client(student)
    form = read_form(client.get(TEAM_PAGE), "name")
    rename_team(classroom.get_viewer(team_mate), "Larks")
    assert "Larks" in client.post(f"{TEAM_PAGE}name/", form | {"name": "Crows"}).text
    assert classroom.get_viewer(student).team.name == "Larks"
    client.post(f"{TEAM_PAGE}name/", read_form(client.get(TEAM_PAGE), "name") | {"name": "Crows"})
    assert classroom.get_viewer(student).team.name == "Crows"


@pytest.mark.parametrize("path", ["name/", "leave/", ""])
def test_stale_page_does_not_change_another_team(classroom, path):
    (_, (student, _)), (second, _), (third, _) = (
        classroom.add_team("First"),
        classroom.add_team("Second", 1),
        classroom.add_team("Third", 1),
    )
    client = create_web_client(student)
    form = read_form(client.get(TEAM_PAGE), "code")
    move_student(classroom.get_viewer(), student.pk, second.pk, "Asked to")
    response = client.post(TEAM_PAGE + path, form | {"name": "Mine", "code": third.join_code, "merge": ""})
    assert "Nothing was changed: Student 1 is in “Second” now" in response.text
    assert classroom.get_viewer(student).team.name == "Second"


def test_api_rejects_change_of_unexpected_team(classroom):
    (first, (student, _)), (second, _) = classroom.add_team("First"), classroom.add_team("Second")
    move_student(classroom.get_viewer(), student.pk, second.pk, "Asked to")
    stale = {"expected_team_id": first.pk, "name": "Mine", "team_id": None, "reason": "Asked to"}
    responses = [
        create_api_client(student).post(f"{API_URL}/teams/leave/", stale, format="json"),
        create_api_client(student).patch(f"{API_URL}/teams/own/", stale, format="json"),
        create_api_client(classroom.instructor).post(
            f"{API_URL}/participants/{student.pk}/move/", stale, format="json"
        ),
    ]
    assert [response.json()["code"] for response in responses] == ["team_changed"] * 3


def test_join_page_asks_again_when_effects_have_changed(classroom):
    (host, _), student = classroom.add_team("Host"), classroom.add_student()
    classroom.submit(student)
    client = create_web_client(student)
    first = client.post(TEAM_PAGE, read_form(client.get(TEAM_PAGE), "code") | {"code": host.join_code})
    assert "1 submission moves from “Student 3” to “Host”." in first.text
    classroom.submit(student)
    second = client.post(TEAM_PAGE, read_form(first, "confirmed"))
    assert ("2 submissions move" in second.text, list_team_scores(classroom)) == (True, [("Student 3", 0.5)])
    client.post(TEAM_PAGE, read_form(second, "confirmed"))
    assert list_team_scores(classroom) == [("Host", 0.5)]


def test_stale_move_page_is_rejected_once(classroom):
    (_, (student, _)), (second, _), (third, _) = (
        classroom.add_team("First"),
        classroom.add_team("Second"),
        classroom.add_team("Third"),
    )
    client = create_web_client(classroom.instructor)
    choice = {"user_id": student.pk, "team_id": third.pk, "reason": "Asked to"}
    form = read_form(client.get(MOVE_PAGE), "user_id")
    move_student(classroom.get_viewer(), student.pk, second.pk, "Asked first")
    error_page = client.post(MOVE_PAGE, form | choice)
    assert ("Nothing was changed" in error_page.text, classroom.get_viewer(student).team) == (True, second)
    client.post(MOVE_PAGE, read_form(error_page, "user_id") | choice)
    assert classroom.get_viewer(student).team == third


def test_undo_page_lists_effects_and_undoes(classroom):
    (host, _), student = classroom.add_team("Host"), classroom.add_student()
    classroom.submit(student)
    join_team(classroom.get_viewer(student), host.join_code)
    client = create_web_client(classroom.instructor)
    change_list = client.get("/c/pets/manage/teams/changes/", {"team": host.pk, "q": "Student 3"})
    change = change_list.context["page"][0]
    url = f"/c/pets/manage/teams/changes/{change.pk}/undo/"
    page = client.get(url)
    assert "1 submission moves from “Host” to “Student 3”." in page.text
    assert list_team_scores(classroom) == [("Host", 0.5)]
    client.post(url, read_form(page, "reason") | {"reason": "Wrong code"})
    assert list_team_scores(classroom) == [("Student 3", 0.5)]
    assert classroom.competition.audit_entries.first().reason == "Wrong code"


def test_undo_route_previews_and_undoes_once(classroom):
    team, (_, leaver) = classroom.add_team("Owls")
    leave_team(classroom.get_viewer(leaver))
    api = create_api_client(classroom.instructor)
    change = api.get(f"{API_URL}/team-changes/").json()["results"][0]
    assert (change["summary"], change["user_id"]) == ("Student 2 left “Owls”", leaver.pk)
    url = f"{API_URL}/team-changes/{change['id']}/undo/"
    assert api.post(url, {"reason": "Slip", "dry_run": True}).json() == {"effects": []}
    assert classroom.get_viewer(leaver).team is None
    assert [api.post(url, {"reason": "Slip"}).status_code for _ in range(2)] == [200, 404]
    assert classroom.get_viewer(leaver).team == team
