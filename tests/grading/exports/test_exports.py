"""Grade exports match the gradebook and list the whole roster."""

import csv
import io
from decimal import Decimal

import pytest

from competition.courses.enrolments import invite_person
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from tests.grading.helpers import load_gradebook, set_two_baseline_ladder
from tests.support.classroom import create_api_client, create_web_client, make_file

URL = "/api/v1/competitions/pets/grades/export/"
PAGE_URL = "/c/pets/manage/gradebook/export/"


@pytest.fixture
def graded_classroom(classroom):
    """Three students without names: one has 50 points, one has no submission and one has no account."""
    set_two_baseline_ladder(classroom)
    classroom.submit(classroom.add_student(), private=15)
    classroom.add_student()
    invite_person(classroom.staff, "student3@ml.example.edu")
    classroom.course.enrolments.roster().update(name="")
    return classroom


def parse_csv_response(response):
    assert response.status_code == 200
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


@pytest.mark.parametrize("lms", ["canvas", "moodle", "brightspace", "blackboard", "csv"])
def test_export_lists_whole_roster_with_gradebook_points(graded_classroom, lms):
    table = parse_csv_response(create_api_client(graded_classroom.add_assistant()).get(URL, {"lms": lms}))
    column = next(index for index, title in enumerate(table[0]) if "Pets" in title or title == "Points")
    exported = [[Decimal(row[column]) for row in table if f"student{n}" in "".join(row)] for n in (1, 2, 3)]
    assert exported == [[row.points] for row in load_gradebook(graded_classroom).rows] == [[50], [0], [0]]


def test_export_omits_unreleased_private_scores_and_unapproved_changes(graded_classroom):
    client, private_score = create_api_client(graded_classroom.instructor), "0.40541"
    assert private_score not in str(parse_csv_response(client.get(URL, {"lms": "moodle"})))
    graded_classroom.release_results()
    release_grades(graded_classroom.get_viewer())
    released = parse_csv_response(client.get(URL, {"lms": "moodle"}))
    assert private_score in str(released)
    set_override(
        graded_classroom.get_viewer(),
        load_gradebook(graded_classroom).rows[0].student.pk,
        Decimal(99),
        "Appeal",
    )
    assert parse_csv_response(client.get(URL, {"lms": "moodle"})) == released
    assert (
        "1 change still to approve"
        in client.get(URL, {"lms": "moodle", "dry_run": "true"}).json()["notes"][0]
    )


def test_export_preview_names_unmatched_students(graded_classroom):
    lms_export = (
        "First name,Surname,Email address,Pets\nA,B,student1@ml.example.edu,-\nC,D,other@example.edu,-\n"
    )
    client = create_api_client(graded_classroom.instructor)
    preview = client.post(URL, {"file": make_file(lms_export), "dry_run": "true"}).json()
    assert preview["unmatched"] == ["student2@ml.example.edu", "student3@ml.example.edu"]
    assert len(preview["unknown"]) == 1
    filled = client.post(URL, {"file": make_file(lms_export)})
    assert filled["Heldout-Unmatched"] == "2"
    assert Decimal(parse_csv_response(filled)[1][3]) == 50
    page = create_web_client(graded_classroom.instructor).post(
        PAGE_URL, {"lms": "canvas", "file": make_file(lms_export)}
    )
    assert "student2@ml.example.edu; student3@ml.example.edu" in page.text


def test_fill_rejects_empty_file(graded_classroom):
    response = create_api_client(graded_classroom.instructor).post(URL, {"file": make_file("")})
    assert (response.status_code, response.json()["code"]) == (400, "invalid_export")


def test_fill_asks_for_maximum_that_moodle_export_omits(graded_classroom):
    table = "Email address,Assignment: Pets (Real)\nstudent1@ml.example.edu,-\n"
    client = create_api_client(graded_classroom.instructor)
    assert client.post(URL, {"file": make_file(table)}).json()["problems"][0]["code"] == "maximum_required"
    assert parse_csv_response(client.post(URL, {"file": make_file(table), "maximum": 20}))[1][1] == "10.00"
    assert parse_csv_response(client.get(URL, {"lms": "moodle", "maximum": 20}))[1][1] == "10.00"
    page = create_web_client(graded_classroom.instructor).post(
        PAGE_URL, {"lms": "canvas", "file": make_file(table)}
    )
    assert 'name="maximum"' in page.text
    assert "Download the file" not in page.text
