"""The web server's handling of large, slow, idle and numerous requests, against a live site."""

import os
import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
import requests
from playwright.sync_api import expect

from heldout import Client
from heldout.server.account_limits import MAX_LARGE_UPLOADS, MAX_OPTIONAL_WAITS, MAX_REQUESTS_IN_FLIGHT
from tests.heldout.server.helpers import (
    FILES_PATH,
    LEADERBOARD_PATH,
    SUBMISSIONS_PATH,
    begin_upload,
    list_temporary_files,
    make_email,
    open_site,
    read_error,
)
from tests.support.classroom import make_predictions
from tests.support.site import SINGLE_PROCESS, ApiSession, Site, wait_until

# More than a submission may have, and than the socket buffers hold.
LARGE_CONTENT = os.urandom(40 * 2**20)


@pytest.fixture(scope="module")
def web_only_site(tmp_path_factory):
    """A site without workers, so that a request that waits for a score keeps waiting."""
    with open_site(tmp_path_factory.mktemp("web")) as site:
        site.instructor.post(FILES_PATH, files={"file": ("x.bin", LARGE_CONTENT)}).raise_for_status()
        site.stop()
        site.serve_options = ["--web-only"]
        site.start()
        yield site


@pytest.fixture
def student(web_only_site):
    return web_only_site.create_api_sessions(make_email())[0]


def wait_for_first_response(connections):
    """Return the only one of `connections` that has a response."""
    (connection,) = select.select(connections, [], [], 60)[0]
    return connection


@pytest.mark.parametrize(
    ("path", "content_length", "expected"),
    [
        (SUBMISSIONS_PATH, 2**26, (413, "too_large")),
        ("competitions/pets/check/", 2**26, (413, "too_large")),
        ("competitions/pets/teams/join/", 2**22, (413, "too_large")),
        (FILES_PATH, 2**20, (403, "instructor_only")),
        ("competitions/", 2**20, (403, "instructor_only")),
        ("competitions/unknown/submissions/", 2**20, (404, "not_found")),
    ],
)
def test_upload_is_rejected_before_body_is_sent(student, path, content_length, expected):
    assert read_error(begin_upload(student, content_length, path)) == expected


def test_client_that_sends_whole_body_receives_rejection(web_only_site, student):
    files = {"file": LARGE_CONTENT}
    assert student.post(FILES_PATH, files=files).status_code == 403
    assert "limit of 32 MB" in student.post(SUBMISSIONS_PATH, files=files).json()["detail"]
    assert student.post(SUBMISSIONS_PATH, data=iter([LARGE_CONTENT])).status_code == 413
    response = ApiSession(web_only_site.url, "unknown").post(SUBMISSIONS_PATH, files=files)
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert requests.post(f"{web_only_site.url}/accounts/login/", files=files, timeout=60).status_code == 413


def test_browser_shows_why_large_upload_was_rejected(web_only_site, browser, tmp_path):
    (path := tmp_path / "large.csv").write_bytes(LARGE_CONTENT)
    page = browser.open_page(*web_only_site.create_sign_in_links(make_email()))
    page.goto(f"{web_only_site.url}/c/pets/submissions/")

    def submit_file():
        page.locator("input[type=file]").set_input_files(path)
        page.locator("form[enctype] button").last.click()

    submit_file()
    expect(page.get_by_text("The file is over the limit of 32 MB.")).to_be_visible()
    page.context.clear_cookies(name="sessionid")
    submit_file()
    expect(page.get_by_text("Your session had ended, so nothing was sent")).to_be_visible()


def test_slow_uploads_count_against_all_credentials_of_account(web_only_site):
    email = make_email()
    apis = web_only_site.create_api_sessions(email, email)
    with requests.Session() as browser_session, ExitStack() as stack:
        (link,) = web_only_site.create_sign_in_links(email)
        csrf_token = browser_session.get(link).cookies["csrftoken"]
        browser_session.post(link, {"csrfmiddlewaretoken": csrf_token}).raise_for_status()
        connections = [
            stack.enter_context(begin_upload(apis[index % 2], 1000))
            for index in range(MAX_REQUESTS_IN_FLIGHT + 1)
        ]
        assert read_error(wait_for_first_response(connections)) == (429, "too_many_requests")
        response = browser_session.get(web_only_site.url)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        assert web_only_site.instructor.get(LEADERBOARD_PATH).ok
    wait_until(lambda: apis[0].get(LEADERBOARD_PATH).ok)


def test_large_uploads_have_lower_limit(student):
    with ExitStack() as stack:
        connections = [
            stack.enter_context(begin_upload(student, 2**20)) for _ in range(MAX_LARGE_UPLOADS + 1)
        ]
        assert read_error(wait_for_first_response(connections)) == (429, "too_many_requests")
        assert student.get(LEADERBOARD_PATH).ok


def test_paused_downloads_count_as_in_flight_and_use_no_temporary_file(web_only_site, student, caplog):
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        responses = [
            stack.enter_context(student.get(f"{FILES_PATH}x.bin", headers=headers, stream=True))
            for headers in [{}, {"Range": f"bytes=1-{2**25}"}] * (MAX_REQUESTS_IN_FLIGHT // 2)
        ]
        assert student.get(LEADERBOARD_PATH).status_code == 429
        assert web_only_site.instructor.get(LEADERBOARD_PATH).ok
        assert list_temporary_files(web_only_site) == []

        future = pool.submit(Client(student.url, student.token).competition, "pets")
        wait_until(lambda: "Trying again" in caplog.text)
        assert [response.content for response in responses[:2]] == [
            LARGE_CONTENT,
            LARGE_CONTENT[1 : 2**25 + 1],
        ]
        assert future.result()["title"] == "Pets"


def test_long_polls_beyond_limit_return_current_status(web_only_site, student):
    def submit_and_wait():
        api = ApiSession(student.url, student.token)
        return api.post(f"{SUBMISSIONS_PATH}?wait=60", files={"file": make_predictions().read()})

    with ThreadPoolExecutor(MAX_OPTIONAL_WAITS + 2) as pool:
        futures = [pool.submit(submit_and_wait) for _ in range(MAX_OPTIONAL_WAITS + 2)]
        wait_until(lambda: sum(future.done() for future in futures) == 2)
        assert student.get(LEADERBOARD_PATH).ok
        with Site(web_only_site.directory, **SINGLE_PROCESS):
            statuses = sorted(future.result().json()["status"] for future in futures)
    assert statuses == ["queued"] * 2 + ["scored"] * MAX_OPTIONAL_WAITS


def test_server_accepts_request_with_1000_idle_connections(web_only_site):
    with web_only_site.open_idle_connections(1000):
        assert requests.get(f"{web_only_site.url}/healthz", timeout=15).ok


def test_receipt_time_is_that_of_last_byte(web_only_site, student):
    body = (
        b'--X\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nId,Label\r\n--X--\r\n'
    )
    connection = begin_upload(student, len(body))
    connection.sendall(body[:-1])
    deadline = datetime.now(UTC) + timedelta(seconds=0.3)
    web_only_site.instructor.patch(
        "competitions/pets/", json={"deadline": deadline.isoformat()}
    ).raise_for_status()
    time.sleep(0.3)
    connection.sendall(body[-1:])
    assert read_error(connection) == (403, "closed")
