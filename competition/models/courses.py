"""Courses, and the enrolments of their students and staff."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from competition.codes import CODE_LENGTH, SECRET_LENGTH, new_code, new_secret
from competition.models.users import User

# The last segment of the URLs of the pages that create a course or a competition.
RESERVED_SLUG = "new"


@cache
def list_time_zones() -> list[str]:
    """Return the sorted names of the IANA time zones that a course can use."""
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    """Raise `ValidationError` unless `name` is a known time zone. The first migration imports this."""
    if name not in list_time_zones():
        raise ValidationError("Give a time zone such as Europe/Helsinki or America/New_York.")


class Course(models.Model):
    """A course, whose competitions share its roster, time zone and free late days."""

    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=150)
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        validators=[validate_time_zone],
        help_text="Deadlines are shown in this zone, and daily limits reset at its midnight.",
    )
    join_code = models.CharField(max_length=CODE_LENGTH, unique=True, default=new_code)
    accepts_code = models.BooleanField(
        "students may join by course code",
        default=True,
        help_text="They get no grade until you confirm them. Once the course has a roster, no access either.",
    )
    late_day_budget = models.PositiveSmallIntegerField(
        "free late days",
        default=0,
        validators=[MaxValueValidator(365)],
        help_text="Late days that each student may use without penalty, over the whole course.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.slug == RESERVED_SLUG:
            raise ValidationError({"slug": "This name is reserved."})

    @property
    def zone(self) -> ZoneInfo:
        """`time_zone` as a `ZoneInfo`."""
        return ZoneInfo(self.time_zone)


class Role(models.TextChoices):
    """The role of an enrolment. Instructors and teaching assistants are the course's staff."""

    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant"
    STUDENT = "student"


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    """Filters on the state of enrolments."""

    def active(self) -> EnrolmentQuerySet:
        """Return the enrolments that give access to their course."""
        return self.filter(dropped=False, pending=False)

    def pending(self) -> EnrolmentQuerySet:
        """Return the enrolments by course code that an instructor has yet to confirm or drop."""
        return self.filter(dropped=False, pending=True)

    def roster(self) -> EnrolmentQuerySet:
        """Return the enrolments of the students who are graded."""
        return self.active().filter(role=Role.STUDENT, on_roster=True)


class Enrolment(models.Model):
    """A person's membership of a course. `user` is None until an account is bound to it."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="enrolments")
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="enrolments")
    role = models.CharField(max_length=10, choices=Role, default=Role.STUDENT)
    on_roster = models.BooleanField(default=True)
    pending = models.BooleanField(
        default=False, help_text="Joined by course code, and has no access until an instructor confirms it."
    )
    dropped = models.BooleanField(default=False)
    invitation = models.CharField(max_length=SECRET_LENGTH, unique=True, default=new_secret)

    # Copied from the roster. Ids are strings, to keep their leading zeros.
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True, db_index=True)
    student_number = models.CharField(max_length=100, blank=True)
    username = models.CharField(max_length=150, blank=True)
    lms_id = models.CharField("LMS id", max_length=100, blank=True)
    section = models.CharField(max_length=200, blank=True)
    group = models.CharField(max_length=200, blank=True)

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        ordering = ["name", "email", "id"]
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_enrolment_per_course")]

    def __str__(self) -> str:
        return self.name or self.email or self.username or self.student_number or self.lms_id

    @property
    def is_student(self) -> bool:
        """Whether the role is student, on the roster or not."""
        return self.role == Role.STUDENT

    @property
    def contact_email(self) -> str:
        """The roster's email address, or else the account's. Empty if there is neither."""
        return self.email or (self.user.email if self.user else "")
