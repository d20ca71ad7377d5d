"""Publishing, configuring, withdrawing and deleting a competition."""

import re
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from competition.courses.services import create_course
from competition.datafiles.services import add_data_file
from competition.lifecycle.rules import accept_rules, get_rules_version
from competition.lifecycle.services import delete_draft, publish_competition, withdraw_competition
from competition.models import Competition, Course
from grading.marking.reports import submit_report
from tests.grading.helpers import REPORT, set_scheme
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_file
from tests.support.forms import read_form

SETTINGS_URL, COMPETITION_URL = "/c/pets/manage/settings/", "/api/v1/competitions/pets/"

pytestmark = pytest.mark.django_db


def test_settings_page_confirms_past_deadline_before_saving(classroom):
    client, deadline = create_web_client(classroom.instructor), classroom.competition.deadline
    form = read_form(client.get(SETTINGS_URL), "title")
    confirmation_page = client.post(SETTINGS_URL, form | {"deadline": "2020-03-01T12:00"})
    assert "Sun 1 Mar 2020, 12:00 EET, has passed" in confirmation_page.text
    assert classroom.competition.deadline == deadline
    client.post(SETTINGS_URL, read_form(confirmation_page, "confirmed"))
    assert classroom.competition.deadline.year == 2020
    response = client.post(
        SETTINGS_URL, read_form(client.get(SETTINGS_URL), "title") | {"title": "Typo fixed"}
    )
    assert response.status_code == 302


def test_publish_page_confirms_data_warnings_and_past_deadline(db):
    classroom = Classroom(publish=False, deadline=timezone.now() - timedelta(days=1))
    client, url = create_web_client(classroom.instructor), reverse("publish", args=["pets"])
    confirmation_page = client.post(url)
    assert "no data files" in confirmation_page.text
    assert "can be guessed from the order of the ids" in confirmation_page.text
    confirmation_page = client.post(url, {"confirmed": "data_warnings"})
    assert "has passed" in confirmation_page.text
    assert classroom.competition.published_at is None
    client.post(url, {"confirmed": re.findall('name="confirmed" value="(.*?)"', confirmation_page.text)})
    assert classroom.competition.published_at


def test_withdraw_hides_competition_and_undoes_release(classroom):
    student, api = create_api_client(classroom.add_student()), create_api_client(classroom.instructor)
    classroom.add_baseline("Simple", 5, 20)
    classroom.release_results()
    withdrawn = api.post(f"{COMPETITION_URL}withdraw/").json()
    assert (withdrawn["published_at"], withdrawn["released_at"]) == (None, None)
    assert student.get(COMPETITION_URL).status_code == 404
    assert api.delete(COMPETITION_URL).status_code == 204


@pytest.mark.parametrize("work", ["submission", "report"])
def test_withdraw_rejects_competition_with_student_work(classroom, work):
    set_scheme(classroom, REPORT)
    if work == "submission":
        classroom.submit(classroom.add_student())
    else:
        submit_report(
            classroom.get_viewer(classroom.add_student()),
            "report",
            make_file("Ours"),
            received_at=timezone.now(),
        )
    with assert_raises_code("has_student_work"):
        withdraw_competition(classroom.get_viewer())


def test_delete_course_requires_no_competitions_or_joined_students(classroom):
    api = create_api_client(classroom.instructor)
    create_course(classroom.instructor, "extra", {"name": "Extra"})
    assert api.delete("/api/v1/courses/ml/").json()["code"] == "not_empty"
    classroom.add_student()
    withdraw_competition(classroom.get_viewer())
    delete_draft(classroom.get_viewer())
    assert api.delete("/api/v1/courses/ml/").json()["code"] == "not_empty"
    assert create_web_client(classroom.instructor).post("/courses/extra/delete/")["Location"] == "/"
    assert [course.slug for course in Course.objects.all()] == ["ml"]


def test_edited_rules_require_new_acceptance(db):
    classroom = Classroom(rules="No labelling\nby eye.")
    accept_rules(classroom.get_viewer(student := classroom.add_student()))
    classroom.update_competition(rules="No labelling\r\nby eye. ")
    assert not classroom.get_viewer(student).must_accept_rules

    staff = create_web_client(classroom.instructor)
    confirmation_page = staff.post(
        SETTINGS_URL, read_form(staff.get(SETTINGS_URL), "title") | {"rules": "No outside data."}
    )
    assert "1 student accepted the current rules" in confirmation_page.text
    assert not classroom.get_viewer(student).must_accept_rules
    staff.post(SETTINGS_URL, read_form(confirmation_page, "confirmed"))
    with assert_raises_code("rules_not_accepted"):
        classroom.submit(student)
    assert "changed since you accepted" in create_web_client(student).get("/c/pets/rules/").text
    with assert_raises_code("rules_changed"):
        accept_rules(classroom.get_viewer(student), get_rules_version("No labelling by eye."))
    accept_rules(classroom.get_viewer(student), get_rules_version("No outside data."))
    assert classroom.submit(student).charged


@pytest.mark.parametrize("route", ["solution_file", "api:solution_file"])
def test_answer_key_download_is_audited(classroom, route):
    client = (create_api_client if route.startswith("api:") else create_web_client)(classroom.instructor)
    assert client.get(reverse(route, args=["pets", classroom.competition.solution_id])).status_code == 200
    entry = classroom.course.audit_entries.first()
    assert (entry.actor, entry.summary) == (classroom.instructor, "Downloaded the answer key, version 1")


def test_draft_is_invisible_to_students_until_published():
    classroom = Classroom(publish=False)
    client = create_web_client(classroom.add_student())
    assert client.get("/c/pets/").status_code == 404
    assert "Pets" not in client.get("/").text + client.get("/courses/ml/").text
    publish_competition(classroom.get_viewer())
    assert client.get("/c/pets/").status_code == 200


def test_delete_draft_deletes_files_and_rejects_published_competition(
    classroom, django_capture_on_commit_callbacks
):
    draft = Classroom("other", "draft", publish=False)
    draft.add_baseline("Simple", 5, 20)
    paths = [
        draft.competition.active_solution.file.name,
        add_data_file(draft.get_viewer(), make_file("a", "a.txt")).file.name,
    ]
    with django_capture_on_commit_callbacks(execute=True):
        delete_draft(draft.get_viewer())
    assert [default_storage.exists(path) for path in paths] == [False, False]
    with assert_raises_code("published"):
        delete_draft(classroom.get_viewer())
    assert Competition.objects.get().slug == "pets"


def test_update_competition_logs_times_in_course_time_zone(classroom):
    create_api_client(classroom.instructor).patch(
        "/api/v1/competitions/pets/", {"deadline": "2040-07-01T20:59Z"}
    )
    assert classroom.competition.audit_entries.first().summary.endswith("→ Sun 1 Jul 2040, 23:59 EEST")


def test_data_and_submissions_require_accepted_rules(classroom):
    classroom.update_competition(rules="Be fair.")
    student = classroom.add_student()
    client = create_web_client(student)
    assert client.get("/c/pets/data.zip").status_code == 403
    with assert_raises_code("rules_not_accepted"):
        classroom.submit(student)
    client.post("/c/pets/rules/accept/")
    assert client.get("/c/pets/data.zip").status_code == 200
