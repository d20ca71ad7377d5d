"""Confirming a user who joined by course code, against a roster that has no email addresses."""

import re

import pytest

from competition.courses.enrolments import add_to_roster, join_course_by_code, update_enrolment
from competition.models import User
from tests.support.classroom import create_api_client, create_web_client, make_file

CANVAS_CSV = """Student,ID,SIS User ID,SIS Login ID,Section
"One, Ada",901,00123,aone,A
"Two, Ben Michael",902,00124,btwo,A
"Lee, Kim",903,00125,klee1,A
"Lee, Kim",904,00126,klee2,A
"""


def post_roster(classroom, **fields):
    return create_api_client(classroom.instructor).post(
        "/api/v1/courses/ml/roster/", {"file": make_file(CANVAS_CSV), **fields}
    )


def join_course(classroom, email, name):
    post_roster(classroom)
    user = User.objects.create(email=email, name=name)
    join_course_by_code(user, classroom.course.join_code)
    return classroom.course.enrolments.get(user=user)


def get_api_url(enrolment):
    return f"/api/v1/courses/ml/people/{enrolment.pk}/confirm/"


def get_default_option(classroom, enrolment):
    """Return the value that the person page posts as `roster_row_id` if the instructor changes nothing."""
    page = create_web_client(classroom.instructor).get(f"/courses/ml/people/{enrolment.pk}/").text
    select = re.search(r'<select id="roster-row".*?</select>', page, re.DOTALL)[0]
    return (re.search(r'value="(\w*)" selected', select) or re.search(r'value="(\w*)"', select))[1]


@pytest.mark.parametrize(
    ("email", "name", "expected_usernames"),
    [
        ("aone@example.edu", "", ["aone"]),
        ("00123@example.edu", "A.", ["aone"]),
        ("private@example.org", "ada one", ["aone"]),
        ("private@example.org", "Ben Two", ["btwo"]),
        ("private@example.org", "Kim Lee", ["klee1", "klee2"]),
        ("klee2@example.edu", "Kim Lee", ["klee2"]),
        ("private@example.org", "Abe One", []),
    ],
)
def test_confirm_route_lists_matching_rows(classroom, email, name, expected_usernames):
    rows = (
        create_api_client(classroom.instructor)
        .get(get_api_url(join_course(classroom, email, name)))
        .json()["results"]
    )
    assert [row["username"] for row in rows] == expected_usernames


def test_person_page_default_binds_matching_row_which_next_import_keeps(classroom):
    joiner = join_course(classroom, "private@example.org", "Ada One")
    fields = {"roster_row_id": get_default_option(classroom, joiner)}
    create_web_client(classroom.instructor).post(f"/courses/ml/people/{joiner.pk}/confirm/", fields)
    assert post_roster(classroom, drop="missing").json()["summary"] == "nothing changed"
    assert classroom.course.enrolments.roster().get(user=joiner.user).lms_id == "901"


@pytest.mark.parametrize("name", ["Kim Lee", "Somebody Else"])
def test_person_page_has_no_default_without_single_match(classroom, name):
    assert get_default_option(classroom, join_course(classroom, "private@example.org", name)) == ""


def test_confirm_route_adds_matching_user_only_for_explicit_null(classroom):
    client, url = (
        create_api_client(classroom.instructor),
        get_api_url(join_course(classroom, "private@example.org", "Ada One")),
    )
    response = client.post(url)
    assert (response.status_code, response.json()["code"]) == (409, "matching_roster_row")
    assert client.post(url, {"roster_row_id": None}, format="json").status_code == 200
    assert classroom.course.enrolments.roster().count() == 5


def test_people_page_finds_account_email(classroom):
    joiner = join_course(classroom, "private@example.org", "Ada One")
    add_to_roster(classroom.get_viewer(), joiner.pk, classroom.course.enrolments.get(username="aone").pk)
    page = create_web_client(classroom.instructor).get("/courses/ml/people/?q=private@").context["page"]
    assert [row.username for row in page] == ["aone"]


def test_stale_person_form_keeps_concurrent_drop(classroom):
    joiner = join_course(classroom, "private@example.org", "Ada One")
    client, url = create_web_client(classroom.instructor), f"/courses/ml/people/{joiner.pk}/"
    versions = client.get(url).context["form"]["shown_versions"].value()
    update_enrolment(classroom.get_viewer(), joiner.pk, dropped=True)
    client.post(f"{url}change/", {"role": "assistant", "shown_versions": versions})
    joiner.refresh_from_db()
    assert (joiner.role, joiner.dropped) == ("assistant", True)
