"""Queries for teams, their members and their change history."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Prefetch, Q, QuerySet

from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Membership, Role, Team, User
from competition.models.team_changes import TeamChange


@dataclass(frozen=True)
class Participant:
    """A student or other team member, as staff see them. The API returns these fields."""

    user_id: int
    name: str
    email: str
    team_id: int | None
    active: bool
    """False for a member who was dropped or made staff, and does not count towards the team size."""


@dataclass(frozen=True)
class TeamSummary:
    """A team as staff see it. The API returns these fields. `uploads` counts its charged submissions."""

    id: int
    name: str
    members: list[Participant]
    uploads: int
    last_upload_at: datetime | None
    extra_uploads: int
    disqualified: bool

    @property
    def size(self) -> int:
        """The number of active members."""
        return sum(member.active for member in self.members)

    @property
    def member_search_text(self) -> str:
        return " ".join(f"{member.name} {member.email}" for member in self.members)


def get_active_team(competition: Competition, team_id: int) -> Team:
    """Return the team with `team_id`. Raise `NotFoundError` if `competition` has no such active team."""
    if team := competition.teams.active().filter(pk=team_id).first():
        return team
    raise NotFoundError("team")


def list_visible_teams(viewer: CompetitionViewer) -> QuerySet[Team]:
    """Return every active team for staff, and otherwise the viewer's own, with `active_memberships`."""
    teams = viewer.competition.teams.active()
    if not viewer.is_staff:
        teams = teams.with_member(viewer.user, viewer.competition)
    return _prefetch_memberships(teams).order_by("pk")


def get_team_with_memberships(team: Team) -> Team:
    """Reload `team` with its `active_memberships`."""
    return _prefetch_memberships(Team.objects.all()).get(pk=team.pk)


def list_participants(viewer: CompetitionViewer) -> list[Participant]:
    """Return, by name, the course's students who have an account and any other current team members."""
    viewer.require_staff()
    memberships = viewer.competition.memberships
    team_id_by_user = dict(memberships.current().values_list("user", "team"))
    inactive_ids = team_id_by_user.keys() - set(memberships.active().values_list("user", flat=True))
    students = viewer.course.enrolments.filter(role=Role.STUDENT, pending=False).exclude(user=None)
    roster_names = {
        user_id: name
        for user_id, name, dropped in students.values_list("user", "name", "dropped")
        if user_id in team_id_by_user or not dropped
    }
    users = User.objects.only("name", "email").in_bulk({*team_id_by_user, *roster_names})
    participants = [
        Participant(
            user_id=user_id,
            name=roster_names.get(user_id) or str(user),
            email=user.email,
            team_id=team_id_by_user.get(user_id),
            active=user_id not in inactive_ids,
        )
        for user_id, user in users.items()
    ]
    return sorted(participants, key=lambda participant: (participant.name.casefold(), participant.user_id))


def list_team_summaries(viewer: CompetitionViewer) -> list[TeamSummary]:
    """Return a summary of each active team, by name. Only staff may list them."""
    members_by_team = defaultdict(list)
    for participant in list_participants(viewer):
        members_by_team[participant.team_id].append(participant)
    charged = viewer.competition.submissions.filter(charged=True).values_list("team")
    usage_by_team = {team_id: usage for team_id, *usage in charged.annotate(Count("pk"), Max("received_at"))}
    summaries = []
    for team in viewer.competition.teams.active():
        submission_count, last_received_at = usage_by_team.get(team.pk, (0, None))
        summaries.append(
            TeamSummary(
                id=team.pk,
                name=team.name,
                members=members_by_team[team.pk],
                uploads=submission_count,
                last_upload_at=last_received_at,
                extra_uploads=team.extra_uploads,
                disqualified=team.disqualified,
            )
        )
    return sorted(summaries, key=lambda summary: summary.name.casefold())


def get_team_summary(viewer: CompetitionViewer, team_id: int) -> TeamSummary:
    """Return the summary of the active team with `team_id`, or raise `NotFoundError`."""
    for summary in list_team_summaries(viewer):
        if summary.id == team_id:
            return summary
    raise NotFoundError("team")


def list_former_memberships(viewer: CompetitionViewer, team_id: int) -> list[Membership]:
    """Return the ended memberships of the team with `team_id`, in the order in which they ended."""
    viewer.require_staff()
    ended = viewer.competition.memberships.filter(team=team_id).exclude(left_at=None)
    return list(ended.select_related("user", "origin_team").order_by("left_at"))


def list_team_changes(viewer: CompetitionViewer, team_id: int | None = None) -> QuerySet[TeamChange]:
    """Return the changes that have not been undone, newest first.

    `team_id` restricts them to that team and the teams that have merged into it.
    """
    viewer.require_staff()
    changes = viewer.competition.team_changes.select_related(
        "source", "target", "membership__user", "previous_membership__user"
    )
    if team_id is None:
        return changes
    team_ids = viewer.competition.teams.filter(Q(pk=team_id) | Q(merged_into=team_id))
    return changes.filter(Q(source__in=team_ids) | Q(target__in=team_ids))


def get_team_change(viewer: CompetitionViewer, change_id: int) -> TeamChange:
    """Return the team change with `change_id`, or raise `NotFoundError`."""
    if team_change := list_team_changes(viewer).filter(pk=change_id).first():
        return team_change
    raise NotFoundError("team change")


def _prefetch_memberships(teams: QuerySet[Team]) -> QuerySet[Team]:
    memberships = Membership.objects.active().select_related("user").order_by("pk")
    return teams.prefetch_related(Prefetch("memberships", memberships, to_attr="active_memberships"))
