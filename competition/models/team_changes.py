"""The history of team changes, and the submissions that stay charged to students who moved."""

from django.db import models
from django.utils import timezone

from competition.models.competitions import Competition
from competition.models.submissions import Submission
from competition.models.teams import Membership, Team
from competition.models.users import User


class TeamChangeKind(models.TextChoices):
    """The kind of a `TeamChange`. A student joins, merges or leaves; only staff move a student."""

    JOIN = "join"
    MERGE = "merge"
    LEAVE = "leave"
    MOVE = "move"


class TeamChange(models.Model):
    """A join, merge, leave or staff move, with what is needed to undo it. Undoing it deletes the row.

    With a `moved_team`, that team's memberships and work moved together. Without one, one student moved:
    `previous_membership` ended and `membership` began.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="team_changes")
    kind = models.CharField(max_length=5, choices=TeamChangeKind)
    source = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    target = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    membership = models.ForeignKey(Membership, models.SET_NULL, null=True, blank=True, related_name="changes")
    previous_membership = models.ForeignKey(
        Membership, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    moved_team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    previous_parent = models.ForeignKey(
        Team, models.CASCADE, null=True, blank=True, related_name="+", help_text="Of `moved_team`."
    )
    previous_picks = models.JSONField(
        default=list, help_text="Ids of the moved submissions that were picked."
    )
    previous_reports = models.JSONField(default=list, help_text="Ids of the reports that `source` had.")
    target_was_abandoned = models.BooleanField(
        default=False, help_text="All of its members had left, so its work is not the student's."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        student = self.student or "A removed student"
        if self.kind == TeamChangeKind.MERGE:
            return f"“{self.source}” merged into “{self.target}”"
        if self.kind == TeamChangeKind.LEAVE:
            return f"{student} left “{self.source}”"
        origin = f" from “{self.source}”" if self.source else ""
        if self.kind == TeamChangeKind.JOIN:
            return f"{student} joined “{self.target}”{origin}"
        return f"{student} was moved{origin} to “{self.target}”"

    @property
    def student(self) -> User | None:
        """The user who moved or requested the merge. None once their personal data is erased."""
        membership = self.membership or self.previous_membership
        return membership.user if membership else None


class Charge(models.Model):
    """A submission that counts against a student's limits although they have left its team."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="charges")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    change = models.ForeignKey(
        TeamChange, models.CASCADE, null=True, blank=True, related_name="+", help_text="How they left."
    )

    def __str__(self) -> str:
        return f"submission {self.submission_id} charged to membership {self.membership_id}"
