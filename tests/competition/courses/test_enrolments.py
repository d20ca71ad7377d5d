"""Joining by code and by invitation, and concurrent changes to a course's people."""

from functools import partial

import pytest
from django.test import Client

from competition.accounts.services import add_verified_account
from competition.accounts.tokens import create_token, find_token_by_secret
from competition.common.permissions import get_course_viewer
from competition.courses.enrolments import (
    accept_invitation,
    add_to_roster,
    invite_person,
    join_course_by_code,
    unbind_account,
    update_enrolment,
)
from competition.invitations.selectors import get_invitation_path
from competition.models import Role, User
from tests.support.accounts import sign_up
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_predictions
from tests.support.concurrency import run_concurrently

EMAIL = "listed@example.edu"


def create_user_joined_by_code(classroom, email="stranger@example.org"):
    user = add_verified_account(email)
    join_course_by_code(user, classroom.course.join_code)
    return user


def get_access_statuses(user):
    client = create_api_client(user)
    return {
        create_web_client(user).get("/c/pets/data/").status_code,
        client.get("/api/v1/courses/ml/").status_code,
        client.get("/api/v1/competitions/pets/files/").status_code,
        client.post(
            "/api/v1/competitions/pets/check/", {"file": make_predictions()}, format="multipart"
        ).status_code,
    }


def test_join_course_by_code_waits_for_confirmation_in_course_with_roster(classroom):
    invite_person(classroom.staff, EMAIL)
    user = add_verified_account("stranger@example.org")
    page = create_web_client(user).post("/", {"code": classroom.course.join_code}, follow=True)
    assert page.status_code == 200
    assert "is waiting for an instructor" in page.text
    client = create_api_client(user)
    assert client.post("/api/v1/join/", {"code": classroom.course.join_code}).status_code == 202
    assert get_access_statuses(user) == {403}
    response = client.post(
        "/api/v1/competitions/pets/submissions/", {"file": make_predictions()}, format="multipart"
    )
    assert response.json()["code"] == "awaiting_confirmation"
    assert [client.get(f"/api/v1/{route}/").json()["results"] for route in ("courses", "competitions")] == [
        [],
        [],
    ]
    add_to_roster(classroom.staff, user.enrolments.get().pk)
    assert get_access_statuses(user) == {200}


def test_join_course_by_code_admits_without_roster_and_keeps_access(classroom):
    user = create_user_joined_by_code(classroom)
    invite_person(classroom.staff, EMAIL)
    join_course_by_code(user, classroom.course.join_code)
    assert get_access_statuses(user) == {200}


@pytest.mark.parametrize("proof", ["invitation", "verified address", "roster row"])
def test_pending_joiner_is_admitted_by_proof_of_identity(classroom, proof):
    row, _ = invite_person(classroom.staff, EMAIL), sign_up(EMAIL)
    user = User.objects.get(email=EMAIL)
    join_course_by_code(user, classroom.course.join_code)
    if proof == "invitation":
        accept_invitation(user, row.invitation)
    elif proof == "verified address":
        user = add_verified_account(EMAIL)
    else:
        add_to_roster(classroom.staff, user.enrolments.get().pk, row.pk)
    assert (user.enrolments.get(), get_access_statuses(user)) == (row, {200})


def test_update_enrolment_restores_declined_joiner_without_access(classroom):
    invite_person(classroom.staff, EMAIL)
    user = create_user_joined_by_code(classroom)
    for dropped in (True, False):
        update_enrolment(classroom.staff, user.enrolments.get().pk, dropped=dropped)
    assert get_access_statuses(user) == {403}


def test_update_enrolment_binds_restored_row_to_newly_verified_email(classroom):
    row = invite_person(classroom.staff, EMAIL)
    update_enrolment(classroom.staff, row.pk, dropped=True)
    user = add_verified_account(EMAIL)
    assert update_enrolment(classroom.staff, row.pk, dropped=False).user == user


def test_used_invitation_shows_error_and_redirects_its_user_to_course(classroom):
    row = invite_person(classroom.staff, EMAIL)
    path = get_invitation_path(classroom.staff, row)
    assert sign_up(EMAIL, path).get(path)["Location"] == "/courses/ml/"
    assert "has already been used" in Client().get(path).text
    response = create_api_client(add_verified_account("other@example.org")).post(
        f"/api/v1/invitations/{row.invitation}/"
    )
    assert (response.status_code, "has already been used" in response.json()["detail"]) == (404, True)


