"""Deleting jobs with their files, including those that an interrupted job saved for rows it never wrote."""

import logging
from contextlib import suppress

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import FileField, QuerySet
from django.utils import timezone

from competition.common.exceptions import ServiceError
from competition.common.storage import parse_journal_entry
from competition.jobs.queue import interrupt_job
from competition.models import Course, Job, JobStatus

logger = logging.getLogger(__name__)


def delete_job(job: Job) -> None:
    """Delete `job`, its directory, and each file that it saved and that no row refers to."""
    with suppress(FileNotFoundError):
        for entry in default_storage.listdir(job.directory)[1]:
            if (saved_name := parse_journal_entry(entry)) and not _is_referenced(saved_name):
                default_storage.delete(saved_name)
            default_storage.delete(f"{job.directory}/{entry}")
        default_storage.delete(job.directory)
    Job.objects.filter(pk=job.pk).delete()


def delete_expired_jobs() -> None:
    """Delete the jobs whose `expires_at` has passed."""
    for job in Job.objects.filter(expires_at__lte=timezone.now()).only("pk"):
        try:
            delete_job(job)
        except OSError, ServiceError:
            logger.exception("The files of job %s could not be deleted", job.pk)


def discard_results(jobs: QuerySet[Job]) -> None:
    """Make the finished ones of `jobs` expire now, and remove their results from the database."""
    jobs.filter(status=JobStatus.DONE).update(result="", expires_at=timezone.now())
    jobs.filter(status=JobStatus.FAILED).update(version="")


def erase_jobs(course: Course) -> None:
    """Remove the results of `course`, which can name students, and discard those in progress."""
    discard_results(course.jobs.all())
    for job in course.jobs.filter(status=JobStatus.RUNNING):
        interrupt_job(job)
    transaction.on_commit(delete_expired_jobs, robust=True)


def _is_referenced(file_name: str) -> bool:
    return any(
        model._base_manager.filter(**{field.name: file_name}).exists()
        for model in apps.get_models()
        for field in model._meta.local_fields
        if isinstance(field, FileField)
    )
