"""Revocation of credentials when an account's password or owner changes."""

import pytest
from django.test import Client

from competition.accounts.links import create_reset_path
from competition.accounts.services import add_verified_account
from competition.accounts.setup import get_setup_path
from competition.accounts.tokens import create_token
from competition.common.permissions import get_course_viewer
from competition.courses.enrolments import invite_person, join_course_by_code
from competition.models import Role, User
from competition.notifications import ical
from tests.support.accounts import NEW_PASSWORD, PASSWORD, is_signed_in, reset_password, sign_in, sign_up
from tests.support.assertions import assert_raises_code
from tests.support.classroom import create_api_client, create_web_client
from tests.support.oidc_provider import sign_on

EMAIL = "lecturer@example.edu"


def take_over_by_emailed_reset(mail_server):
    mail_server.collect_messages()
    Client().post("/accounts/password/reset/", {"email": EMAIL})
    reset_password(mail_server.collect_link(EMAIL))


def take_over_by_operator_link(mail_server):
    reset_password(create_reset_path(User.objects.get(email=EMAIL)))


def take_over_by_single_sign_on(mail_server):
    sign_on("owner", {"email": EMAIL, "email_verified": True})


def take_over_by_user_add(mail_server):
    add_verified_account(EMAIL)


def create_secrets(classroom, user):
    """Create a token and a calendar feed for `user`. Return a function that gets their HTTP statuses."""
    join_course_by_code(user, classroom.course.join_code)
    api_client, feed_path = (
        create_api_client(user),
        ical.get_calendar_feed_path(get_course_viewer(user, "ml")),
    )
    return lambda: (api_client.get("/api/v1/me/").status_code, Client().get(feed_path).status_code)


@pytest.mark.parametrize(
    "take_over_account",
    [
        take_over_by_emailed_reset,
        take_over_by_operator_link,
        take_over_by_single_sign_on,
        take_over_by_user_add,
    ],
)
def test_takeover_revokes_every_credential(classroom, mail_server, configure_sso, take_over_account):
    other_identity = ("first-holder", {"email": "first-holder@example.org", "email_verified": True})
    web_client = sign_on(*other_identity, client=sign_up(EMAIL), process="connect")
    get_statuses = create_secrets(classroom, User.objects.get(email=EMAIL))
    assert get_statuses() == (200, 200)
    take_over_account(mail_server)
    assert get_statuses() == (401, 404)
    assert not is_signed_in(web_client)
    assert not is_signed_in(sign_in(EMAIL))
    assert EMAIL not in sign_on(*other_identity).get("/account/").text


def test_password_change_revokes_secrets_and_keeps_own_session(classroom):
    client, other_client = sign_up(EMAIL), sign_in(EMAIL)
    get_statuses = create_secrets(classroom, User.objects.get(email=EMAIL))
    fields = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    assert "have been revoked" in client.post("/accounts/password/change/", fields, follow=True).text
    assert get_statuses() == (401, 404)
    assert (is_signed_in(client), is_signed_in(other_client)) == (True, False)


def test_set_first_password_keeps_tokens(classroom):
    api_client = create_api_client(classroom.instructor)
    create_web_client(classroom.instructor).post(
        "/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD}
    )
    assert is_signed_in(sign_in(classroom.instructor.email))
    assert api_client.get("/api/v1/me/").status_code == 200


def test_password_reset_cancels_pending_email_change(mail_server):
    user = add_verified_account(EMAIL)
    create_web_client(user).post("/accounts/email/", {"email": "elsewhere@example.org"})
    user.refresh_from_db()
    reset_password(create_reset_path(user))
    assert [address.email for address in user.emailaddress_set.all()] == [EMAIL]


def test_create_token_rejects_request_from_before_password_change(db):
    sign_up(EMAIL)
    authenticated_user = User.objects.get(email=EMAIL)
    add_verified_account(EMAIL)
    with assert_raises_code("password_changed"):
        create_token(authenticated_user, "Laptop")


def test_verify_email_rejects_link_opened_outside_its_account(classroom, mail_server):
    invite_person(classroom.staff, EMAIL, role=Role.INSTRUCTOR)
    first_holder = sign_up(EMAIL)
    link_path = mail_server.collect_link(EMAIL)
    assert "reset the password" in Client().post(link_path).text
    assert create_web_client(classroom.add_student()).post(link_path).status_code == 403
    assert first_holder.get("/courses/ml/").status_code == 404


def test_add_verified_account_keeps_operator_password(db):
    sign_up(EMAIL, get_setup_path())
    add_verified_account(EMAIL)
    assert is_signed_in(sign_in(EMAIL))


def test_add_verified_account_revokes_access_of_previous_holder(classroom):
    row, previous_client = invite_person(classroom.staff, "listed@example.edu"), sign_up("listed@example.edu")
    user = add_verified_account("listed@example.edu")
    assert user.enrolments.get() == row
    assert not is_signed_in(previous_client)
    assert not user.check_password(PASSWORD)
