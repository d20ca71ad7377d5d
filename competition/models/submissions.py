"""Submissions, and their evaluations against each version of the answer key."""

from typing import Any

from django.db import models
from django.db.models import Q

from competition.models.competitions import Competition, Solution
from competition.models.teams import Team
from competition.models.users import User


class SubmissionTiming(models.TextChoices):
    """When a submission was received: before the deadline, in the late period, or after the release."""

    ON_TIME = "on_time"
    LATE = "late"
    PRACTICE = "practice"


class Submission(models.Model):
    """An uploaded predictions file. Baselines and the trial submissions of staff have no team."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="submissions", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="submissions")
    origin_team = models.ForeignKey(
        Team,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The team that it came from in a merge. None while that is `team`.",
    )
    uploader = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="submissions")
    file = models.FileField(blank=True, help_text="Empty once the file has been deleted.")
    file_name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    description = models.CharField(max_length=500, blank=True)
    idempotency_key = models.CharField(max_length=200, blank=True)

    received_at = models.DateTimeField()
    arrived = models.CharField(
        max_length=8,
        choices=SubmissionTiming,
        default=SubmissionTiming.ON_TIME,
        help_text="By the schedule as it was at receipt.",
    )
    charged = models.BooleanField(
        default=True, help_text="False once its first scoring ends without a score."
    )
    extra = models.BooleanField(default=False, help_text="Charged to the team's extra uploads.")
    picked = models.BooleanField(default=False)
    voided = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["competition", "uploader", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_submission_per_key",
            )
        ]
        # A covering index for counting each team's submissions.
        indexes = [
            models.Index(
                fields=["competition", "team", "charged", "voided", "arrived", "received_at"],
                name="submission_counts",
            )
        ]

    def __str__(self) -> str:
        return f"submission {self.pk}"


class EvaluationStatus(models.TextChoices):
    """The state of an `Evaluation`. INVALID is the file's error, and FAILED is the server's."""

    QUEUED = "queued"
    SCORING = "scoring"
    SCORED = "scored"
    INVALID = "invalid"
    FAILED = "failed"


PENDING_STATUSES = (EvaluationStatus.QUEUED, EvaluationStatus.SCORING)


class Lane(models.TextChoices):
    """A job queue. Each has its own workers, so that slow jobs never delay a student's submission."""

    UPLOADS = "uploads"
    REQUESTS = "requests"
    BACKGROUND = "background"


HIGHEST_SCORE_FIRST = ("-public_score", "received_at", "submission_id")
LOWEST_SCORE_FIRST = ("public_score", "received_at", "submission_id")


class EvaluationQuerySet(models.QuerySet["Evaluation"]):
    """Filters on the status of evaluations."""

    def pending(self) -> EvaluationQuerySet:
        """Return the evaluations that are queued or being scored."""
        return self.filter(status__in=PENDING_STATUSES)


class Evaluation(models.Model):
    """The scoring of a submission against an answer key. The row is the queue entry, and then the result."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="evaluations", db_index=False)
    solution = models.ForeignKey(Solution, models.CASCADE, related_name="evaluations", db_index=False)
    # Copied from the submission, so that one index lists each team's evaluations in leaderboard order.
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="evaluations")
    received_at = models.DateTimeField()

    lane = models.CharField(max_length=10, choices=Lane, default=Lane.UPLOADS)
    status = models.CharField(max_length=7, choices=EvaluationStatus, default=EvaluationStatus.QUEUED)
    turn = models.BigIntegerField(
        default=0, help_text="Orders the uploads: the time in ns when it joined the back of the queue."
    )
    attempt = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    public_score = models.FloatField(null=True, blank=True)
    private_score = models.FloatField(null=True, blank=True)
    other_scores = models.JSONField(default=dict, help_text="Each further metric's [public, private].")
    problems = models.JSONField(default=list)
    notes = models.JSONField(default=list)

    objects = EvaluationQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "solution"], name="one_evaluation_per_solution")
        ]
        indexes = [
            models.Index(fields=["status", "lane", "turn", "id"], name="evaluation_queue"),
            models.Index(fields=["solution", "team", *HIGHEST_SCORE_FIRST], name="evaluation_highest"),
            models.Index(fields=["solution", "team", *LOWEST_SCORE_FIRST], name="evaluation_lowest"),
        ]

    def __str__(self) -> str:
        return f"{self.status} evaluation of submission {self.submission_id}"

    @classmethod
    def build_for_submission(cls, submission: Submission, **fields: Any) -> Evaluation:
        """Return an unsaved evaluation with `fields`, and the team and time of receipt of `submission`."""
        return cls(
            submission=submission, team_id=submission.team_id, received_at=submission.received_at, **fields
        )
