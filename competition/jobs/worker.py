"""Running a job under its time limit and the worker's memory limit."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from threading import Event, Thread

from django.conf import settings
from django.db import DatabaseError, connection

from competition.common.child_processes import exit_on_timeout, is_over_memory_limit
from competition.common.exceptions import ServiceError
from competition.common.storage import journal_directory, translate_disk_full_error
from competition.jobs.exceptions import CRASHED, StoredError, describe_memory_exhaustion, describe_timeout
from competition.jobs.progress import running_job
from competition.jobs.queue import RENEWAL_SECONDS, claim_next_job, fail_job, finish_job, get_job_lease
from competition.models import Job

logger = logging.getLogger(__name__)

MONITOR_SECONDS = 0.05
# Allocators rarely return memory, so a worker that still holds this share of its limit is replaced.
MAX_IDLE_MEMORY_SHARE = 0.25


def run_next_job() -> bool:
    """Claim and run the job whose turn it is. Return False if there is none.

    This process exits if the job exceeds a limit, and the supervisor starts another.
    """
    if (job := claim_next_job()) is None:
        return False
    with _monitor_job(job), exit_on_timeout(job.max_duration.total_seconds()):
        try:
            run_job(job)
        except MemoryError:
            fail_job(job, describe_memory_exhaustion())
        except Exception:
            # The exception's message may quote a hidden label, so it goes only to the log.
            logger.exception("Job %s (%s) failed", job.pk, job.function)
            job.version = ""
            fail_job(job, CRASHED)
    if is_over_memory_limit(os.getpid(), int(settings.SCORING_MEMORY_BYTES * MAX_IDLE_MEMORY_SHARE)):
        logger.info("Job %s left this worker with much memory. Exiting.", job.pk)
        os._exit(0)
    return True


def run_job(job: Job) -> None:
    """Call the function of the claimed `job`, and save its result or its `ServiceError`."""
    try:
        with running_job.set(job), journal_directory.set(job.directory), translate_disk_full_error():
            result = resolve_name(job.function)(job)
    except ServiceError as error:
        if error.status >= 500:
            job.version = ""  # The inputs did not cause this, so the next request tries again.
        fail_job(job, StoredError(status=error.status, code=error.code, detail=error.detail))
    else:
        finish_job(job, result)


@contextmanager
def _monitor_job(job: Job) -> Iterator[None]:
    """Until the block exits, enforce the limits of `job` in one thread and save its progress in another.

    Saving can block: on SQLite, the job's own transaction holds the write lock.
    """
    finished, deadline_monotonic = Event(), time.monotonic() + job.timeout_seconds

    def enforce_limits() -> None:
        while not finished.wait(MONITOR_SECONDS):
            if time.monotonic() > deadline_monotonic:
                _abort_job(job, describe_timeout(job))
            if is_over_memory_limit(os.getpid(), settings.SCORING_MEMORY_BYTES):
                _abort_job(job, describe_memory_exhaustion())

    def save_progress() -> None:
        while not finished.wait(RENEWAL_SECONDS):
            with suppress(DatabaseError):
                get_job_lease(job).renew(step=job.step, progress=job.progress, started_at=job.started_at)
            connection.close()

    for target in (enforce_limits, save_progress):
        Thread(target=target, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _abort_job(job: Job, error: StoredError) -> None:
    """Save `error` and exit, which is the only way to stop the thread that runs `job`."""
    logger.warning("Job %s (%s) was stopped: %s", job.pk, job.function, error["detail"])
    try:
        fail_job(job, error)
    finally:
        os._exit(1)
