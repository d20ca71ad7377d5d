"""The thread pools of a web process, in the place of waitress's single queue."""

import time
from functools import partial
from typing import TYPE_CHECKING

from rest_framework.permissions import SAFE_METHODS

from heldout.server.request import RequestParser, TooManyRequestsResponse
from heldout.server.thread_pool import FairThreadPool, Task

if TYPE_CHECKING:
    from heldout.server.channel import ClientChannel

# Together they match the size of the PostgreSQL connection pool.
READ_THREAD_COUNT = 3
WRITE_THREAD_COUNT = 4
CHECK_THREAD_COUNT = 1
# A client that retries at once would otherwise fill the listener's backlog, ahead of other accounts.
REFUSAL_INTERVAL_SECONDS = 0.005


class RequestDispatcher:
    """Reads and writes have separate pools, so that neither waits behind a burst of the other."""

    def __init__(self) -> None:
        self._read_pool = FairThreadPool(READ_THREAD_COUNT)
        self._write_pool = FairThreadPool(WRITE_THREAD_COUNT)
        self._check_pool = FairThreadPool(CHECK_THREAD_COUNT)
        self._refusal_pool = FairThreadPool(1)

    def get_pool(self, request: RequestParser) -> FairThreadPool:
        """Return the pool for the next task of `request`."""
        if not request.completed:
            # The rest of the body waits for this task, so a slow view must not delay it, or the receipt time.
            return self._check_pool
        return self._read_pool if request.command in SAFE_METHODS else self._write_pool

    def submit(self, request: RequestParser, peer_address: str, task: Task) -> None:
        """Queue `task`, which checks or answers `request`, behind the other tasks of its account."""
        # Requests of no known account share a queue for each IP address.
        kind = "unverified" if request.unverified_credential else "anonymous"
        owner = request.account_id or f"{kind} {request.get_client_address(peer_address)}"
        if isinstance(request.error, TooManyRequestsResponse):
            self._refusal_pool.submit(owner, partial(_run_and_sleep, task))
        else:
            self.get_pool(request).submit(owner, task)

    def add_task(self, channel: ClientChannel) -> None:
        """Waitress calls this, holding `requests_lock`, when the channel's first request is complete."""
        channel.advance_request(channel.requests[0])

    def shutdown(self) -> None:
        """Do nothing. Waitress calls this before it exits, which ends the threads."""


def _run_and_sleep(task: Task) -> None:
    task()
    time.sleep(REFUSAL_INTERVAL_SECONDS)
