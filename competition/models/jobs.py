"""Jobs: work that a request needs, and that is too heavy for a web process."""

from datetime import timedelta
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from competition.models.courses import Course
from competition.models.users import User

TIMEOUT_MARGIN_SECONDS = 5


class JobStatus(models.TextChoices):
    """The state of a `Job`. It is RECEIVING while its input is being stored."""

    RECEIVING = "receiving"
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


UNFINISHED_JOB_STATUSES = (JobStatus.RECEIVING, JobStatus.QUEUED, JobStatus.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    """Filters on the status of jobs."""

    def unfinished(self) -> JobQuerySet:
        """Return the jobs that have neither a result nor an error yet."""
        return self.filter(status__in=UNFINISHED_JOB_STATUSES)


class Job(models.Model):
    """One call of a function in a worker. The row is the queue entry, and then the result.

    Jobs are temporary, and are not part of a backup.
    """

    id = models.UUIDField(primary_key=True, default=uuid4)
    function = models.CharField(max_length=200, help_text="The import path of what the worker calls.")
    arguments = models.JSONField(default=list)
    title = models.CharField(max_length=200)
    course = models.ForeignKey(Course, models.SET_NULL, null=True, blank=True, related_name="jobs")
    key = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="Identifies a computation. Empty for a request."
    )
    version = models.CharField(max_length=64, blank=True, help_text="A digest of the inputs of the result.")

    owner = models.CharField(max_length=40, help_text="The team or user whose turn it uses.")
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    queued_at = models.DateTimeField(
        default=timezone.now, help_text="Orders the queue. It is reset when another job of the owner ends."
    )
    timeout_seconds = models.PositiveIntegerField()

    status = models.CharField(max_length=9, choices=JobStatus, default=JobStatus.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True, db_index=True)

    step = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(null=True, blank=True, help_text="The finished share of `step`, if known.")
    error = models.JSONField(null=True, blank=True, help_text="The status, code and detail of a failure.")
    result = models.TextField(blank=True, help_text="JSON.")

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key"],
                condition=~Q(key="") & Q(status__in=UNFINISHED_JOB_STATUSES),
                name="one_unfinished_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return f"{self.status} job {self.pk}"

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED_JOB_STATUSES

    @property
    def elapsed_seconds(self) -> int:
        return int((timezone.now() - self.created_at).total_seconds())

    @property
    def max_duration(self) -> timedelta:
        """The time after which an attempt has ended, even if native code blocked its worker's monitor."""
        return timedelta(seconds=self.timeout_seconds + TIMEOUT_MARGIN_SECONDS)

    @property
    def directory(self) -> str:
        """The storage directory of the files that are deleted with this job."""
        return f"jobs/{self.pk.hex}"
