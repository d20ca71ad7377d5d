"""Subclasses of waitress's classes for one request: its parser, its WSGI task and its 429 response."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import close_old_connections
from django.urls import Resolver404, resolve
from django.utils import timezone
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask
from waitress.utilities import Error

from competition.common.exceptions import TooManyRequestsError
from competition.common.http import RECEIVED_AT_KEY, REJECTION_KEY
from competition.submissions.intake import PendingRequest
from heldout.server.account_limits import AccountId
from heldout.server.body_limits import UNCHECKED_BODY_BYTES, BodyLimit
from heldout.server.credentials import API_PREFIX, Credential, get_cached_account_id, get_credential

CACHED_ROUTE_COUNT = 128
# A release waits for pending writes to these routes: submissions, selections, reports and team merges.
TRACKED_ROUTES = {
    *("submit", "select_submission", "submit_report", "team", "kaggle:upload"),
    *("api:submissions", "api:submission", "api:reports", "api:join_team", "api:merge_team"),
}


class RequestParser(HTTPRequestParser):
    """One request, with the time at which its last byte arrived and the state of its admission."""

    body_rcv: Any
    error: Any
    path: str
    pending_request: PendingRequest
    is_tracked = False
    account_id: AccountId | None = None
    unverified_credential: Credential | None = None
    """The request's credential, until its account has been looked up."""
    body_limit: BodyLimit | None = None
    """None until a large body has been checked."""
    counted_as_large: bool | None = None
    """None until the request has been counted against its account."""
    is_being_checked = False
    paused_at: datetime | None = None
    """When the server stopped reading the body to wait for its check."""
    pause_duration = timedelta(0)
    rejection: Exception | None = None
    """The error that Django reports instead of calling the view."""

    @property
    def body_bytes(self) -> int:
        """The declared size of the body, or the size so far of a chunked one."""
        return len(self.body_rcv) if self.chunked else self.content_length

    @property
    def has_large_body(self) -> bool:
        return self.body_bytes > UNCHECKED_BODY_BYTES

    @property
    def received_at(self) -> datetime:
        """When the last byte would have arrived if the server had never paused the body."""
        return self.pending_request.received_at - self.pause_duration

    def finish_check(self) -> None:
        """Resume reading the body."""
        self.is_being_checked = False
        if self.paused_at:
            self.pause_duration += timezone.now() - self.paused_at
            self.paused_at = None

    def get_client_address(self, peer_address: str) -> str:
        """Return the IP address that the trusted proxies report, or else `peer_address`."""
        forwarded_addresses = self.headers.get("X_FORWARDED_FOR", "").split(",")
        proxy_count = settings.ALLAUTH_TRUSTED_PROXY_COUNT
        is_forwarded = 0 < proxy_count <= len(forwarded_addresses)
        return (is_forwarded and forwarded_addresses[-proxy_count].strip()) or peer_address

    def received(self, data: bytes) -> int:
        # The time is recorded here, so that waiting for a request thread cannot make a submission late.
        self.pending_request = PendingRequest()
        try:
            return super().received(data)
        except OSError as error:  # The temporary file of the body cannot be written.
            self.rejection = error
            return len(data)
        finally:
            if not (self.completed and self.is_tracked):
                self.pending_request.complete()

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        # Waitress passes the path to Django in this form.
        self.path = "/" + self.path.lstrip("/")
        self.is_tracked = self.command != "GET" and _get_route_name(self.path) in TRACKED_ROUTES
        if credential := get_credential(self.path, self.headers):
            self.account_id = get_cached_account_id(credential)
            self.unverified_credential = None if self.account_id else credential

    def get_body_stream(self) -> Any:
        return BytesIO() if self.rejection or self.is_being_checked else super().get_body_stream()

    def close(self) -> None:
        """Waitress calls this once the request has been handled or dropped."""
        if self.is_tracked:
            self.pending_request.complete()
        with suppress(OSError):  # Closing flushes the temporary file, which fails on a full disk.
            super().close()


class RequestTask(WSGITask):
    """Passes a request's receipt time and rejection to Django."""

    def get_environment(self) -> dict[str, Any]:
        environ = super().get_environment()
        environ[RECEIVED_AT_KEY] = self.request.received_at
        if self.request.rejection:
            environ |= {REJECTION_KEY: self.request.rejection, "CONTENT_LENGTH": "0"}
        return environ

    def execute(self) -> None:
        if self.channel.server.task_dispatcher.get_pool(self.request).is_overloaded():
            # A connection stays with the process that accepted it. A new one can go to a less busy process.
            self.request.headers["CONNECTION"] = "close"
        try:
            super().execute()
        finally:
            # Django does this when it closes a response, but waitress closes a file response later, in
            # another thread.
            close_old_connections()


class TooManyRequestsResponse(Error):
    """Status 429 for a request to `path`. It bypasses Django, so that a flood of requests costs little."""

    def __init__(self, error: TooManyRequestsError, path: str) -> None:
        super().__init__(error.detail)
        self.content_type = "text/plain; charset=utf-8"
        if path.startswith(API_PREFIX):
            self.content_type = "application/json"
            self.body = json.dumps(
                {"code": error.code, "detail": error.detail, "resets_at": error.resets_at},
                cls=DjangoJSONEncoder,
            )

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [
            ("Content-Type", self.content_type),
            ("Retry-After", str(TooManyRequestsError.RETRY_AFTER_SECONDS)),
        ]
        return "429 Too Many Requests", headers, self.body.encode()


@lru_cache(CACHED_ROUTE_COUNT)
def _get_route_name(path: str) -> str:
    try:
        return resolve(path).view_name
    except Resolver404:
        return ""
