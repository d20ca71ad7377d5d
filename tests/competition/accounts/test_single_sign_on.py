"""OpenID Connect, against a real provider on loopback."""

import pytest
from django.test import Client

from competition.accounts.services import add_verified_account
from competition.courses.enrolments import invite_person
from competition.invitations.selectors import get_invitation_path
from competition.models import User
from tests.support.accounts import is_signed_in, sign_in, sign_up
from tests.support.classroom import create_api_client
from tests.support.oidc_provider import LOGIN_PATH, sign_on
from tests.support.site import find_free_port

pytestmark = pytest.mark.usefixtures("configure_sso")

EMAIL = "listed@example.edu"
VERIFIED_CLAIMS = {"name": "Listed Student", "email": "Listed@example.edu", "email_verified": True}


@pytest.fixture
def enrolment(classroom):
    return invite_person(classroom.staff, EMAIL)


def has_course_access(client):
    return client.get("/courses/ml/").status_code == 200


@pytest.mark.parametrize(
    ("claims", "trust_email", "expected"),
    [
        ({"email_verified": True}, "", True),
        ({"email_verified": "true"}, "", True),
        ({"email_verified": False}, "", False),
        ({"email_verified": False}, "1", False),
        ({"email_verified": "false"}, "1", False),
        ({}, "", False),
        ({}, "1", True),
        ({"xms_edov": True}, "", True),
        ({"xms_edov": False}, "1", False),
    ],
)
def test_sign_on_claims_roster_row_only_with_verified_address(
    enrolment, configure_sso, claims, trust_email, expected
):
    configure_sso(HELDOUT_OIDC_TRUST_EMAIL=trust_email)
    client = sign_on("student", {"name": "Listed Student", "email": EMAIL, **claims})
    assert (is_signed_in(client), has_course_access(client)) == (True, expected)


def test_sign_on_accepts_issuer_with_trailing_slash(enrolment, configure_sso, issuer, settings):
    configure_sso(HELDOUT_OIDC_ISSUER=f"{issuer}/")
    assert settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]["settings"]["server_url"] == issuer
    assert "Continue with Campus" in Client().get("/accounts/login/").text
    assert has_course_access(sign_on("student", VERIFIED_CLAIMS))


def test_sign_on_verifies_existing_password_account(enrolment):
    sign_up(EMAIL)
    client = sign_on("student", VERIFIED_CLAIMS)
    assert has_course_access(client)
    assert "have been revoked" in client.landing_page.text
    assert User.objects.filter(email=EMAIL).count() == 1


def test_sign_on_keeps_credentials_of_verified_account(enrolment):
    sign_up(EMAIL)
    sign_on("student", VERIFIED_CLAIMS)
    api_client = create_api_client(User.objects.get(email=EMAIL))
    sign_on("student", VERIFIED_CLAIMS)
    assert api_client.get("/api/v1/me/").status_code == 200


def test_sign_on_with_false_claim_cannot_open_existing_account(classroom, configure_sso):
    configure_sso(HELDOUT_OIDC_TRUST_EMAIL="1")
    client = sign_on("stranger", {"email": classroom.instructor.email, "email_verified": False})
    assert not is_signed_in(client)
    page = client.post(
        "/accounts/3rdparty/signup/", {"name": "Stranger", "email": classroom.instructor.email}
    )
    assert "Sign in with its password" in page.text


@pytest.mark.parametrize("claims", [{}, {"email": EMAIL}], ids=["no address", "taken address"])
def test_sign_on_without_usable_address_asks_for_one(claims):
    sign_up(EMAIL)
    client = sign_on("student", {"name": "Student", **claims})
    client.post("/accounts/3rdparty/signup/", {"name": "Student", "email": "own@example.org"})
    assert is_signed_in(client)
    user = User.objects.get(socialaccount__uid="student")
    assert [user.email] == [address.email for address in user.emailaddress_set.all()] == ["own@example.org"]


def test_connect_verifies_address_and_keeps_password(enrolment):
    client = sign_on("student", VERIFIED_CLAIMS, client=sign_up(EMAIL), process="connect")
    assert has_course_access(client)
    assert is_signed_in(sign_in(EMAIL))


def test_sign_on_from_invitation_page_lands_on_course(classroom, enrolment):
    client = sign_on("student", VERIFIED_CLAIMS, next=get_invitation_path(classroom.staff, enrolment))
    assert client.landing_page.request["PATH_INFO"] == "/courses/ml/"


def test_sign_on_frees_address_that_another_account_has_pending(enrolment, mail_server):
    other_client = Client()
    other_client.force_login(add_verified_account("other@example.edu"))
    other_client.post("/accounts/email/", {"email": EMAIL})
    assert has_course_access(sign_on("student", VERIFIED_CLAIMS))
    assert not has_course_access(other_client)


def test_sign_on_reports_unreachable_provider(configure_sso):
    configure_sso(HELDOUT_OIDC_ISSUER=f"http://127.0.0.1:{find_free_port()}")
    assert "Single sign-on did not work" in Client().post(LOGIN_PATH).text
