"""The queue of jobs. Owners take turns, and no owner occupies more than one worker."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from competition.common.leases import JobQueue, Lease
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.jobs.exceptions import INTERRUPTED, StoredError
from competition.models import Job, JobStatus, User

MAX_COMPUTATION_ATTEMPTS = 3
RENEWAL_SECONDS = 0.5
RESULT_LIFETIME = timedelta(days=7)
# Long enough for the requests that have just found it.
REPLACED_RESULT_LIFETIME = timedelta(minutes=1)
RESPONSE_LIFETIME = timedelta(minutes=10)

_queue = JobQueue(Job, JobStatus.RUNNING)


def build_job(user: User, viewer: CourseViewer | None, **fields: Any) -> Job:
    """Return an unsaved job with `fields`. Its owner is the team of `viewer`, or else `user`."""
    team = viewer.team if isinstance(viewer, CompetitionViewer) else None
    owner = f"team {team.pk}" if team else f"user {user.pk}"
    defaults = {"course": viewer and viewer.course, "timeout_seconds": settings.JOB_SECONDS}
    return Job(owner=owner, user=user, **defaults | fields)


def filter_backlog(job: Job) -> QuerySet[Job]:
    """Return the other unfinished jobs of the owner of `job`, and those of its user in any competition."""
    return Job.objects.unfinished().filter(Q(owner=job.owner) | Q(user=job.user_id)).exclude(pk=job.pk)


def take_over_job(job: Job, viewer: CourseViewer) -> None:
    """Give a queued `job`, which `viewer` also needs, to them if only its owner has a backlog."""
    if job.status == JobStatus.QUEUED and job.user_id != viewer.user.pk and filter_backlog(job).exists():
        own_job = build_job(viewer.user, viewer)
        if not filter_backlog(own_job).exists():
            queued_row = Job.objects.filter(pk=job.pk, status=JobStatus.QUEUED)
            queued_row.update(owner=own_job.owner, user=viewer.user)


def claim_next_job() -> Job | None:
    """Lease and return the queued job whose turn it is, or None if there is none."""
    same_owner = Q(owner=OuterRef("owner")) | Q(user=OuterRef("user"))
    is_owner_busy = Exists(Job.objects.filter(same_owner, status=JobStatus.RUNNING))
    return claim_job(Job.objects.exclude(is_owner_busy).order_by("queued_at", "created_at"))


def claim_job(jobs: QuerySet[Job]) -> Job | None:
    """Lease and return the first of `jobs` that is queued, or None if there is none."""
    if job := _queue.claim_first(jobs.filter(status=JobStatus.QUEUED)):
        job.started_at = timezone.now()
    return job


def get_job_lease(job: Job) -> Lease:
    """Return the lease of the attempt `job.attempt`."""
    return _queue.get_lease(job)


def finish_job(job: Job, result: str) -> None:
    """Save the JSON `result` of `job`, unless its lease was lost. It replaces earlier ones of its key."""
    lifetime = RESULT_LIFETIME if job.key else RESPONSE_LIFETIME
    _release_job(job, lifetime, status=JobStatus.DONE, result=result)


def fail_job(job: Job, error: StoredError) -> None:
    """Save `error` as the outcome of `job`, unless its lease was lost."""
    # A worker that has only lost its lease may run until its timeout, and still use the job's files.
    _release_job(job, job.max_duration, status=JobStatus.FAILED, error=error)


def requeue_expired_jobs() -> None:
    """Interrupt each job whose worker has died."""
    if not _queue.filter_expired().exists():
        return
    # On SQLite, a long transaction also blocks the renewals of live workers. Wait for its end, then for them.
    with transaction.atomic():
        pass
    time.sleep(2 * RENEWAL_SECONDS)
    for job in _queue.filter_expired():
        interrupt_job(job)


def interrupt_job(job: Job) -> None:
    """Revoke the lease of `job`. A computation is retried; a request fails, as it may have taken effect."""
    if job.key and job.attempt < MAX_COMPUTATION_ATTEMPTS:
        get_job_lease(job).release(status=JobStatus.QUEUED)
    else:
        fail_job(job, INTERRUPTED)


@transaction.atomic
def _release_job(job: Job, lifetime: timedelta, **fields: Any) -> None:
    """Save the outcome of `job`, and move its owner's other jobs to the back of the queue."""
    now = timezone.now()
    fields |= {"version": job.version, "started_at": job.started_at, "arguments": []}
    filter_backlog(job).filter(status=JobStatus.QUEUED).update(queued_at=now)
    if get_job_lease(job).release(finished_at=now, expires_at=now + lifetime, **fields) and job.key:
        replaced_jobs = Job.objects.filter(key=job.key, expires_at__gt=now + REPLACED_RESULT_LIFETIME)
        replaced_jobs.filter(status=JobStatus.DONE).exclude(pk=job.pk).update(
            expires_at=now + REPLACED_RESULT_LIFETIME
        )
