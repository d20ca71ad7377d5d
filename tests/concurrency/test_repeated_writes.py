"""Which requests count as repetitions, and which response they get."""

import re
from datetime import timedelta

import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from competition.accounts.links import create_sign_in_path
from competition.accounts.services import add_verified_account
from competition.common.idempotency import delete_expired_write_requests
from competition.models import ApiToken, Course, WriteRequest
from tests.support.classroom import create_api_client, create_web_client
from tests.support.forms import read_form

TOKENS_URL = "/api/v1/tokens/"


def test_double_click_creates_one_course_and_shows_it(classroom):
    client = create_web_client(classroom.instructor)
    form = read_form(client.get("/courses/new/"), "name") | {"name": "Vision"}
    locations = [client.post("/courses/new/", form)["Location"] for _ in range(2)]
    assert locations == ["/courses/vision/"] * 2
    assert Course.objects.filter(name="Vision").count() == 1


def test_same_values_from_reloaded_page_create_second_course(classroom):
    client = create_web_client(classroom.instructor)
    for _ in range(2):
        client.post("/courses/new/", read_form(client.get("/courses/new/"), "name") | {"name": "Vision"})
    assert Course.objects.filter(name="Vision").count() == 2


def test_double_click_shows_same_token_and_stores_no_readable_copy(classroom):
    client, url = create_web_client(classroom.instructor), reverse("tokens")
    form = read_form(client.get(url), "purpose")
    first, second = (re.search(r"heldout_[\w-]{20,}", client.post(url, form).text)[0] for _ in range(2))
    assert (first, ApiToken.objects.count()) == (second, 1)
    assert first not in str(list(WriteRequest.objects.values()))


def test_double_click_on_one_time_link_signs_in(db):
    client, url = Client(), create_sign_in_path(add_verified_account("ada@example.edu"))
    form = read_form(client.get(url), "csrfmiddlewaretoken")
    cookies_before = client.cookies.output(header="")
    client.post(url, form)
    # The browser discards the first response, with its cookies.
    client.cookies.clear()
    client.cookies.load(cookies_before)
    assert client.post(url, form).status_code == 302
    assert client.get("/").context["user"].email == "ada@example.edu"


def test_post_runs_again_after_another_post_from_same_page(classroom):
    client, url = (
        create_web_client(classroom.instructor),
        reverse("change_leaderboard_visibility", args=["pets"]),
    )
    form = read_form(client.get(reverse("manage_leaderboards", args=["pets"])), "reason") | {
        "reason": "Finale"
    }
    for change in ("hide", "show", "hide"):
        client.post(url, form | {"change": change})
    assert classroom.competition.board_hidden


def test_api_runs_consecutive_identical_requests(classroom):
    api = create_api_client(classroom.instructor)
    assert len({api.post(TOKENS_URL, {"name": "Laptop"}).json()["id"] for _ in range(2)}) == 2


def test_api_replays_response_for_idempotency_key_until_it_expires(classroom):
    api, headers = create_api_client(classroom.instructor), {"Idempotency-Key": "one"}
    first, second = (api.post(TOKENS_URL, {"name": "Laptop"}, headers=headers) for _ in range(2))
    assert (second.status_code, second.json()) == (201, first.json())
    assert api.post(TOKENS_URL, {"name": "Other"}, headers=headers).json()["code"] == "idempotency_key_reused"
    other_user = create_api_client(classroom.add_student()).post(
        TOKENS_URL, {"name": "Laptop"}, headers=headers
    )
    assert other_user.json()["id"] != first.json()["id"]
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        delete_expired_write_requests()
    assert not WriteRequest.objects.exists()


def test_api_retries_rejected_request_with_same_idempotency_key(classroom):
    api, url, headers = (
        create_api_client(classroom.instructor),
        "/api/v1/competitions/pets/release/",
        {"Idempotency-Key": "a"},
    )
    assert api.post(url, headers=headers).status_code == 409
    classroom.close_competition()
    assert api.post(url, headers=headers).status_code == 200


def test_retry_runs_once_lease_of_killed_process_expires(classroom):
    api, headers = create_api_client(classroom.instructor), {"Idempotency-Key": "one"}
    first = api.post(TOKENS_URL, {"name": "Laptop"}, headers=headers).json()
    WriteRequest.objects.update(
        response="", replay_until=None, expires_at=timezone.now() + timedelta(seconds=0.2)
    )
    assert api.post(TOKENS_URL, {"name": "Laptop"}, headers=headers).json()["id"] != first["id"]
