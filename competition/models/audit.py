"""The audit log."""

from django.db import models
from django.utils import timezone

from competition.models.competitions import Competition
from competition.models.courses import Course
from competition.models.users import User


class AuditEntry(models.Model):
    """One staff action. `action` is a stable identifier, and `summary` describes it for staff."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="audit_entries")
    competition = models.ForeignKey(
        Competition, models.SET_NULL, null=True, blank=True, related_name="audit_entries"
    )
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=40)
    summary = models.TextField()
    reason = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary
