"""Importing a roster into a course."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.accounts.services import add_verified_account
from competition.courses.enrolments import (
    accept_invitation,
    invite_person,
    join_course_by_code,
    update_enrolment,
)
from competition.models import AuditEntry, User
from tests.support.classroom import create_api_client, create_web_client, make_file

ROSTER_API_URL = "/api/v1/courses/ml/roster/"


@pytest.fixture
def post_roster(classroom):
    client = create_api_client(classroom.instructor)
    return lambda text, **fields: client.post(ROSTER_API_URL, {"file": make_file(text), **fields})


def list_roster_emails(classroom):
    return sorted(classroom.course.enrolments.roster().values_list("email", flat=True))


@pytest.mark.parametrize("header", ["email\n", ""])
def test_import_accepts_list_of_email_addresses(classroom, post_roster, header):
    response = post_roster(f"{header}Student1@Example.edu\nstudent2@example.edu\n")
    assert (response.status_code, response.json()["summary"]) == (200, "2 added")
    assert list_roster_emails(classroom) == ["student1@example.edu", "student2@example.edu"]


def test_import_dry_run_returns_same_diff_and_saves_nothing(classroom, post_roster):
    post_roster("email,name\nstudent1@example.edu,Old\nstudent2@example.edu,Student 2\n")
    text = "email,name\nstudent1@example.edu,Student 1\nstudent3@example.edu,Student 3\n"
    preview = post_roster(text, dry_run="true", drop="missing").json()
    assert list_roster_emails(classroom) == ["student1@example.edu", "student2@example.edu"]
    assert preview == post_roster(text, drop="missing").json()
    assert preview["summary"] == "1 added, 1 changed, 1 dropped"
    assert preview["changed"][0]["edits"] == [{"field": "name", "old": "Old", "new": "Student 1"}]
    assert preview["dropped"][0]["email"] == "student2@example.edu"
    assert list_roster_emails(classroom) == ["student1@example.edu", "student3@example.edu"]


def build_roster_csv(numbers, group=""):
    rows = (
        f"Student {number},student{number}@example.edu,{number:06},Section {number % 2},{group}\n"
        for number in numbers
    )
    return "Name,Email,Student number,Section,Group\n" + "".join(rows)


def get_roster_row(classroom, number):
    return classroom.course.enrolments.get(email=f"student{number}@example.edu", on_roster=True)


@pytest.mark.parametrize(
    ("options", "expected_numbers"),
    [({}, [1, 2, 3, 4, 5]), ({"drop": "sections"}, [1, 2, 4, 5]), ({"drop": "missing"}, [1, 5])],
)
def test_import_drops_students_by_drop_policy(classroom, post_roster, options, expected_numbers):
    post_roster(build_roster_csv([1, 2, 3, 4]))
    response = post_roster(build_roster_csv([1, 5]), **options).json()
    assert list_roster_emails(classroom) == [f"student{number}@example.edu" for number in expected_numbers]
    assert len(response["missing"]) == len(expected_numbers) - 2


@pytest.mark.both_databases
def test_import_restores_dropped_student_with_same_row_and_account(classroom, post_roster):
    user = add_verified_account("student2@example.edu")
    post_roster(build_roster_csv([1, 2]))
    before = get_roster_row(classroom, 2)
    post_roster(build_roster_csv([1]), drop="missing")
    assert create_api_client(user).get("/api/v1/courses/ml/").status_code == 404
    assert post_roster(build_roster_csv([1]), drop="missing").json()["summary"] == "nothing changed"
    assert post_roster(build_roster_csv([1, 2, 3])).json()["summary"] == "1 added, 1 restored"
    assert classroom.course.enrolments.roster().get(user=user).pk == before.pk
    assert create_api_client(user).get("/api/v1/courses/ml/").status_code == 200


def test_import_does_not_bind_unverified_email_or_name(classroom, post_roster):
    unverified_user = User.objects.create(email="student1@example.edu", name="Student 1")
    verified_user = add_verified_account("student2@example.edu")
    for user in (unverified_user, verified_user):
        join_course_by_code(user, classroom.course.join_code)
    assert post_roster(build_roster_csv([1, 2]), drop="missing").json()["summary"] == "2 added"
    assert (get_roster_row(classroom, 1).user, get_roster_row(classroom, 2).user) == (None, verified_user)
    assert list(unverified_user.enrolments.values_list("on_roster", "dropped")) == [(False, False)]


def test_import_never_changes_staff(classroom, post_roster):
    joined_user = add_verified_account("student2@example.edu")
    join_course_by_code(joined_user, classroom.course.join_code)
    update_enrolment(classroom.staff, joined_user.enrolments.get().pk, role="assistant")
    classroom.add_assistant()
    before = list(classroom.course.enrolments.values())
    response = post_roster(
        f"{build_roster_csv([1, 2])}Teacher,{classroom.instructor.email},,,\n", drop="missing"
    ).json()
    assert [skipped["reason"] for skipped in response["skipped"]] == ["is on the course's staff"] * 2
    assert list(classroom.course.enrolments.exclude(role="student").values()) == before
    assert list_roster_emails(classroom) == ["student1@example.edu"]


def test_import_matches_verified_email_of_bound_account(classroom, post_roster):
    post_roster("Username\nstu1\n")
    user = add_verified_account("student1@example.edu")
    accept_invitation(user, classroom.course.enrolments.roster().get().invitation)
    assert post_roster(build_roster_csv([1])).json()["summary"] == "1 changed"
    assert (get_roster_row(classroom, 1).user, get_roster_row(classroom, 1).username) == (user, "stu1")


def test_import_replaces_invitation_of_corrected_email(classroom, post_roster):
    post_roster(build_roster_csv([1, 2]).replace("student1@", "wrong@"))
    invitations = set(classroom.course.enrolments.roster().values_list("invitation", flat=True))
    post_roster(build_roster_csv([1, 2], group="Red"))
    assert get_roster_row(classroom, 1).invitation not in invitations
    assert get_roster_row(classroom, 2).invitation in invitations


def test_import_groups_form_teams_and_later_change_adds_note(classroom, post_roster):
    classroom.update_competition(teams_from_groups=True)
    for number in (1, 2, 3):
        add_verified_account(f"student{number}@example.edu")
    post_roster(build_roster_csv([1, 2, 3]))
    post_roster(build_roster_csv([1, 2], group="Red"))
    post_roster(build_roster_csv([1, 2, 3]))
    assert [
        classroom.submit(get_roster_row(classroom, number).user, score=False).team.name
        for number in (1, 2, 3)
    ] == [
        "Red",
        "Red",
        "Student 3",
    ]
    response = post_roster("Name,Group\nStudent 1,\nStudent 3,Red\n").json()
    assert [get_roster_row(classroom, number).group for number in (1, 2, 3)] == ["", "Red", "Red"]
    assert response["notes"] == [
        "Students who have a team in “Pets” stay in it. Move them on its Teams page."
    ]


@pytest.mark.both_databases
def test_import_of_exported_roster_changes_nothing(classroom, post_roster):
    post_roster(build_roster_csv(range(5), group="=Red") + '"Öne, =1+1",,007,,\n-2+3,+tag@example.edu,7,,\n')
    invite_person(classroom.staff, "invited@example.edu", "'@Student  9")
    before, audit_entry_count = list(classroom.course.enrolments.values()), AuditEntry.objects.count()
    content = create_api_client(classroom.instructor).get(ROSTER_API_URL).getvalue()
    assert b",000003," in content
    assert b",=Red" not in content
    assert post_roster(content, drop="missing").json()["unchanged"] == 8
    assert (list(classroom.course.enrolments.values()), AuditEntry.objects.count()) == (
        before,
        audit_entry_count,
    )


def test_import_maps_unknown_columns_by_title_or_number(classroom, post_roster):
    text = "Kód,Jméno,Team\n0042,Student 1,Red\n"
    error = post_roster(text).json()
    assert (error["code"], "'Kód', 'Jméno' and 'Team'" in error["detail"]) == ("unknown_columns", True)
    assert "no single column 'Nope'" in post_roster(text, username_column="Nope").json()["detail"]
    post_roster(text, student_number_column="kod", name_column="2", group_column="")
    post_roster("stu2\n", username_column="1", has_header="false")
    rows = classroom.course.enrolments.roster().values_list("name", "student_number", "username", "group")
    assert list(rows) == [("", "", "stu2", ""), ("Student 1", "0042", "", "")]


@pytest.mark.parametrize(
    "content", [b"", b"email\n", b"%PDF-1.7", b"\0\xff\xfe", b"email\na@example.edu\noops\n"]
)
def test_import_of_invalid_file_changes_nothing(classroom, post_roster, content):
    post_roster(build_roster_csv([1]))
    assert post_roster(content, drop="missing").status_code == 400
    assert list_roster_emails(classroom) == ["student1@example.edu"]


def test_import_page_rejects_outdated_preview(classroom, post_roster):
    client, page_url = create_web_client(classroom.instructor), "/courses/ml/people/import/"
    fingerprint = (
        client.post(page_url, {"file": make_file(build_roster_csv([1, 2]))}).context["diff"].fingerprint
    )
    post_roster(build_roster_csv([1]))
    second_preview = client.post(
        page_url, {"file": make_file(build_roster_csv([1, 2])), "apply": fingerprint}
    )
    assert "has changed since the preview" in second_preview.text
    assert list_roster_emails(classroom) == ["student1@example.edu"]
    client.post(
        page_url,
        {"file": make_file(build_roster_csv([1, 2])), "apply": second_preview.context["diff"].fingerprint},
    )
    assert len(list_roster_emails(classroom)) == 2


def test_import_page_ignores_options_chosen_for_another_file(classroom, post_roster):
    post_roster(build_roster_csv([1, 2]))
    client, page_url = create_web_client(classroom.instructor), "/courses/ml/people/import/"
    digest = client.post(page_url, {"file": make_file(build_roster_csv([1]))}).context["digest"]
    options = {"digest": digest, "has_header": "on", "email": "2", "drop": "missing"}
    previews = [
        client.post(page_url, {"file": make_file(build_roster_csv([number])), **options}).context["diff"]
        for number in (1, 2)
    ]
    assert [len(preview.dropped) for preview in previews] == [1, 0]


def test_import_query_count_is_independent_of_class_size(classroom, post_roster):
    def count_queries(first_number, size):
        post_roster(build_roster_csv(range(first_number, first_number + size)), drop="missing")
        with CaptureQueriesContext(connection) as captured:
            response = post_roster(
                build_roster_csv(range(first_number + size // 2, first_number + 2 * size), group="Red"),
                drop="missing",
            )
        assert response.json()["summary"] == f"{size} added, {size // 2} changed, {size // 2} dropped"
        return len(captured)

    # SQLite takes about 80 rows in one statement.
    assert count_queries(0, 4) == count_queries(100, 70)
