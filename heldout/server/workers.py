"""The worker processes: Celery consumers if Redis is configured, and otherwise loops on a semaphore."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from functools import partial
from multiprocessing.synchronize import Semaphore

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
lazy from celery.signals import worker_ready
lazy from celery.worker import state

from competition.common.child_processes import lower_process_priority
from competition.common.hooks import hooks
from competition.common.queue import (
    get_queue_length,
    is_celery_enabled,
    is_redis_available,
    wake_workers,
)
from competition.jobs.queue import requeue_expired_jobs
from competition.models import Lane
from competition.scoring.evaluations import renew_evaluation_leases, requeue_expired_evaluations
from competition.tasks import SWEEP_SECONDS, drain, log_and_suppress_errors, sweep
from heldout.ops.heartbeats import HEARTBEAT_SECONDS, record_heartbeat
from heldout.server.periodic import run_periodically, start_periodic_thread
lazy from heldout.celery import SWEEP_QUEUE, app, start_beat

logger = logging.getLogger(__name__)

MAX_STALLED_CHECKS = 3


def run_worker(lane: str, wakeup_semaphores: Mapping[str, Semaphore]) -> None:
    """Run the jobs of `lane` forever, and send heartbeats from a thread."""
    hooks.register_wakeup_semaphores(wakeup_semaphores)
    if lane == Lane.REQUESTS:
        lower_process_priority()
    elif lane == Lane.UPLOADS:
        connection_created.connect(_skip_sqlite_fsync)
    start_periodic_thread(HEARTBEAT_SECONDS, partial(_send_heartbeat, lane))
    if is_celery_enabled():
        if lane != Lane.BACKGROUND:
            start_periodic_thread(HEARTBEAT_SECONDS, partial(_drain_while_redis_is_down, lane))
        # The worker that this one replaces may have left jobs for which no message remains. A message that is
        # sent earlier would race with Celery's set-up, and could make it consume the wrong queue.
        worker_ready.connect(lambda **kwargs: wake_workers(lane), weak=False)
        _consume_queue(lane)
        return
    while True:
        # Wake-ups accumulate while every worker is busy, and one drain handles all of them.
        while wakeup_semaphores[lane].acquire(block=False):
            pass
        drain.run(lane)
        wakeup_semaphores[lane].acquire()


def run_sweeper(wakeup_semaphores: Mapping[str, Semaphore]) -> None:
    """Run a sweep every `SWEEP_SECONDS`, forever."""
    hooks.register_wakeup_semaphores(wakeup_semaphores)
    if is_celery_enabled():
        start_beat()
        _consume_queue(SWEEP_QUEUE)
    else:
        run_periodically(SWEEP_SECONDS, sweep.run)


def _skip_sqlite_fsync(connection: BaseDatabaseWrapper, **kwargs: object) -> None:
    """Let `connection` commit without waiting for the disk, which it would do while holding the write lock.

    A power failure can then lose the latest claims and results, and those files are scored again. The next
    commit of any other process makes them durable, so nothing that depends on a result can outlive it.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=NORMAL")


@log_and_suppress_errors()
def _send_heartbeat(lane: str) -> None:
    renew_evaluation_leases()
    record_heartbeat(lane)


@log_and_suppress_errors()
def _drain_while_redis_is_down(lane: str) -> None:
    """Poll the database for the work of `lane`, for which users are waiting."""
    if not is_redis_available():
        requeue_expired_evaluations()
        requeue_expired_jobs()
        drain.run(lane)


def _consume_queue(queue: str) -> None:
    """Run a Celery worker for `queue` without a pool. The supervisor restarts it and limits its memory."""
    watchdog = threading.Thread(target=_exit_if_consumer_stalled, args=(queue,), daemon=True)
    worker_ready.connect(lambda **kwargs: watchdog.start(), weak=False)
    standalone_options = [
        "--pool=solo",
        "--concurrency=1",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
    ]
    app.start(
        [
            "--quiet",
            "worker",
            f"--queues={queue}",
            f"--hostname={queue}-{os.getpid()}@%h",
            *standalone_options,
        ]
    )


def _exit_if_consumer_stalled(queue: str) -> None:
    """Exit if this worker idles while `queue` has messages, `MAX_STALLED_CHECKS` times in a
    row.

    Celery can stop consuming if it loses Redis during a task. The supervisor then starts a new worker.
    """
    stalled_checks = 0
    while stalled_checks < MAX_STALLED_CHECKS:
        task_count = state.all_total_count[0]
        time.sleep(HEARTBEAT_SECONDS)
        is_idle = not state.active_requests and state.all_total_count[0] == task_count
        stalled_checks = stalled_checks + 1 if is_idle and get_queue_length(queue) else 0
    logger.warning("A worker has stopped consuming the queue “%s”. Exiting.", queue)
    os._exit(1)
