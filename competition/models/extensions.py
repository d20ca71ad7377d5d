"""Deadline extensions."""

from django.db import models
from django.db.models import Q

from competition.models.competitions import Competition
from competition.models.courses import Enrolment
from competition.models.teams import Team

EXTENDS_PREDICTIONS = "predictions"
# Extends the submission deadline, and by the same amount each item that is due at or after it.
EXTENDS_ALL = "all"
PREDICTION_EXTENSION_TARGETS = (EXTENDS_PREDICTIONS, EXTENDS_ALL)


class Extension(models.Model):
    """A later deadline for a team, or for a student and thereby for their team."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="extensions")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="extensions")
    origin_team = models.ForeignKey(
        Team,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The team that it came from in a merge. None while that is `team`.",
    )
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, blank=True, related_name="extensions")
    extends = models.CharField(
        max_length=100, default=EXTENDS_ALL, help_text="`all`, `predictions`, `item:KEY` or `checkpoint:KEY`."
    )
    deadline = models.DateTimeField()
    forgives_only = models.BooleanField(
        default=False, help_text="It was given in retrospect for an item that had closed, which stays closed."
    )
    reason = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(team=None) ^ Q(enrolment=None), name="extension_for_team_or_student"
            )
        ]

    def __str__(self) -> str:
        return f"extension ({self.extends}) for {self.recipient}"

    @property
    def recipient(self) -> Team | Enrolment:
        """The team or the student to whom the extension was granted."""
        recipient = self.team or self.enrolment
        assert recipient is not None
        return recipient
