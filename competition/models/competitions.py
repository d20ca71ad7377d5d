"""Competitions, their answer keys, their data files, and the acceptance of their rules."""

from typing import Any
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from competition.models.courses import RESERVED_SLUG, Course
from competition.models.users import User
from mlcore.metrics import Metric, get_metric
from mlcore.scoring.decimals import DEFAULT_DECIMALS, MAX_DECIMALS


def build_range_validators(minimum: int, maximum: int) -> list[Any]:
    """Return validators that accept the values from `minimum` to `maximum`, inclusive."""
    return [MinValueValidator(minimum), MaxValueValidator(maximum)]


class Competition(models.Model):
    """A competition's settings and state. It is a draft until `published_at` is set."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="competitions")
    slug = models.SlugField(max_length=60, unique=True, help_text="Its name in addresses and commands.")
    title = models.CharField(max_length=150)
    description = models.TextField(blank=True, max_length=100_000, help_text="Markdown.")
    rules = models.TextField(
        blank=True, max_length=100_000, help_text="Markdown. Students accept these before they take part."
    )
    open_to_outsiders = models.BooleanField(
        default=False, help_text="Anyone with an account may take part. Outsiders are never graded."
    )

    opens_at = models.DateTimeField(
        "opening time", null=True, blank=True, help_text="Left empty, it opens when you publish it."
    )
    team_deadline = models.DateTimeField(
        null=True, blank=True, help_text="Teams are fixed from then on. Left empty, it is the deadline."
    )
    deadline = models.DateTimeField()
    grace_minutes = models.PositiveSmallIntegerField(
        default=0,
        validators=build_range_validators(0, 1440),
        help_text="Uploads this soon after a deadline are on time.",
    )
    late_days = models.PositiveSmallIntegerField(
        "late window in days",
        default=0,
        validators=build_range_validators(0, 365),
        help_text="Late uploads are taken for this long. They can earn points, but never a rank.",
    )

    daily_limit = models.PositiveIntegerField(
        default=5,
        validators=build_range_validators(1, 1_000_000),
        help_text="Uploads a day for a team. Invalid files are free.",
    )
    total_limit = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=build_range_validators(1, 1_000_000),
        help_text="Left empty, there is none.",
    )
    max_team_size = models.PositiveSmallIntegerField(
        "team size", default=4, validators=build_range_validators(1, 50)
    )
    teams_from_groups = models.BooleanField(
        "teams are the roster's groups",
        default=False,
        help_text="Students cannot then change team themselves.",
    )
    final_picks = models.PositiveSmallIntegerField(
        default=2,
        validators=build_range_validators(1, 50),
        help_text="The best private score among these counts.",
    )
    score_digits = models.PositiveSmallIntegerField(
        "decimals shown",
        default=DEFAULT_DECIMALS,
        validators=build_range_validators(1, MAX_DECIMALS),
        help_text="The default suits the size of the scores. Ranking uses full precision.",
    )

    solution = models.ForeignKey("Solution", models.SET_NULL, null=True, blank=True, related_name="+")
    next_solution = models.ForeignKey(
        "Solution",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Takes over once every upload has been scored against it.",
    )

    archive = models.FileField(blank=True, help_text="A zip of all downloads.")
    archive_contents = models.CharField(
        max_length=64, blank=True, help_text="A digest of what the zip was made of."
    )
    id_map = models.FileField(
        blank=True, help_text="For staff: each id's row in the table that it was made from."
    )
    created_at = models.DateTimeField(default=timezone.now)
    import_expires_at = models.DateTimeField(
        null=True,
        blank=True,
        help_text="Set while it is built from a bundle or cloned. It is hidden, and deleted at that time.",
    )
    published_at = models.DateTimeField(null=True, blank=True)
    released_at = models.DateTimeField(null=True, blank=True)
    board_frozen_at = models.DateTimeField(
        "freeze the board at",
        null=True,
        blank=True,
        help_text="Until release, students see it as it was then.",
    )
    board_hidden = models.BooleanField(
        "hide the board", default=False, help_text="Until release, students see only their own scores."
    )
    # Random, because after a rollback or a restore a counter would reuse a value for different standings.
    board_version = models.UUIDField(default=uuid4)

    class Meta:
        ordering = ["deadline", "id"]

    def __str__(self) -> str:
        return self.title

    def clean(self) -> None:
        errors = {}
        if self.deadline and self.opens_at and self.opens_at >= self.deadline:
            errors["opens_at"] = "The competition must open before its deadline."
        if self.slug == RESERVED_SLUG:
            errors["slug"] = "This name is reserved."
        if errors:
            raise ValidationError(errors)

    @property
    def active_solution(self) -> Solution:
        """The active answer key. Every competition gets one in the transaction that creates it."""
        assert self.solution is not None
        return self.solution

    @property
    def metric(self) -> Metric:
        """The metric of the active answer key, by which teams are ranked."""
        return get_metric(self.active_solution.metric)


class Solution(models.Model):
    """One version of a competition's answer key and scoring settings. A correction is a new version."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="solutions")
    number = models.PositiveIntegerField()
    file = models.FileField()
    metric = models.CharField(max_length=100)
    other_metrics = models.JSONField(default=list)
    positive_class = models.CharField(max_length=200, blank=True)
    extra_classes = models.JSONField(default=list, help_text="Valid labels besides those in the file.")

    # Derived from the file, so that pages need not open it.
    public_rows = models.PositiveIntegerField()
    private_rows = models.PositiveIntegerField()
    format_help = models.TextField()
    max_upload_bytes = models.PositiveIntegerField()

    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["competition", "number"], name="one_solution_per_number")
        ]

    def __str__(self) -> str:
        return f"version {self.number}"


class DataFile(models.Model):
    """A file that participants may download."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    file = models.FileField()
    size = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["competition", "name"], name="one_file_per_name")]

    def __str__(self) -> str:
        return self.name


class RulesAcceptance(models.Model):
    """A user's acceptance of a competition's rules."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    accepted_at = models.DateTimeField(default=timezone.now)
    is_current = models.BooleanField(default=True, help_text="False once the rules have been edited.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "user"], name="rules_accepted_once")]

    def __str__(self) -> str:
        return f"{self.user} accepted the rules of {self.competition}"
