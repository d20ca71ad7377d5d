"""Forms that are posted after their session ended, or with an outdated CSRF token."""

import pytest
from django.test import Client
from django.urls import reverse

from competition.models import User
from tests.support.accounts import PASSWORD
from tests.support.classroom import make_predictions

PAGE_PATH = "/c/pets/submissions/?page=1"
PAGE_HEADERS = {"Referer": f"http://testserver{PAGE_PATH}"}
HTMX_HEADERS = {"HX-Request": "true", "HX-Current-URL": f"http://testserver{PAGE_PATH}#history"}


@pytest.fixture
def client(classroom):
    """A signed-in student's client that enforces CSRF checks."""
    user = classroom.add_student()
    user.set_password(PASSWORD)
    user.save()
    client = Client(enforce_csrf_checks=True)
    sign_in(client)
    return client


def get_csrf_token(client):
    return client.cookies["csrftoken"].value


def sign_in(client, login_url="/accounts/login/"):
    client.get(login_url)
    email = User.objects.get(can_teach=False).email
    fields = {"login": email, "password": PASSWORD, "csrfmiddlewaretoken": get_csrf_token(client)}
    return client.post(login_url, fields, follow=True)


def submit_file(client, csrf_token, headers):
    """Post a submission, and return the URL of the redirect."""
    fields = {"file": make_predictions(), "csrfmiddlewaretoken": csrf_token}
    response = client.post(reverse("submit", args=["pets"]), fields, headers=headers)
    return response["HX-Redirect" if "HX-Request" in headers else "Location"]


def assert_returned_to_page(classroom, page):
    assert (page.status_code, page.wsgi_request.get_full_path()) == (200, PAGE_PATH)
    assert "the file was not sent" in page.text
    assert not classroom.competition.submissions.exists()


@pytest.mark.parametrize("headers", [PAGE_HEADERS, HTMX_HEADERS], ids=["form", "htmx"])
@pytest.mark.parametrize("deleted_cookies", [["sessionid"], ["sessionid", "csrftoken"]], ids=str)
def test_post_without_session_returns_to_page_after_sign_in(classroom, client, headers, deleted_cookies):
    csrf_token = get_csrf_token(client)
    for name in deleted_cookies:
        del client.cookies[name]
    login_url = submit_file(client, csrf_token, headers)
    assert "nothing was sent" in client.get(login_url).text
    assert_returned_to_page(classroom, sign_in(client, login_url))
    assert "not sent" not in client.get(PAGE_PATH).text


@pytest.mark.parametrize("headers", [PAGE_HEADERS, HTMX_HEADERS], ids=["form", "htmx"])
def test_post_with_token_of_previous_sign_in_returns_to_page(classroom, client, headers):
    previous_token = get_csrf_token(client)
    del client.cookies["sessionid"]
    sign_in(client)
    assert_returned_to_page(classroom, client.get(submit_file(client, previous_token, headers)))


def test_post_without_referer_never_ends_in_405(client):
    del client.cookies["sessionid"]
    fields = {"csrfmiddlewaretoken": get_csrf_token(client)}
    page = sign_in(client, client.post("/c/pets/team/leave/", fields)["Location"])
    assert page.status_code == 200
    assert "was not sent" in page.text


def test_poll_without_session_redirects_window_to_sign_in(client):
    del client.cookies["sessionid"]
    page = sign_in(client, client.get("/c/pets/leaderboard/", headers=HTMX_HEADERS)["HX-Redirect"])
    assert page.wsgi_request.get_full_path() == PAGE_PATH
    assert "not sent" not in page.text


def test_cross_site_post_is_rejected_without_redirect(client):
    response = client.post("/account/", {"name": "Changed"}, headers={"Referer": "http://other.example.org/"})
    assert response.status_code == 403
