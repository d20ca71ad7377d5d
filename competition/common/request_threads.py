"""Releasing the server's resources while a request waits."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from competition.common.hooks import hooks


@contextmanager
def release_thread_and_connection(*, is_optional: bool = False) -> Iterator[None]:
    """Close this thread's database connection and add a thread to the server's pool until the block exits.

    Pass `is_optional` if the request can be answered without the wait. Entering the block then raises
    `TooManyRequestsError` if the account has too many such waits. No other wait is refused.
    """
    release_connection()
    with hooks.add_spare_thread(is_optional):
        yield


def release_connection() -> None:
    """Close this thread's database connection, unless it is in a transaction.

    A database accepts far fewer connections than a class has students.
    """
    if not connection.in_atomic_block:
        connection.close()
