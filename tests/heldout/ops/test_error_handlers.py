"""Responses during an outage of the database or the disk."""

import errno

import pytest
from django.db import OperationalError, connection
from django.test import Client

from tests.support.classroom import create_api_client, create_web_client


def fail_queries_with(error):
    def raise_error(*arguments):
        raise error

    return connection.execute_wrapper(raise_error)


@pytest.mark.parametrize(
    ("error", "status", "code", "expected_text"),
    [
        (OperationalError("connection refused"), 503, "database_unavailable", "Try again in a few seconds"),
        (OSError(errno.ENOSPC, "No space left on device"), 507, "disk_full", "disk is full"),
    ],
)
def test_handle_server_error_reports_outage_in_api_and_pages(classroom, error, status, code, expected_text):
    api, browser = create_api_client(classroom.instructor), create_web_client(classroom.instructor)
    api.raise_request_exception = browser.raise_request_exception = False
    with fail_queries_with(error):
        response, page = api.get("/api/v1/competitions/"), browser.get("/")
    assert (response.status_code, response.json()["code"], response["Retry-After"]) == (status, code, "5")
    assert (page.status_code, expected_text in page.text) == (status, True)


@pytest.mark.django_db
def test_healthz_returns_503_without_database():
    with fail_queries_with(OperationalError("connection refused")):
        response = Client().get("/healthz")
    assert (response.status_code, response.json()["status"]) == (503, "down")
