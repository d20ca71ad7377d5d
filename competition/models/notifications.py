"""Announcements, deadline reminders, the email outbox and calendar feeds."""

from django.db import models
from django.utils import timezone

from competition.codes import SECRET_LENGTH, new_secret
from competition.models.competitions import Competition, build_range_validators
from competition.models.courses import Course, Enrolment
from competition.models.users import User


class Announcement(models.Model):
    """A message from staff to the participants of a competition."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="announcements")
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    title = models.CharField(max_length=150)
    body = models.TextField(blank=True, max_length=20_000, help_text="Markdown.")
    created_at = models.DateTimeField(default=timezone.now)
    to_mail = models.BooleanField(default=False, help_text="True until it has been mailed to the roster.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title


class Reminder(models.Model):
    """When a competition's students are reminded of their deadline. With no row, `DEFAULT_HOURS` applies."""

    DEFAULT_HOURS, MAX_HOURS = 24, 14 * 24

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="reminder")
    hours_before = models.PositiveSmallIntegerField(
        default=DEFAULT_HOURS, validators=build_range_validators(0, MAX_HOURS), help_text="0 sends none."
    )

    def __str__(self) -> str:
        return f"reminder {self.hours_before} hours before the deadline"


class MailStatus(models.TextChoices):
    """The delivery state of a `SentMail`."""

    QUEUED = "queued"
    SENT = "sent"
    FAILED = "failed"


class SentMail(models.Model):
    """The delivery state of one message in the outbox. Its text is rendered from `topic` at each attempt."""

    competition = models.ForeignKey(
        Competition,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="sent_mail",
        help_text="Null for an invitation.",
    )
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    topic = models.CharField(max_length=60)
    status = models.CharField(max_length=6, choices=MailStatus, default=MailStatus.QUEUED)
    attempt_count = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True, help_text="Why the last attempt failed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "topic", "enrolment"], name="mailed_once"),
            models.UniqueConstraint(
                fields=["enrolment", "topic"], condition=models.Q(competition=None), name="invited_once"
            ),
        ]
        indexes = [models.Index(fields=["status", "next_attempt_at"], name="mail_due")]

    def __str__(self) -> str:
        return f"{self.kind} to {self.enrolment}"

    @property
    def kind(self) -> str:
        """The first word of `topic`, such as "invitation". The rest can be a secret."""
        return self.topic.partition(" ")[0]

    @property
    def recipient(self) -> str:
        """The email address to which the message is sent."""
        return self.enrolment.contact_email

    @property
    def will_retry(self) -> bool:
        """Whether the message is still queued for another attempt."""
        return self.status == MailStatus.QUEUED


class CalendarFeed(models.Model):
    """The secret in the URL from which a calendar application reads one user's deadlines."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="calendar_feeds")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    secret = models.CharField(max_length=SECRET_LENGTH, unique=True, default=new_secret)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_feed_per_course")]

    def __str__(self) -> str:
        return f"calendar of {self.user} in {self.course}"
