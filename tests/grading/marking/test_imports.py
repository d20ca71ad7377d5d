"""Importing marks through the page and the API."""

import re
from decimal import Decimal

import pytest

from competition.common.exceptions import ServiceError
from grading.marking.imports import import_marks
from grading.marking.services import set_mark
from tests.grading.helpers import EXAM, REPORT, get_enrolment_id, list_points, set_scheme
from tests.support.classroom import create_api_client, create_web_client, make_file

API_URL = "/api/v1/competitions/pets/items/exam/marks/"
PAGE_URL = "/c/pets/manage/marking/exam/import/"


@pytest.fixture
def student(classroom):
    set_scheme(classroom, EXAM)
    return classroom.add_student()


def get_input_value(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def test_import_converts_other_scale_only_when_maximum_is_given(classroom, student):
    table = f"Email,Total Score,Max Points\n{student.email},9.0,10.0\n"
    client = create_api_client(classroom.instructor)
    assert client.post(API_URL, {"file": make_file(table)}).json()["code"] == "other_scale"
    assert list_points(classroom, student) == [0]
    response_body = client.post(API_URL, {"file": make_file(table), "maximum": 10}).json()
    assert response_body["preview"] == {
        "column": "Total Score",
        "maximum": 10,
        "samples": [{"name": "Student 1", "old": "", "new": "27"}],
        "replaced": [],
    }
    assert list_points(classroom, student) == [27]


def test_import_page_offers_columns_with_samples_when_none_is_certain(classroom, student):
    table = f"Email,Seat,Midterm\n{student.email},12,25\n"
    client = create_web_client(classroom.instructor)
    page = client.post(PAGE_URL, {"file": make_file(table)})
    assert '<option value="Midterm">Midterm: 25</option>' in page.text
    assert 'name="save"' not in page.text
    choice = {"column": "Midterm", "source": get_input_value(page, "source")}
    preview = client.post(PAGE_URL, {"file": make_file(table), **choice})
    client.post(PAGE_URL, {"file": make_file(table), "save": get_input_value(preview, "save"), **choice})
    assert list_points(classroom, student) == [25]


def test_import_page_drops_choices_made_for_another_file(classroom, student):
    table = f"Email,Seat,Exam\n{student.email},12,25\n"
    data = {"file": make_file(table), "column": "2", "maximum": "60", "source": "another file", "save": ""}
    create_web_client(classroom.instructor).post(PAGE_URL, data)
    assert list_points(classroom, student) == [25]


def test_import_page_rejects_import_if_mark_changed_after_preview(classroom, student):
    table = f"Email,Exam\n{student.email},25\n"
    client = create_web_client(classroom.instructor)
    fingerprint = get_input_value(client.post(PAGE_URL, {"file": make_file(table)}), "save")
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(28))
    page = client.post(PAGE_URL, {"file": make_file(table), "save": fingerprint})
    assert "differ from those in the preview" in page.text
    assert "Replaced: 1" in page.text
    assert list_points(classroom, student) == [28]


def test_import_reads_file_in_chosen_encoding(classroom, student):
    classroom.course.enrolments.filter(user=student).update(name="Łucja Żak")
    table = make_file("Name,Exam\nŁucja Żak,25\n".encode("cp1250"))
    response_body = (
        create_api_client(classroom.instructor)
        .post(API_URL, {"file": table, "encoding": "windows-1250"})
        .json()
    )
    assert "Windows-1250" in response_body["notes"][0]
    assert list_points(classroom, student) == [25]


@pytest.mark.both_databases
def test_import_matches_its_preview_and_keeps_feedback(classroom):
    set_scheme(classroom, {**EXAM, "marked_out_of": 60})
    changed, added, absent = classroom.add_student(), classroom.add_student(), classroom.add_student()
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(changed), Decimal(10), "See question 2.")
    table = f"\ufeffEmail;Exam\n{changed.email.upper()};45,5\n{added.email};60\nnobody@example.edu;3\n"
    client, url = create_api_client(classroom.add_assistant()), "/api/v1/competitions/pets/items/exam/marks/"

    preview = client.post(url, {"file": make_file(table), "dry_run": "true"}).json()
    assert (preview["added"], preview["changed"], preview["missing"]) == (1, 1, ["Student 3"])
    assert "nobody@example.edu" in preview["unknown"][0]
    assert list_points(classroom, changed, added) == [5, 0]
    assert client.post(url, {"file": make_file(table)}).json() == preview
    assert list_points(classroom, changed, added, absent) == [Decimal("22.75"), 30, 0]
    assert client.get(url).json()["results"][0]["feedback"] == "See question 2."
    assert client.post(url, {"file": make_file(table)}).json()["unchanged"] == 2


@pytest.mark.parametrize(
    ("marks", "message"), [((12, 13), "members of “Ours” have 12 and 13"), ((12, 21), "Student 2 has 21")]
)
def test_import_saves_nothing_if_one_mark_is_invalid(classroom, marks, message):
    set_scheme(classroom, REPORT)
    _, members = classroom.add_team("Ours")
    table = "Email,Report\n" + "".join(
        f"{user.email},{mark}\n" for user, mark in zip(members, marks, strict=True)
    )
    with pytest.raises(ServiceError, match=message):
        import_marks(classroom.get_viewer(), "report", make_file(table))
    assert list_points(classroom, *members) == [0, 0]
    import_marks(classroom.get_viewer(), "report", make_file(f"Email,Report\n{members[0].email},12\n"))
    assert list_points(classroom, *members) == [12, 12]


def test_import_rejects_lms_export_on_another_scale(classroom):
    set_scheme(classroom, EXAM)
    student = classroom.add_student()
    header = "Student,ID,SIS User ID,SIS Login ID,Section,Exam (5)\nPoints Possible,,,,,20.00\n"
    table = f"{header}Student 1,7,,{student.email},A,10\n"
    with pytest.raises(ServiceError, match="out of 20, but “Exam” is marked out of 30"):
        import_marks(classroom.get_viewer(), "exam", make_file(table))
    set_scheme(classroom, {**EXAM, "marked_out_of": 20})
    import_marks(classroom.get_viewer(), "exam", make_file(table))
    assert list_points(classroom, student) == [15]


def test_import_page_warns_of_student_without_team(classroom):
    set_scheme(classroom, REPORT)
    table = make_file(f"Email,Report\n{classroom.add_student().email},12\n")
    page = create_web_client(classroom.instructor).post(
        "/c/pets/manage/marking/report/import/", {"file": table, "save": ""}, follow=True
    )
    assert "Skipped, because not in a graded team: Student 1." in page.text
