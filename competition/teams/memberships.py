"""Low-level operations on teams and memberships, without permission checks.

Call these functions inside `lock_competition`, which must be acquired before any team's lock.
"""

from django.utils import timezone

from competition.codes import new_code
from competition.common.exceptions import ConflictError
from competition.models import Competition, Membership, Team, User
from competition.teams.names import generate_team_name
from competition.teams.work import has_team_work


def lock_team(team: Team) -> Team:
    """Lock the row of `team` until the transaction ends, and return it reloaded."""
    return Team.objects.select_for_update(no_key=True).get(pk=team.pk)


def get_membership(competition: Competition, user: User) -> Membership | None:
    """Return the current membership of `user` in `competition`, or None."""
    return competition.memberships.current().filter(user=user).first()


def get_team_group(competition: Competition, user: User) -> str:
    """Return the roster group that determines the team of `user`, or "" if none does."""
    if not competition.teams_from_groups:
        return ""
    return competition.course.enrolments.filter(user=user).values_list("group", flat=True).first() or ""


def get_or_create_default_team(competition: Competition, user: User) -> Team:
    """Return the team of the roster group of `user` if teams are groups, and otherwise a new, empty team."""
    group = get_team_group(competition, user)
    if group and (team := competition.teams.active().filter(group=group).first()):
        return lock_team(team)
    name = generate_team_name(competition, group or str(user))
    return Team.objects.create(competition=competition, name=name, named=False, group=group)


def add_team_member(team: Team, user: User) -> Membership:
    """Add `user` to `team` without checking its capacity."""
    return Membership.objects.create(competition_id=team.competition_id, team=team, user=user)


def remove_team_member(team: Team, user: User) -> None:
    """End the current membership of `user` in `team`."""
    team.memberships.current().filter(user=user).update(left_at=timezone.now())
    record_departure(team)


def record_departure(team: Team) -> None:
    """Replace the join code, which the former member knows. Dissolve `team` if it has no members or work."""
    team.join_code = new_code()
    team.dissolved = not team.memberships.current().exists() and not has_team_work(team)
    team.save(update_fields=["join_code", "dissolved"])


def reactivate_team(team: Team) -> None:
    """Reactivate `team` if it is dissolved. It loses its name or group if another team has taken that."""
    if not team.dissolved:
        return
    competition = team.competition
    team.name, team.dissolved = generate_team_name(competition, team.name), False
    if competition.teams.active().filter(group=team.group).exists():
        team.group = ""
    team.save(update_fields=["name", "dissolved", "group"])


def is_only_member(team: Team, user: User) -> bool:
    """Return whether `team` has no active member other than `user`."""
    return not team.memberships.active().exclude(user=user).exists()


def require_team_capacity(team: Team, newcomer_count: int) -> None:
    """Raise `ConflictError` if `newcomer_count` more members would exceed the maximum team size."""
    limit = team.competition.max_team_size
    if newcomer_count and team.members.count() + newcomer_count > limit:
        state = "is full" if newcomer_count == 1 else f"cannot take {newcomer_count} more members"
        raise ConflictError("team_full", f"“{team}” {state}: the maximum team size is {limit}.")
