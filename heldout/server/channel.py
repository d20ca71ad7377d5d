"""A client connection, which admits each request before its body is read and before it gets a thread."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections
from django.utils import timezone
from waitress.channel import HTTPChannel

from competition.common.exceptions import PayloadTooLargeError, TooManyRequestsError
from competition.common.request_threads import release_thread_and_connection
from heldout.server.account_limits import AccountId, count_request
from heldout.server.body_limits import UNCHECKED_BODY_BYTES, get_body_limit, require_temporary_space
from heldout.server.credentials import find_account_id
from heldout.server.lingering_close import LingeringClose
from heldout.server.request import RequestParser, RequestTask, TooManyRequestsResponse

SEND_BLOCK_BYTES = 2**18


class ClientChannel(HTTPChannel):
    """One client connection.

    Whatever needs the database is checked in a thread, never in the event loop: the account of a credential
    that is not cached, and the permission for a large body.
    """

    parser_class = RequestParser
    task_class = RequestTask

    request: Any
    requests: list[Any]
    account_id: AccountId | None = None
    """The account against which the latest request counts."""
    has_large_body = False
    has_unread_body = False
    has_sent_full_block = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sendbuf_len = SEND_BLOCK_BYTES

    def is_serving(self, account_id: AccountId) -> bool:
        """Return whether a request of `account_id` is being received, queued, handled or answered."""
        is_busy = self.requests or (self.connected and (self.request or self.total_outbufs_len))
        return self.account_id == account_id and bool(is_busy)

    def advance_request(self, request: RequestParser) -> None:
        """Check, reject or queue `request`, as far as it has arrived. The caller holds `requests_lock`."""
        if request.is_being_checked:
            return
        dispatcher = self.server.task_dispatcher
        self._apply_limits(request)
        if request.error or request.rejection:
            self._stop_receiving(request)
        elif request.unverified_credential or (request.has_large_body and not request.body_limit):
            request.is_being_checked = True
            dispatcher.submit(request, self.addr[0], partial(self._check_request, request))
            return
        if request.completed:
            dispatcher.submit(request, self.addr[0], self.service)

    def received(self, data: bytes) -> bool:
        result = super().received(data)
        with self.requests_lock:
            if self.request and self.request.headers_finished and not self.requests:
                self.advance_request(self.request)
        return result

    def readable(self) -> bool:
        """Return False while a large body waits for its check."""
        request = self.request
        if request and request.is_being_checked and request.body_bytes_received > UNCHECKED_BODY_BYTES:
            request.paused_at = request.paused_at or timezone.now()
            self.last_activity = time.time()  # The client is not idle.
            return False
        return super().readable()

    def writable(self) -> bool:
        """Return False while a request thread is sending, or the event loop would spin.

        That thread wakes the loop when it has finished.
        """
        if not (super().writable() and self.outbuf_lock.acquire(blocking=False)):
            return False
        self.outbuf_lock.release()
        return True

    def send(self, data: bytes, do_close: bool = True) -> int:
        """Report a full socket after each full block, or a fast download would monopolise the event loop."""
        sent_bytes = 0 if self.has_sent_full_block else super().send(data, do_close)
        self.has_sent_full_block = sent_bytes == SEND_BLOCK_BYTES
        return sent_bytes

    def handle_close(self) -> None:
        if self.has_unread_body and self.socket:
            with suppress(OSError):
                LingeringClose(self.socket.dup(), self._map)
        super().handle_close()

    def _flush_outbufs_below_high_watermark(self) -> None:
        """Block a streamed response until the client reads, without occupying an active thread."""
        if self.total_outbufs_len > self.adj.outbuf_high_watermark:
            with release_thread_and_connection():
                super()._flush_outbufs_below_high_watermark()

    def _apply_limits(self, request: RequestParser) -> None:
        """Count `request` against its account, and check its size. Record a violation in `request`."""
        self.account_id, self.has_large_body = request.account_id, request.has_large_body
        try:
            # A chunked body is counted again when it becomes large.
            if request.account_id and request.counted_as_large != request.has_large_body:
                request.counted_as_large = request.has_large_body
                count_request(request.account_id, self)
            if request.body_limit:
                request.body_limit.check_size(request.body_bytes)
        except TooManyRequestsError as error:
            self.account_id, request.error = None, TooManyRequestsResponse(error, request.path)
        except PayloadTooLargeError as error:
            request.rejection = error

    def _check_request(self, request: RequestParser) -> None:
        if not (self.connected or request.completed):
            return
        try:
            if credential := request.unverified_credential:
                request.account_id, request.unverified_credential = find_account_id(credential), None
            if request.has_large_body:
                body_limit = get_body_limit(WSGIRequest(RequestTask(self, request).get_environment()))
                body_limit.check_size(request.body_bytes)
                require_temporary_space(request.body_bytes)
                request.body_limit = body_limit
        except Exception as error:
            request.rejection = error
        finally:
            close_old_connections()
        with self.requests_lock:
            request.finish_check()
            if request is self.request or request in self.requests:
                self.advance_request(request)
        if not request.completed:
            self.server.pull_trigger()

    def _stop_receiving(self, request: RequestParser) -> None:
        """Treat `request` as complete, and as the last one on this connection."""
        if not request.completed:
            request.completed = request.connection_close = True
            self.no_more_requests = self.has_unread_body = True
            self.requests.append(request)
            self.request = None
