"""Tracks requests from receipt to commit, so that a release can wait for those that were in time.

It covers submissions, final selections and reports. Each web process tracks its requests in memory, which
adds no query to a submission. It publishes the receipt time of its oldest request as an `IntakeWatermark`,
which other processes and machines read.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import Lock
from weakref import WeakSet

from django.utils import timezone

from competition.common.exceptions import ConflictError
from competition.common.request_threads import release_thread_and_connection
from competition.models.intake import IntakeWatermark

HEARTBEAT_SECONDS = 1
HEARTBEAT_TIMEOUT = timedelta(seconds=15)
# Longer than HEARTBEAT_TIMEOUT, so that a killed process delays a release but does not make it fail.
WAIT_TIMEOUT_SECONDS = 20.0
POLL_SECONDS = 0.05

_lock = Lock()
# Weak references, so that a request which the server discards unhandled cannot block a release.
_pending_requests: WeakSet[PendingRequest] = WeakSet()


class PendingRequest:
    """A request that is tracked until `complete` is called. `received_at` defaults to the current time."""

    def __init__(self, received_at: datetime | None = None) -> None:
        # The clock is read under the lock, so that no watermark can pass a request before it is tracked.
        with _lock:
            self.received_at = received_at or timezone.now()
            _pending_requests.add(self)

    def complete(self) -> None:
        """Stop tracking this request. Repeated calls have no effect."""
        with _lock:
            _pending_requests.discard(self)


@contextmanager
def track_request(received_at: datetime) -> Iterator[None]:
    """Track a request received at `received_at` until the block exits. Commit inside the block."""
    request = PendingRequest(received_at)
    try:
        yield
    finally:
        request.complete()


def publish_watermark() -> None:
    """Store this process's watermark. A new process also deletes the watermarks that have timed out."""
    with _lock:
        now = timezone.now()
        completed_before = min([now, *(request.received_at for request in _pending_requests)])
    process, values = _get_process_name(), {"completed_before": completed_before, "seen_at": now}
    if not IntakeWatermark.objects.filter(process=process).update(**values):
        IntakeWatermark.objects.filter(seen_at__lt=now - HEARTBEAT_TIMEOUT).delete()
        IntakeWatermark.objects.create(process=process, **values)


def wait_for_requests(received_by: datetime) -> None:
    """Block until every tracked request received by `received_by` is complete, or raise after the timeout.

    Return at once if `received_by` is in the future. Hold no lock during the call: those requests need it.
    """
    if received_by > timezone.now() or not _has_pending_requests(received_by):
        return
    deadline_monotonic = time.monotonic() + WAIT_TIMEOUT_SECONDS
    with release_thread_and_connection():
        while _has_pending_requests(received_by) and time.monotonic() < deadline_monotonic:
            time.sleep(POLL_SECONDS)
    require_requests_complete(received_by)


def require_requests_complete(received_by: datetime) -> None:
    """Raise `ConflictError` if any process may hold a tracked request received by `received_by`."""
    if _has_pending_requests(received_by):
        raise ConflictError(
            "still_receiving", "Some files that were received in time are still being stored. Try again."
        )


def _has_pending_requests(received_by: datetime) -> bool:
    with _lock:
        if any(request.received_at <= received_by for request in _pending_requests):
            return True
    live_watermarks = IntakeWatermark.objects.filter(seen_at__gte=timezone.now() - HEARTBEAT_TIMEOUT)
    return (
        live_watermarks.exclude(process=_get_process_name())
        .filter(completed_before__lte=received_by)
        .exists()
    )


def _get_process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
