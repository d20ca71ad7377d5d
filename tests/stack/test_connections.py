"""The health check of pooled PostgreSQL connections, and the wake-up messages in Redis."""

import subprocess
import sys

import psycopg
import pytest
import redis

from competition.common.queue import MAX_UNREAD_WAKEUPS
from heldout.connection_checks import check_pooled_connection
from tests.support.data_templates import build_environment
from tests.support.services import Redis

WAKE_WORKERS_REPEATEDLY = """
import time
from heldout.environment import set_up_django
set_up_django()
import heldout.celery
from competition.common import queue
for _ in range(2 * queue.MAX_UNREAD_WAKEUPS):
    queue.wake_workers("uploads")
    while not queue._get_unsent_wakeups("uploads").empty():
        time.sleep(0.01)
"""


def test_check_pooled_connection_detects_closed_connection_between_round_trips(postgres, monkeypatch):
    monkeypatch.setattr("heldout.connection_checks.ROUND_TRIP_INTERVAL_SECONDS", 3600)
    with psycopg.connect(postgres.url, autocommit=True) as connection, psycopg.connect(postgres.url) as admin:
        check_pooled_connection(connection)
        admin.execute("SELECT pg_terminate_backend(%s, 30000)", [connection.info.backend_pid])
        with pytest.raises(psycopg.OperationalError):
            check_pooled_connection(connection)


def test_wake_workers_limits_unread_messages(tmp_path):
    with Redis(tmp_path) as server, redis.Redis.from_url(server.url) as client:
        environment = build_environment(tmp_path / "data") | {"REDIS_URL": server.url}
        subprocess.run([sys.executable, "-c", WAKE_WORKERS_REPEATEDLY], env=environment, check=True)
        assert client.llen("uploads") == MAX_UNREAD_WAKEUPS
