"""What the request parser derives from the bytes of a request."""

from datetime import timedelta

import pytest
from django.utils import timezone
from waitress.adjustments import Adjustments

from heldout.server.request import RequestParser


def parse_request(headers, body=b""):
    request = RequestParser(Adjustments())
    request.received(b"POST / HTTP/1.1\r\nHost: a\r\n" + headers + b"\r\n\r\n")
    request.received(body)
    return request


def test_received_at_excludes_time_for_which_server_paused_body():
    request = parse_request(b"Content-Length: 2", b"a")
    request.paused_at = timezone.now() - timedelta(minutes=5)
    request.finish_check()
    request.received(b"b")
    assert timezone.now() - request.received_at >= timedelta(minutes=5)


def test_body_bytes_excludes_chunk_framing():
    assert parse_request(b"Transfer-Encoding: chunked", b"2\r\nab\r\n" * 3).body_bytes == 6


@pytest.mark.parametrize(("proxy_count", "expected"), [(0, "peer"), (1, "client"), (3, "peer")])
def test_get_client_address_trusts_only_configured_proxies(settings, proxy_count, expected):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxy_count
    assert parse_request(b"X-Forwarded-For: claimed, client").get_client_address("peer") == expected
