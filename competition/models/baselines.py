"""Baselines, and the jobs that train their models."""

from django.db import models
from django.utils import timezone

from competition.models.competitions import Competition
from competition.models.submissions import Submission


class Baseline(models.Model):
    """A reference score on the leaderboard: a scored submission, or a threshold for each metric."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="baselines")
    name = models.CharField(max_length=60)
    required = models.BooleanField("must be beaten", default=False)
    disclosed = models.BooleanField(
        "show students the recipe", default=False, help_text="Only a model trained here has one."
    )
    submission = models.OneToOneField(
        Submission, models.SET_NULL, null=True, blank=True, related_name="baseline"
    )
    thresholds = models.JSONField(
        default=dict, blank=True, help_text="The score to beat on both splits, by metric name."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["competition", "name"], name="one_baseline_per_name")]

    def __str__(self) -> str:
        return self.name


class TrainingStatus(models.TextChoices):
    """The state of a `Training` job."""

    QUEUED = "queued"
    TRAINING = "training"
    TRAINED = "trained"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED_TRAINING_STATUSES = (TrainingStatus.QUEUED, TrainingStatus.TRAINING)
UNSUCCESSFUL_TRAINING_STATUSES = (TrainingStatus.FAILED, TrainingStatus.CANCELLED)


class Training(models.Model):
    """The job that trains a baseline's model. The row is the queue entry, and afterwards the result."""

    baseline = models.OneToOneField(Baseline, models.CASCADE, related_name="training")
    model = models.CharField(max_length=20)
    features = models.CharField(max_length=20, default="auto")
    seed = models.PositiveIntegerField(default=0)
    data = models.JSONField(default=dict, help_text="Which download has which role, and how to read them.")
    planned_at = models.DateTimeField(default=timezone.now, help_text="Later downloads played no part in it.")

    status = models.CharField(max_length=9, choices=TrainingStatus, default=TrainingStatus.QUEUED)
    attempt = models.PositiveSmallIntegerField(default=0)
    interruptions = models.PositiveSmallIntegerField(default=0, help_text="How often its worker died.")
    lease_until = models.DateTimeField(null=True, blank=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed.")
    report = models.JSONField(default=dict, help_text="Recipe, seed, versions, scores and time.")

    class Meta:
        indexes = [models.Index(fields=["status"], name="training_queue")]

    def __str__(self) -> str:
        return f"{self.status} {self.model} for baseline {self.baseline_id}"
