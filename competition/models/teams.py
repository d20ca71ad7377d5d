"""Teams and their memberships."""

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Lower
from django.utils import timezone

from competition.codes import CODE_LENGTH, new_code
from competition.models.competitions import Competition
from competition.models.courses import Enrolment, Role
from competition.models.users import User


class TeamQuerySet(models.QuerySet["Team"]):
    """Filters on the state and members of teams."""

    def active(self) -> TeamQuerySet:
        """Return the teams that are not dissolved."""
        return self.filter(dissolved=False)

    def with_member(self, user: User | int, competition: Competition | int) -> TeamQuerySet:
        """Return the team, if any, of which `user` is a current member in `competition`."""
        return self.filter(
            memberships__competition=competition, memberships__user=user, memberships__left_at=None
        )


class Team(models.Model):
    """A team in one competition. Teams are dissolved rather than deleted, so that references stay valid."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    join_code = models.CharField(max_length=CODE_LENGTH, unique=True, default=new_code)
    named = models.BooleanField(default=True, help_text="False while it has the name that we gave it.")
    group = models.CharField(max_length=200, blank=True, help_text="The roster group that it was made from.")
    extra_uploads = models.PositiveIntegerField(default=0, help_text="Granted by staff, beyond the limits.")
    disqualified = models.BooleanField(default=False)
    dissolved = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="absorbed")
    merge_parent = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The team that it merged with. `merged_into` is the root of the tree that these form.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = TeamQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "competition", Lower("name"), condition=Q(dissolved=False), name="one_team_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def members(self) -> models.QuerySet[User]:
        """The users of its active memberships, in the order in which they joined."""
        return User.objects.filter(memberships__in=self.memberships.active()).order_by("memberships")

    @property
    def merge_root(self) -> Team:
        """The team that holds its members and submissions now: itself, unless it has merged."""
        return self.merged_into or self


class MembershipQuerySet(models.QuerySet["Membership"]):
    """Filters on the state of memberships."""

    def current(self) -> MembershipQuerySet:
        """Return the memberships that have not ended."""
        return self.filter(left_at=None)

    def active(self) -> MembershipQuerySet:
        """Return the current memberships of users who may compete, which count towards the team size.

        A dropped student's membership stays current, so that restoring the student restores their team.
        """
        enrolments = Enrolment.objects.filter(course=OuterRef("competition__course"), user=OuterRef("user"))
        is_student = Exists(enrolments.active().filter(role=Role.STUDENT))
        is_outsider = Q(competition__open_to_outsiders=True) & ~Exists(
            enrolments.filter(dropped=True) | enrolments.active()
        )
        return self.current().filter(is_student | is_outsider)


class Membership(models.Model):
    """A student's period in a team. Ended memberships are kept, because their submissions stay charged."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="memberships")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    origin_team = models.ForeignKey(
        Team,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The team that it came from in a merge. None while that is `team`.",
    )
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    joined_at = models.DateTimeField(default=timezone.now)
    left_at = models.DateTimeField(null=True, blank=True)

    objects = MembershipQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["competition", "user"], condition=Q(left_at=None), name="one_team_per_student"
            )
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"