def test_unbind_account_removes_it_from_shared_team_of_open_competition(db):
    classroom = Classroom(open_to_outsiders=True)
    team, (wrong_account, member) = classroom.add_team("Owls")
    unbind_account(classroom.staff, wrong_account.enrolments.get().pk)
    assert (classroom.get_viewer(wrong_account).team, list(team.members)) == (None, [member])


def test_unbind_account_invalidates_used_invitation(classroom):
    row = invite_person(classroom.staff, EMAIL)
    path = get_invitation_path(classroom.staff, row)
    sign_up("wrong@example.org", path)
    unbind_account(classroom.staff, row.pk)
    assert Client().get(path).status_code == 404


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
class TestConcurrentRequests:
    @pytest.mark.parametrize(
        "action",
        [
            partial(update_enrolment, role=Role.STUDENT),
            partial(update_enrolment, dropped=True),
            unbind_account,
        ],
        ids=["demote", "drop", "unbind"],
    )
    def test_two_instructors_cannot_remove_each_other(self, action):
        classroom = Classroom()
        users = [classroom.instructor, classroom.add_student(Role.INSTRUCTOR)]
        results = run_concurrently(
            [
                partial(action, get_course_viewer(actor, "ml"), target.enrolments.get().pk)
                for actor, target in (users, users[::-1])
            ]
        )
        assert results.count("instructor_only") == 1
        assert (
            classroom.course.enrolments.active().filter(role=Role.INSTRUCTOR).exclude(user=None).count() == 1
        )

    def test_invite_person_adds_one_row(self):
        classroom = Classroom()
        viewers = [get_course_viewer(classroom.instructor, "ml") for _ in range(4)]
        results = run_concurrently([partial(invite_person, viewer, EMAIL) for viewer in viewers])
        assert (results.count("already_listed"), classroom.course.enrolments.filter(email=EMAIL).count()) == (
            3,
            1,
        )

    def test_invitation_and_code_give_one_enrolment(self):
        classroom, user = Classroom(), add_verified_account("private@example.org")
        row = invite_person(classroom.staff, EMAIL)
        accept = partial(accept_invitation, user, row.invitation)
        run_concurrently([accept, partial(join_course_by_code, user, classroom.course.join_code)] * 2)
        assert user.enrolments.get() == row

    def test_invitation_creates_one_account(self):
        classroom = Classroom()
        path = get_invitation_path(classroom.staff, invite_person(classroom.staff, EMAIL))
        run_concurrently([partial(sign_up, email, path) for email in (EMAIL, EMAIL, "other@example.org")])
        assert User.objects.exclude(pk=classroom.instructor.pk).get().enrolments.count() == 1

    def test_create_token_gives_working_tokens(self):
        user = add_verified_account(EMAIL)
        created = run_concurrently([partial(create_token, user, "Laptop")] * 2)
        assert [find_token_by_secret(secret) for _, secret in created] == [token for token, _ in created]


def test_unverified_email_does_not_bind_roster_row(classroom):
    row = invite_person(classroom.staff, "listed@example.edu")
    client = sign_up("Listed@example.edu")
    assert client.get("/courses/ml/").status_code == 404
    client.post("/", {"code": classroom.course.join_code})
    assert client.get("/courses/ml/").status_code == 403
    row.refresh_from_db()
    assert row.user is None


def test_add_to_roster_binds_code_joiner_to_roster_row(classroom):
    row = invite_person(classroom.staff, "listed@example.edu")
    user = add_verified_account("other@example.org")
    join_course_by_code(user, classroom.course.join_code)
    add_to_roster(classroom.staff, user.enrolments.get().pk, row.pk)
    assert user.enrolments.get() == row


def test_accept_invitation_does_not_demote_assistant_who_joined_by_code(classroom):
    user = add_verified_account("assistant@example.org")
    join_course_by_code(user, classroom.course.join_code)
    update_enrolment(classroom.staff, user.enrolments.get().pk, role=Role.ASSISTANT)
    with assert_raises_code("already_enrolled"):
        accept_invitation(user, invite_person(classroom.staff, "listed@example.edu").invitation)
    assert user.enrolments.get().role == Role.ASSISTANT


def test_dropped_student_has_no_access_and_cannot_rejoin_by_code(classroom):
    student = classroom.add_student()
    update_enrolment(classroom.staff, student.enrolments.get().pk, dropped=True)
    assert create_web_client(student).get("/c/pets/").status_code == 404
    with assert_raises_code("dropped"):
        join_course_by_code(student, classroom.course.join_code)
