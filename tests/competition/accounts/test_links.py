"""The set-up link, one-time sign-in links and password reset links."""

import pytest
from django.test import Client

from competition.accounts.links import create_sign_in_path, create_student_reset_path
from competition.accounts.services import add_verified_account
from competition.accounts.setup import get_setup_path
from competition.courses.enrolments import invite_person
from competition.models import User
from tests.support.accounts import PASSWORD, is_signed_in, sign_up
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom

pytestmark = pytest.mark.django_db


def test_setup_link_creates_one_operator_and_then_expires():
    path = get_setup_path()
    assert Client().get("/setup/a-guess/").status_code == 404
    sign_up("first@example.edu", path)
    sign_up("second@example.edu", path)
    assert list(User.objects.values_list("email", "is_operator", "can_teach")) == [
        ("first@example.edu", True, True)
    ]


def test_sign_in_link_survives_preview_and_works_once():
    path = create_sign_in_path(add_verified_account("student@example.edu"))
    assert Client().get(path).status_code == 200
    first, second = Client(), Client()
    first.post(path)
    assert second.post(path).status_code == 403
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_student_reset_link_sets_password_once(classroom):
    student = classroom.add_student()
    path = create_student_reset_path(classroom.staff, student.enrolments.get().pk)
    for password in (PASSWORD, "another long phrase"):
        client = Client()
        form_path = client.get(path, follow=True).request["PATH_INFO"]
        client.post(form_path, {"password1": password, "password2": password})
    student.refresh_from_db()
    assert student.check_password(PASSWORD)


def test_student_reset_link_rejects_account_used_in_another_course(classroom):
    other_classroom = Classroom("rival", "rival-pets")
    for user in (classroom.instructor, classroom.add_student()):
        row = invite_person(other_classroom.staff, user.email)
        with assert_raises_code("ask_operator"):
            create_student_reset_path(other_classroom.staff, row.pk)


def test_reset_page_without_mail_server_refers_to_instructor():
    assert "Ask your instructor" in Client().get("/accounts/password/reset/").text
