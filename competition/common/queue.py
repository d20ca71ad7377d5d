"""Waking the workers: Celery's if Redis is configured, otherwise the child processes of `heldout serve`.

A job is a queued database row, and a message only wakes a worker. A lost or duplicated message therefore
causes at most a delay.
"""

import logging
import threading
import time
from contextlib import suppress
from functools import cache
from queue import Full, Queue

from django.conf import settings
from django.db import transaction
lazy import redis
lazy from celery import current_app

from competition.common.hooks import hooks
from competition.models import Lane

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2
# One message wakes one worker. Once this many are unread, the workers are busy and will all find new jobs.
MAX_UNREAD_WAKEUPS = 4
BUSY_PAUSE_SECONDS = 0.05


def is_celery_enabled() -> bool:
    """Return whether workers run under Celery, which they do if `REDIS_URL` is set."""
    return bool(settings.REDIS_URL)


def is_redis_available() -> bool:
    """Return whether Redis responds to a command."""
    return get_queue_length(Lane.UPLOADS) is not None


def get_queue_length(queue: str) -> int | None:
    """Return the number of messages in the Celery queue `queue`, or None if Redis does not respond."""
    try:
        return _get_redis_client(settings.REDIS_URL).llen(queue)
    except redis.RedisError:
        return None


def wake_workers(lane: str) -> None:
    """Notify the workers of `lane` once the current transaction has committed."""
    transaction.on_commit(lambda: _notify_workers(str(lane)), robust=True)


@cache
def _get_redis_client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)


def _notify_workers(lane: str) -> None:
    if is_celery_enabled():
        with suppress(Full):
            _get_unsent_wakeups(lane).put_nowait(lane)
    elif lane in hooks.wakeup_semaphores:
        hooks.wakeup_semaphores[lane].release()


@cache
def _get_unsent_wakeups(lane: str) -> Queue[str]:
    """Return the queue from which the publisher thread of `lane` sends messages, and start that thread.

    Messages are sent from a thread so that no request blocks while Redis is unavailable.
    """
    unsent_wakeups: Queue[str] = Queue(MAX_UNREAD_WAKEUPS)
    threading.Thread(target=_publish_wakeups, args=(unsent_wakeups,), daemon=True).start()
    return unsent_wakeups


def _publish_wakeups(unsent_wakeups: Queue[str]) -> None:
    while lane := unsent_wakeups.get():
        if (get_queue_length(lane) or 0) >= MAX_UNREAD_WAKEUPS:
            time.sleep(BUSY_PAUSE_SECONDS)
            continue
        while not _try_publish_wakeup(lane):
            time.sleep(RETRY_SECONDS)


def _try_publish_wakeup(lane: str) -> bool:
    try:
        current_app.send_task("competition.tasks.drain", [lane], queue=lane, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("Publishing to Redis failed (%s). The jobs stay queued.", type(error).__name__)
        return False
    return True
