"""Waiting in a web process until a job has finished."""

import math
import time
from threading import Lock
from uuid import UUID

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from competition.common.leases import get_lease_duration
from competition.common.request_threads import release_connection, release_thread_and_connection
from competition.jobs.exceptions import INTERRUPTED, WORKERS_UNAVAILABLE, JobFailedError, JobPendingError
from competition.models import Job, JobStatus

# How long a page waits before it shows a job's progress.
PAGE_TIMEOUT_SECONDS = 1
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.015, 0.5
POLL_SHARE_OF_AGE = 0.2
STALL_CHECK_SECONDS = 5
# The workers count as stopped if none has touched a job for this multiple of the lease duration.
STALL_LEASE_SCALE = 3


class UnfinishedJobCache:
    """The ids of the unfinished jobs. One query serves all the waiting threads of a process."""

    def __init__(self) -> None:
        self._lock, self._read_at = Lock(), -math.inf
        self._job_ids: set[UUID] = set()

    def get_ids(self, read_after_monotonic: float) -> set[UUID]:
        """Return the ids as they were at some time after `read_after_monotonic`."""
        with self._lock:
            if self._read_at < read_after_monotonic:
                read_at = time.monotonic()
                self._job_ids = set(Job.objects.unfinished().values_list("pk", flat=True))
                self._read_at = read_at
                release_connection()
            return self._job_ids


_unfinished_jobs = UnfinishedJobCache()


def wait_for_job(job: Job, timeout_seconds: float = math.inf) -> Job:
    """Block until `job` has finished, and return its row.

    Raise `JobPendingError` after `timeout_seconds`, and `JobFailedError` if the job has been deleted.
    """
    if connection.in_atomic_block:
        raise RuntimeError("A worker can neither see nor save a job while this transaction is open.")
    deadline_monotonic = time.monotonic() + timeout_seconds
    while True:
        _sleep_while_unfinished(job, min(deadline_monotonic, time.monotonic() + STALL_CHECK_SECONDS))
        if (current_job := Job.objects.defer("result").filter(pk=job.pk).first()) is None:
            raise JobFailedError(INTERRUPTED)
        if current_job.is_finished:
            return current_job
        _fail_if_stalled(current_job)
        if time.monotonic() >= deadline_monotonic:
            raise JobPendingError(current_job)


def _sleep_while_unfinished(job: Job, deadline_monotonic: float) -> None:
    with release_thread_and_connection():
        while (now := time.monotonic()) < deadline_monotonic:
            age_seconds = (timezone.now() - job.created_at).total_seconds()
            time.sleep(min(max(age_seconds * POLL_SHARE_OF_AGE, MIN_POLL_SECONDS), MAX_POLL_SECONDS))
            if job.pk not in _unfinished_jobs.get_ids(read_after_monotonic=now):
                return


def _fail_if_stalled(job: Job) -> None:
    """Fail `job` if the workers have stopped, in which case no sweep does."""
    now = timezone.now()
    cutoff = now - get_lease_duration(STALL_LEASE_SCALE)
    if max(job.created_at, job.lease_until or cutoff) > cutoff:
        return
    if Job.objects.filter(Q(lease_until__gt=cutoff) | Q(finished_at__gt=cutoff)).exists():
        return
    expires_at = now + job.max_duration
    for status, error in (JobStatus.QUEUED, WORKERS_UNAVAILABLE), (JobStatus.RUNNING, INTERRUPTED):
        Job.objects.filter(pk=job.pk, status=status).update(
            status=JobStatus.FAILED, error=error, arguments=[], expires_at=expires_at
        )
