"""Leases: time-limited claims on database rows, which expire if the process that holds them dies.

Every lease duration derives from `settings.LEASE_SECONDS`.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from threading import Event, Thread
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from competition.common.compiled_queries import precompile_update
from competition.models import Evaluation, Job
from competition.models.baselines import Training

logger = logging.getLogger(__name__)

RENEWALS_PER_LEASE = 5


def get_lease_duration(scale: float = 1) -> timedelta:
    """Return `settings.LEASE_SECONDS` multiplied by `scale`."""
    return timedelta(seconds=settings.LEASE_SECONDS * scale)


@dataclass(frozen=True)
class Lease:
    """A claim on one row. After the claim is lost, no method changes the row."""

    update_held_row: Callable[..., int]
    """Saves its keyword arguments only while the lease is held, and returns the number of updated rows."""
    duration: timedelta
    expiry_field: str = "lease_until"

    def renew(self, **fields: Any) -> bool:
        """Extend the lease to `duration` from now and save `fields`. Return False if it was lost."""
        # This must stay one statement. In a transaction, a thread would hold SQLite's write lock while it
        # waits for the GIL, which the leased work can keep for seconds.
        return bool(self.update_held_row(**{self.expiry_field: timezone.now() + self.duration}, **fields))

    def expire(self, **fields: Any) -> None:
        """Save `fields` and let the lease expire now, as if this process had died."""
        self.update_held_row(**{self.expiry_field: timezone.now()}, **fields)

    def release(self, **fields: Any) -> bool:
        """Clear the expiry and save `fields`. Return False if the lease was lost."""
        return bool(self.update_held_row(**{self.expiry_field: None}, **fields))

    @contextmanager
    def renew_in_background(self) -> Iterator[None]:
        """Renew the lease from a new thread until the block exits."""
        finished = Event()

        def renew_until_finished() -> None:
            while not finished.wait(self.duration.total_seconds() / RENEWALS_PER_LEASE):
                try:
                    self.renew()
                except DatabaseError:
                    logger.warning("A lease could not be renewed", exc_info=True)
                connection.close()

        # The thread has its own connection, which cannot see a row that is not committed.
        if not connection.in_atomic_block:
            Thread(target=renew_until_finished, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


@dataclass(frozen=True)
class JobQueue[Row: (Evaluation, Job, Training)]:
    """A table whose rows are jobs, with the columns `status`, `attempt` and `lease_until`.

    `attempt` is a fencing token. Each claim increments it, so a worker whose lease has expired cannot
    overwrite the result of the worker that claimed the job after it.
    """

    model: type[Row]
    running_status: str
    get_lease_duration: Callable[[], timedelta] = get_lease_duration

    def claim_first(self, queued_jobs: QuerySet[Row]) -> Row | None:
        """Lease the first of `queued_jobs` that no other worker claims first. Return None if none is left."""
        while job := queued_jobs.first():
            if self.claim(job):
                return job
        return None

    def claim(self, job: Row) -> bool:
        """Lease the queued `job`. Return False if its status or attempt has changed since it was read."""
        lease_until = timezone.now() + self.get_lease_duration()
        update_row = partial(_get_attempt_updater(self.model), job.pk, job.status, job.attempt)
        job.attempt += 1
        return bool(update_row(status=self.running_status, attempt=job.attempt, lease_until=lease_until))

    def get_lease(self, job: Row) -> Lease:
        """Return the lease of the attempt `job.attempt`."""
        update_row = partial(_get_attempt_updater(self.model), job.pk, self.running_status, job.attempt)
        return Lease(update_row, self.get_lease_duration())

    def filter_expired(self) -> QuerySet[Row]:
        """Return the running jobs whose lease has expired."""
        return self.model.objects.filter(status=self.running_status, lease_until__lte=timezone.now())


@cache
def _get_attempt_updater(model: Any) -> Callable[..., int]:
    """Return the function that updates a row of `model` only if it has a given status and attempt."""
    return precompile_update(
        lambda pk, status, attempt: model.objects.filter(pk=pk, status=status, attempt=attempt)
    )
