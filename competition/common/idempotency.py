"""Idempotent writes: a request that is sent repeatedly runs once, and each repetition gets its response.

The first request inserts a `WriteRequest` row, which all processes see. A repetition waits for that row's
response. A write that fails deletes its row, so that a retry runs.
"""

import base64
import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeGuard

from cryptography.fernet import Fernet
from django.core.files import File
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import QuerySet
from django.http import HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.common.exceptions import ConflictError, RateLimitError
from competition.common.leases import Lease, get_lease_duration
from competition.common.request_threads import release_thread_and_connection
from competition.common.stored_responses import deserialize_response, serialize_response
from competition.models import WriteRequest

logger = logging.getLogger(__name__)

# If the process is killed, its lease expires after this multiple of the default duration, and a retry runs.
LEASE_SCALE = 1.5
POLL_SECONDS = 0.05
# How long a response is kept past `replay_until`, for repetitions that still wait in the server's queue.
RETENTION_PERIOD = timedelta(minutes=2)
MAX_RESPONSE_BYTES = 2**21
MAX_KEYS_PER_SENDER = 10_000


@dataclass(frozen=True)
class WriteIdentity:
    """The properties by which two write requests count as the same request."""

    credentials: str
    target: str
    """The method, path and query."""
    content_digest: str
    received_at: datetime
    replay_period: timedelta = timedelta(0)
    """How long after the response an identical request still counts as a repetition."""
    idempotency_key: str = ""
    """If given, it identifies the request in place of `content_digest`."""
    user_id: int | None = None
    """The account, if it is known. Its requests then have one `sender`, whichever token they use."""

    def _derive_bytes(self, purpose: str) -> bytes:
        """Return 32 bytes that only someone with the request and the site's secret key can compute."""
        identity = json.dumps([self.credentials, self.target, self.idempotency_key or self.content_digest])
        return salted_hmac(f"write request {purpose}", identity, algorithm="sha256").digest()

    @property
    def key(self) -> str:
        """The unique key of the request's `WriteRequest` row."""
        return self._derive_bytes("key").hex()

    @property
    def cipher(self) -> Fernet:
        """The cipher for the stored response, which can contain a new token or a session cookie."""
        return Fernet(base64.urlsafe_b64encode(self._derive_bytes("response")))

    @property
    def sender(self) -> str:
        """A digest of `user_id`, or else of `credentials`."""
        return _compute_digest(f"user {self.user_id}" if self.user_id else self.credentials)


def compute_content_digest(data: object) -> str:
    """Return a digest of parsed form data, uploaded files included, or of a JSON value."""
    content = list(data.lists()) if isinstance(data, QueryDict) else data
    return _compute_digest(json.dumps(content, default=_hash_file))


def run_write_once(
    write: WriteIdentity,
    perform_write: Callable[[], HttpResponseBase],
    is_replayable: Callable[[HttpResponse], bool] = lambda response: True,
) -> HttpResponseBase:
    """Return the response of `perform_write`, or that of the earlier request which `write` repeats.

    A response is stored for repetitions only if it is successful and `is_replayable` accepts it. Raise
    `ConflictError` if the idempotency key of `write` was used for other content, and `RateLimitError` if
    its sender has `MAX_KEYS_PER_SENDER` stored responses.
    """
    while (record := _insert_record(write)) is None:
        if replayed_response := _wait_for_response(write):
            return replayed_response
    response = None
    try:
        _require_key_allowed(write)
        lease = Lease(record.filter(replay_until=None).update, get_lease_duration(LEASE_SCALE), "expires_at")
        with lease.renew_in_background():
            return (response := perform_write())
    finally:
        # The write may have been committed, so its response must be sent even if this fails.
        with _log_database_error():
            if _is_storable(response) and is_replayable(response):
                _store_response(record, write, response)
            else:
                record.delete()


def delete_other_write_requests(write: WriteIdentity) -> None:
    """Stop replaying the sender's other finished writes, which `write` may undo and which may be resent."""
    finished_records = WriteRequest.objects.filter(sender=write.sender).exclude(replay_until=None)
    other_records = finished_records.exclude(key=write.key)
    if other_records.exists():
        other_records.delete()


def delete_expired_write_requests() -> None:
    """Delete the rows whose lease or retention period has ended."""
    expired_records = WriteRequest.objects.filter(expires_at__lt=timezone.now())
    if expired_records.exists():
        expired_records.delete()


def _insert_record(write: WriteIdentity) -> QuerySet[WriteRequest] | None:
    """Return a query for the new row, or None if a row with the key of `write` exists."""
    try:
        with transaction.atomic():
            record = WriteRequest.objects.create(
                key=write.key,
                sender=write.sender,
                content_digest=write.content_digest,
                expires_at=timezone.now() + get_lease_duration(LEASE_SCALE),
            )
    except IntegrityError:
        return None
    return WriteRequest.objects.filter(pk=record.pk)


def _require_key_allowed(write: WriteIdentity) -> None:
    """Count the sender's rows after inserting that of `write`, so that a race cannot exceed the limit."""
    records = WriteRequest.objects.filter(sender=write.sender)
    if write.idempotency_key and records.count() > MAX_KEYS_PER_SENDER:
        raise RateLimitError(
            "too_many_idempotency_keys",
            f"An account can use at most {MAX_KEYS_PER_SENDER:,} idempotency keys in a day. "
            "Try again later, or send the request without a key.",
            None,
        )


def _wait_for_response(write: WriteIdentity) -> HttpResponse | None:
    """Return the stored response for `write`, or None once no row with its key remains."""
    while record := WriteRequest.objects.filter(key=write.key).first():
        is_later_request = record.replay_until is not None and write.received_at >= record.replay_until
        if is_later_request or record.expires_at <= timezone.now():
            WriteRequest.objects.filter(pk=record.pk, expires_at=record.expires_at).delete()
        elif record.content_digest != write.content_digest:
            raise ConflictError(
                "idempotency_key_reused", "That idempotency key was used for another request."
            )
        elif record.response:
            return deserialize_response(write.cipher.decrypt(record.response).decode())
        else:
            with release_thread_and_connection():
                time.sleep(POLL_SECONDS)
    return None


@contextmanager
def _log_database_error() -> Iterator[None]:
    try:
        yield
    except DatabaseError:
        logger.warning("The record of a write request could not be updated", exc_info=True)


def _is_storable(response: HttpResponseBase | None) -> TypeGuard[HttpResponse]:
    return (
        isinstance(response, HttpResponse)
        and response.status_code < 400
        and len(response.content) <= MAX_RESPONSE_BYTES
    )


def _store_response(record: QuerySet[WriteRequest], write: WriteIdentity, response: HttpResponse) -> None:
    replay_until = timezone.now() + write.replay_period
    record.update(
        response=write.cipher.encrypt(serialize_response(response).encode()).decode(),
        replay_until=replay_until,
        expires_at=replay_until + RETENTION_PERIOD,
    )


def _compute_digest(text: str) -> str:
    # An HMAC rather than a plain hash, because a form can contain a password.
    return salted_hmac("write request digest", text, algorithm="sha256").hexdigest()


def _hash_file(file: File) -> list[str | None]:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return [file.name, digest.hexdigest()]
