"""What all routes share: the error format, a valid OpenAPI document, and resumable downloads."""

import pytest
from django.core.management import call_command
from django.test import RequestFactory
from hypothesis import given, settings
from hypothesis import strategies as st

from competition.common.downloads import serve_generated_file
from competition.datafiles.services import add_data_file
from tests.support.classroom import create_api_client, make_file

COMPETITION_URL = "/api/v1/competitions/pets/"
CONTENT = bytes(range(256))


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "code"),
    [
        ("get", "/api/v1/nothing/", "", 404, "not_found"),
        ("get", "/api/v1/competitions/no such/", "", 404, "not_found"),
        ("post", f"{COMPETITION_URL}publish", "", 404, "not_found"),
        ("get", f"{COMPETITION_URL}files/a%00b", "", 404, "not_found"),
        ("get", f"{COMPETITION_URL}submissions/{10**30}/", "", 404, "not_found"),
        ("get", f"{COMPETITION_URL}leaderboard/?page=9", "", 404, "not_found"),
        ("get", f"{COMPETITION_URL}leaderboard/?split=secret", "", 400, "invalid_request"),
        ("get", f"{COMPETITION_URL}leaderboard/?{'a=1&' * 2000}", "", 400, "bad_request"),
        ("delete", f"{COMPETITION_URL}leaderboard/", "", 405, "method_not_allowed"),
        ("patch", COMPETITION_URL, "{", 400, "parse_error"),
        ("patch", COMPETITION_URL, "[" * 100_000, 400, "parse_error"),
        ("patch", COMPETITION_URL, " " * 3_000_000, 400, "bad_request"),
        ("patch", COMPETITION_URL, "[]", 400, "invalid_request"),
        ("patch", COMPETITION_URL, '{"\\ud800": 1}', 400, "invalid_request"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_error_response_has_code_and_detail(classroom, method, route, body, status, code):
    response = create_api_client(classroom.instructor).generic(method, route, body, "application/json")
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json()["detail"]


def test_api_rejects_session_authentication(classroom, client):
    client.force_login(classroom.instructor)
    response = client.post(f"{COMPETITION_URL}publish/")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_openapi_document_is_valid_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/competitions/{slug}/leaderboard/" in (tmp_path / "schema.yaml").read_text()


def test_download_resumes_only_for_same_file_version(classroom):
    student, route = create_api_client(classroom.add_student()), f"{COMPETITION_URL}files/weights.bin"
    add_data_file(classroom.get_viewer(), make_file(CONTENT, "weights.bin"))
    etag = student.get(route, headers={"Accept": "application/octet-stream"})["ETag"]
    resume_headers = {"Range": "bytes=200-", "If-Range": etag}

    remainder = student.get(route, headers=resume_headers)
    assert (remainder.status_code, remainder["Content-Range"], remainder.getvalue()) == (
        206,
        "bytes 200-255/256",
        CONTENT[200:],
    )
    assert student.get(route, headers={"If-None-Match": etag}).status_code == 304

    add_data_file(classroom.get_viewer(), make_file(CONTENT[::-1], "weights.bin"))
    restarted = student.get(route, headers=resume_headers)
    assert (restarted.status_code, restarted.getvalue()) == (200, CONTENT[::-1])


@settings(derandomize=True, deadline=None)
@given(st.none() | st.integers(0, 300), st.none() | st.integers(0, 300))
def test_serve_generated_file_returns_requested_range(first, last):
    header = f"bytes={first}-{last}".replace("None", "")
    response = serve_generated_file(RequestFactory().get("/", headers={"Range": header}), CONTENT, "a.bin")
    if first is last is None or (None not in (first, last) and last < first):
        assert (response.status_code, response.getvalue()) == (200, CONTENT)
    elif expected := (
        CONTENT[::-1][:last][::-1] if first is None else CONTENT[: 256 if last is None else last + 1][first:]
    ):
        assert (response.status_code, response.getvalue()) == (206, expected)
        assert int(response["Content-Length"]) == len(expected)
    else:
        assert (response.status_code, response["Content-Range"]) == (416, "bytes */256")
