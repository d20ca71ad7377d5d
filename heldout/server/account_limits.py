"""How many requests one account may hold in one web process, over all of its tokens and sessions."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Protocol
from weakref import WeakSet

from competition.common.exceptions import TooManyRequestsError

MAX_REQUESTS_IN_FLIGHT = 32
# Each of these may fill a temporary file.
MAX_LARGE_UPLOADS = 8
# Lower than MAX_REQUESTS_IN_FLIGHT, so that an account whose polls are all waiting can still send requests.
MAX_OPTIONAL_WAITS = 16

type AccountId = int


class Connection(Protocol):
    """A connection, which serves one request at a time."""

    has_large_body: bool

    def is_serving(self, account_id: AccountId) -> bool:
        """Return whether a request of `account_id` is being received, queued, handled or answered."""


_lock = Lock()
# Finished requests are removed only when a limit is checked, so no path through the server can leak a count.
_connections: defaultdict[AccountId, WeakSet[Connection]] = defaultdict(WeakSet)
_wait_counts: Counter[Hashable] = Counter()


def count_request(account_id: AccountId, connection: Connection) -> None:
    """Count the request on `connection` as in flight. Raise `TooManyRequestsError` if it exceeds a limit."""
    with _lock:
        connections = _connections[account_id]
        connections.discard(connection)
        if len(connections) >= MAX_REQUESTS_IN_FLIGHT or connection.has_large_body:
            connections -= [other for other in connections if not other.is_serving(account_id)]
            if len(connections) >= MAX_REQUESTS_IN_FLIGHT:
                raise TooManyRequestsError(MAX_REQUESTS_IN_FLIGHT, "requests")
            upload_count = sum(other.has_large_body for other in connections)
            if connection.has_large_body and upload_count >= MAX_LARGE_UPLOADS:
                raise TooManyRequestsError(MAX_LARGE_UPLOADS, "uploads")
        connections.add(connection)


@contextmanager
def count_optional_wait(owner: Hashable) -> Iterator[None]:
    """Count a wait of `owner` until the block exits. Raise `TooManyRequestsError` if it exceeds the limit."""
    with _lock:
        if _wait_counts[owner] >= MAX_OPTIONAL_WAITS:
            raise TooManyRequestsError(MAX_OPTIONAL_WAITS, "waiting requests")
        _wait_counts[owner] += 1
    try:
        yield
    finally:
        with _lock:
            _wait_counts[owner] -= 1
