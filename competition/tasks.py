"""The work of background processes, under Celery and under `heldout serve` alike.

The Celery names `competition.tasks.drain` and `competition.tasks.sweep` are public.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock

from celery import shared_task
from django.conf import settings
from django.db import close_old_connections

from competition.accounts.sessions import delete_expired_sessions
from competition.baselines.training.queue import requeue_expired_trainings, run_next_training
from competition.common.hooks import JobRunner, hooks
from competition.common.idempotency import delete_expired_write_requests
from competition.common.queue import wake_workers
from competition.exports.competition_spec import delete_abandoned_imports
from competition.jobs.cleanup import delete_expired_jobs
from competition.jobs.queue import requeue_expired_jobs
from competition.jobs.worker import run_next_job
from competition.models import Lane
from competition.notifications.outbox import send_due_emails
from competition.privacy.services import finish_pending_erasures
from competition.scoring.evaluations import (
    requeue_expired_evaluations,
    run_next_evaluation,
    run_upload_evaluations,
)
from competition.scoring.rescoring import finish_rescorings

logger = logging.getLogger(__name__)

SWEEP_SECONDS = settings.LEASE_SECONDS / 2

# A process has one timeout timer and one memory limit, so it must score one file at a time.
_drain_lock = Lock()


def _run_short_background_job() -> bool:
    """Run one background job other than a training. Such jobs also run while a baseline is training."""
    return run_next_evaluation(Lane.BACKGROUND) or finish_rescorings() or send_due_emails()


JOB_RUNNERS: dict[str, list[JobRunner]] = {
    Lane.UPLOADS: [run_upload_evaluations],
    Lane.REQUESTS: [run_next_job],
    Lane.BACKGROUND: [
        _run_short_background_job,
        partial(run_next_training, idle_callback=_run_short_background_job),
    ],
}
"""The built-in job runners of each lane, highest priority first."""


def drain_lane(lane: str) -> None:
    """Run the jobs of `lane`, in order of priority, until none is left."""
    runners = [*JOB_RUNNERS[lane], *hooks.job_runners[lane]]
    while any(run_job() for run_job in runners):
        pass


def run_sweep() -> None:
    """Requeue jobs whose lease has expired, wake every lane in case a message was lost, and clean up."""
    requeue_expired_evaluations()
    requeue_expired_trainings()
    requeue_expired_jobs()
    for lane in JOB_RUNNERS:
        wake_workers(lane)
    delete_abandoned_imports()
    delete_expired_write_requests()
    delete_expired_sessions()
    finish_pending_erasures()
    for run_job in hooks.sweep_jobs:
        run_job()
    delete_expired_jobs()


@contextmanager
def log_and_suppress_errors() -> Iterator[None]:
    """Close stale database connections, then log and suppress any exception of the block.

    A worker thus survives failures such as a database restart. The next sweep requeues its job.
    """
    try:
        close_old_connections()
        yield
    except Exception:
        logger.exception("A worker was interrupted")


@shared_task
def drain(lane: str) -> None:
    """Run `drain_lane` as a task that never raises."""
    with _drain_lock, log_and_suppress_errors():
        drain_lane(lane)


@shared_task
def sweep() -> None:
    """Run `run_sweep` as a task that never raises."""
    with log_and_suppress_errors():
        run_sweep()
