"""The log formatters, which must never print a secret."""

import logging
import sys

import pytest
from django.urls import reverse

from heldout.ops.logs import JsonFormatter, PlainFormatter

SECRET = "s3cr3t"
pytestmark = pytest.mark.parametrize("formatter", [PlainFormatter(), JsonFormatter()], ids=["plain", "json"])


def format_record(formatter, logger_name, message, exc_info=None):
    return formatter.format(logging.LogRecord(logger_name, logging.ERROR, __file__, 1, message, (), exc_info))


@pytest.mark.parametrize("logger_name", ["django.request", "django.security.csrf", "waitress"])
def test_formatter_replaces_path_with_route(formatter, logger_name):
    paths = [
        reverse("setup", args=[SECRET]),
        reverse("invitation", args=[SECRET]),
        reverse("account_reset_password_from_key", args=["1", SECRET]),
        f"/api/v1/kaggle.transfers/upload/{SECRET}",
        f"/mistyped/{SECRET}/",
    ]
    lines = [format_record(formatter, logger_name, f"Internal Server Error: {path}") for path in paths]
    assert SECRET not in "".join(lines)
    assert "/setup/<str:secret>/" in lines[0]


def test_formatter_keeps_only_safe_exception_messages(formatter):
    try:
        try:
            raise KeyError(SECRET)
        except KeyError as cause:
            raise OSError("No space left") from cause
    except OSError:
        output = format_record(formatter, "competition", "It failed", sys.exc_info())
    assert SECRET not in output
    assert all(part in output for part in ("KeyError", "OSError: No space left", "test_logs.py"))
