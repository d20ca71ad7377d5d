"""The models of the grading app."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from competition.models import Competition, Enrolment, Solution, Team, User
from grading.schemes.values import DECIMAL_PLACES, MAX_DIGITS, MAX_KEY_LENGTH


class SavedScheme(models.Model):
    """A competition's `Scheme` as JSON. A competition without a row uses `DEFAULT_SCHEME`."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="scheme")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"scheme of {self.competition}"


class Weight(models.Model):
    """A competition's weight in its course's total. A competition without a row has the weight 1."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="weight")
    value = models.DecimalField(max_digits=MAX_DIGITS, decimal_places=DECIMAL_PLACES)

    def __str__(self) -> str:
        return str(self.value)


class Report(models.Model):
    """One version of the file that a team submits for an item."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="reports")
    origin_team = models.ForeignKey(
        Team,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The team that it came from in a merge. None while that is `team`.",
    )
    item = models.CharField(max_length=MAX_KEY_LENGTH)
    uploader = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    file = models.FileField(blank=True, help_text="Empty once the file has been deleted.")
    file_name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    received_at = models.DateTimeField()
    arrived_late = models.BooleanField(default=False, help_text="By the schedule as it was at receipt.")
    downloaded_by_staff = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.file_name

    @property
    def file_deleted(self) -> bool:
        return not self.file


class ItemMark(models.Model):
    """A team's or a student's mark. It refers to its item by key, so it survives changes to the scheme."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="marks")
    item = models.CharField(max_length=MAX_KEY_LENGTH)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="marks")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, blank=True, related_name="marks")
    report = models.OneToOneField(
        Report,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="mark",
        help_text="The version that was marked, which has the same `team`. None for a mark without a file.",
    )
    points = models.DecimalField(max_digits=MAX_DIGITS, decimal_places=DECIMAL_PLACES)
    feedback = models.TextField(blank=True)
    marked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(team=None) ^ Q(enrolment=None), name="mark_for_team_or_student"
            ),
            models.UniqueConstraint(
                fields=["competition", "item", "team"],
                condition=Q(report=None),
                name="one_mark_without_file_per_team",
            ),
            models.UniqueConstraint(fields=["competition", "item", "enrolment"], name="one_mark_per_student"),
        ]

    def __str__(self) -> str:
        return f"{self.points} for {self.item}"


class Override(models.Model):
    """A grade that an instructor set manually, or an excusal."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="overrides")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="overrides")
    points = models.DecimalField(
        max_digits=MAX_DIGITS,
        decimal_places=DECIMAL_PLACES,
        null=True,
        blank=True,
        help_text="None excuses the student.",
    )
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "enrolment"], name="one_override_per_student")
        ]

    def __str__(self) -> str:
        return f"override for {self.enrolment}"


class Release(models.Model):
    """A snapshot of grades, with the scheme and the answer key that produced them.

    A student sees their grade from the latest release that contains one.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="grade_releases")
    scheme = models.JSONField()
    solution = models.ForeignKey(Solution, models.CASCADE, related_name="+")
    partial = models.BooleanField(default=False, help_text="It amends some grades of the snapshot before it.")
    released_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    released_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"grades of {self.competition}"


class ReleasedGrade(models.Model):
    """One student's `Grade` in a release."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="grades", db_index=False)
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="released_grades")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+")
    grade = models.TextField(help_text="As JSON, with its arithmetic and the entry that counted.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "enrolment"], name="one_grade_per_release")]

    def __str__(self) -> str:
        return f"released grade of {self.enrolment}"
