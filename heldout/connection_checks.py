"""The health check of pooled PostgreSQL connections. The settings import this module."""

import time
from weakref import WeakKeyDictionary

lazy from psycopg import Connection
lazy from psycopg_pool import ConnectionPool

ROUND_TRIP_INTERVAL_SECONDS = 1

_next_round_trip_times: WeakKeyDictionary[object, float] = WeakKeyDictionary()


def check_pooled_connection(connection: Connection) -> None:
    """Raise `psycopg.OperationalError` if `connection` is broken.

    Reading the socket detects that the server has closed it. Only a round trip detects a lost network, and
    a connection makes one every `ROUND_TRIP_INTERVAL_SECONDS` at most.
    """
    # The first read may return only the server's last message, and the second then reaches the end.
    connection.pgconn.consume_input()
    connection.pgconn.consume_input()
    if (now := time.monotonic()) >= _next_round_trip_times.get(connection, 0):
        ConnectionPool.check_connection(connection)
        _next_round_trip_times[connection] = now + ROUND_TRIP_INTERVAL_SECONDS
