"""Changing and verifying an email address, and the emails of the account pages."""

import pytest
import time_machine
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.utils import timezone

from competition.accounts.links import create_reset_path
from competition.accounts.services import add_verified_account
from competition.common.mail import OUTAGE_PAUSE
from competition.courses.enrolments import invite_person
from competition.invitations.selectors import get_invitation_path
from competition.models import User
from tests.support.accounts import is_signed_in, reset_password, sign_in, sign_up
from tests.support.classroom import create_web_client
from tests.support.mail_server import EVERY_ADDRESS, HANG

pytestmark = pytest.mark.django_db

EMAIL = "listed@example.edu"


def post_email_change(client, email):
    return client.post("/accounts/email/", {"email": email}, follow=True)


@pytest.fixture(params=["stopped", "rejecting", "hanging"])
def failing_mail_server(request, mail_server, settings):
    if request.param == "stopped":
        mail_server.stop()
    elif request.param == "rejecting":
        mail_server.rcpt_replies[EVERY_ADDRESS] = "554 Relay access denied"
    else:
        mail_server.rcpt_replies[EVERY_ADDRESS] = HANG
        settings.MAILERS["default"]["OPTIONS"]["timeout"] = 0.2
    return mail_server


def test_change_email_corrects_unverified_accounts_without_mail_server():
    for name in ("first", "second"):
        page = post_email_change(sign_up(f"{name}@exampel.edu"), f"{name.title()}@example.edu")
        assert f"Your email address is {name}@example.edu." in page.text
        assert "Sent a verification link" not in page.text
        assert is_signed_in(sign_in(f"{name}@example.edu"))
        assert not is_signed_in(sign_in(f"{name}@exampel.edu"))
    assert sorted(User.objects.values_list("email", flat=True)) == ["first@example.edu", "second@example.edu"]


def test_change_email_rejects_address_of_another_account():
    sign_up(EMAIL)
    assert (
        "Another account has the email address" in post_email_change(sign_up("own@example.edu"), EMAIL).text
    )


def test_change_email_rejects_verified_account_without_mail_server():
    user = add_verified_account(EMAIL)
    post_email_change(create_web_client(user), "other@example.edu")
    assert [address.email for address in user.emailaddress_set.all()] == [EMAIL]


def test_change_email_invalidates_link_of_previous_address(classroom, mail_server):
    invite_person(classroom.staff, EMAIL)
    client = sign_up("own@example.org")
    previous_link = mail_server.collect_link("own@example.org")
    post_email_change(client, EMAIL)
    assert client.post(previous_link).status_code == 403
    assert client.get("/courses/ml/").status_code == 404
    client.post(mail_server.collect_link(EMAIL))
    assert client.get("/courses/ml/").status_code == 200


def test_change_email_keeps_verified_address_until_new_one_is_verified(mail_server):
    user = add_verified_account(EMAIL)
    client = create_web_client(user)
    post_email_change(client, "new@example.edu")
    link_path = mail_server.collect_link("new@example.edu")
    Client().post("/accounts/password/reset/", {"email": "new@example.edu"})
    assert (User.objects.get().email, mail_server.collect_messages()) == (EMAIL, {})
    client.post(link_path)
    assert User.objects.get().email == "new@example.edu"
    assert list(user.emailaddress_set.values_list("email", "verified", "primary")) == [
        ("new@example.edu", True, True)
    ]


def test_migration_restores_blank_email():
    sign_up(EMAIL)
    User.objects.update(email="")
    migrations = MigrationLoader(None).disk_migrations
    (migration,) = (migrations[key] for key in migrations if key[1].endswith("restore_blank_emails"))
    migration.operations[0].code(apps, None)
    assert User.objects.get().email == EMAIL


def test_invited_signup_enrols_with_warning_while_email_fails(classroom, failing_mail_server):
    page = sign_up(
        EMAIL, get_invitation_path(classroom.staff, invite_person(classroom.staff, EMAIL))
    ).signup_page
    assert (page.status_code, page.request["PATH_INFO"]) == (200, "/courses/ml/")
    assert "could not be sent" in page.text
    assert "Sent a verification link" not in page.text


def test_password_reset_reports_failed_email(failing_mail_server):
    add_verified_account(EMAIL)
    page = Client().post("/accounts/password/reset/", {"email": EMAIL})
    assert page.status_code == 200
    assert "The link could not be sent" in page.text


def test_verification_email_can_be_resent_after_outage(mail_server):
    mail_server.stop()
    client = sign_up(EMAIL)
    mail_server.start()
    client.post("/accounts/email/", {"action_send": "yes"})
    assert "Verified" in client.post(mail_server.collect_link(EMAIL), follow=True).text


def test_send_email_skips_server_during_pause_after_timeout(mail_server, settings):
    add_verified_account(EMAIL)
    mail_server.rcpt_replies[EMAIL] = HANG
    options = settings.MAILERS["default"]["OPTIONS"]
    options["timeout"] = 0.2
    Client().post("/accounts/password/reset/", {"email": EMAIL})
    mail_server.rcpt_replies, options["timeout"] = {}, 10
    Client().post("/accounts/password/reset/", {"email": EMAIL})
    assert mail_server.collect_messages() == {}
    with time_machine.travel(timezone.now() + OUTAGE_PAUSE):
        Client().post("/accounts/password/reset/", {"email": EMAIL})
        assert set(mail_server.collect_messages()) == {EMAIL}


def test_password_reset_without_mail_server_reports_no_email():
    add_verified_account(EMAIL)
    assert (
        "cannot send email" in Client().post("/accounts/password/reset/", {"email": EMAIL}, follow=True).text
    )


def test_used_reset_link_shows_expiry_page():
    link_path = create_reset_path(add_verified_account(EMAIL))
    reset_password(link_path)
    page = Client().get(link_path).text
    assert "This link has expired" in page
    assert "Bad Token" not in page


def test_allauth_pages_use_own_templates(configure_sso):
    signed_in_paths = [
        "logout",
        "email",
        "password/change",
        "reauthenticate",
        "3rdparty",
        "3rdparty/login/error",
    ]
    anonymous_paths = [
        *("login", "signup", "inactive", "confirm-email", "confirm-email/wrong", "oidc/sso/login"),
        *("password/reset", "password/reset/done", "password/reset/key/done", "password/reset/key/1-wrong"),
        "3rdparty/login/cancelled",
    ]
    for client, paths in [(sign_up(EMAIL), signed_in_paths), (Client(), anonymous_paths)]:
        for path in paths:
            page = client.get(f"/accounts/{path}/")
            assert "site-packages" not in page.templates[0].origin.name, path
