"""The team changes that students make themselves. A student who works alone is a team of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from competition.codes import normalise_code
from competition.common.compiled_queries import precompile_query
from competition.common.dates import format_datetime
from competition.common.deadlines import count_open_days, get_team_deadline
from competition.common.exceptions import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    RateLimitError,
    RoleRequiredError,
)
from competition.common.hooks import hooks
from competition.common.locking import lock_competition, write_transaction
from competition.common.permissions import CompetitionViewer, find_current_team, list_visible_competitions
from competition.common.rate_limits import limit_wrong_codes
from competition.models import Competition, Membership, Team, User
from competition.models.team_changes import TeamChangeKind
from competition.teams.change_requests import TeamChangeRequest
from competition.teams.memberships import (
    add_team_member,
    get_or_create_default_team,
    is_only_member,
    lock_team,
    require_team_capacity,
)
from competition.teams.merges import find_sole_origin
from competition.teams.names import validate_team_name
from competition.teams.quotas import count_regular_submissions
from competition.teams.transfers import TeamTransfer, apply_transfer
from competition.teams.work import has_team_work

# Each departure lets a student create another team and membership, which are never deleted.
MAX_DEPARTURES = 20


def create_team(viewer: CompetitionViewer, name: str, request: TeamChangeRequest | None = None) -> Team:
    """Create a team with the viewer as its member, or name the team of one that their first submission
    created.

    Raise `ConflictError` if the viewer is in any other team.
    """
    with _lock_own_team(viewer, request or TeamChangeRequest()) as team:
        if team is None:
            name = validate_team_name(viewer.competition, name)
            team = Team.objects.create(competition=viewer.competition, name=name)
            add_team_member(team, viewer.user)
            return team
        if team.named or not is_only_member(team, viewer.user):
            raise ConflictError("already_in_team", f"You are in “{team}”. Rename it, or leave it first.")
        return set_team_name(team, name)


def rename_team(viewer: CompetitionViewer, name: str, request: TeamChangeRequest | None = None) -> Team:
    """Rename the viewer's team. Raise `ConflictError` if they have none."""
    with _lock_own_team(viewer, request or TeamChangeRequest()) as team:
        return set_team_name(_require_team(team), name)


def join_team(viewer: CompetitionViewer, code: str, request: TeamChangeRequest | None = None) -> Team:
    """Add the viewer to the team that has `code`. If they are a team of one, its work moves with them.

    Raise `ConflictError` if they have team-mates, if the team is full, or if the fairness check fails.
    """
    request = request or TeamChangeRequest()
    with limit_wrong_codes(viewer.user), _lock_own_team(viewer, request) as own_team:
        target = _lock_team_by_code(viewer.competition, code)
        if own_team == target:
            request.require_confirmed([])
            return target
        if own_team and not is_only_member(own_team, viewer.user):
            raise ConflictError(
                "already_in_team", f"You are in “{own_team}”. Leave it first, or merge the two teams."
            )
        return _transfer_to_team(viewer, TeamChangeKind.JOIN, own_team, target, request)


def merge_teams(viewer: CompetitionViewer, code: str, request: TeamChangeRequest | None = None) -> Team:
    """Move the viewer's whole team, with its work, into the team that has `code`.

    Raise `ConflictError` if the members do not fit, or if the fairness check fails.
    """
    request = request or TeamChangeRequest()
    with limit_wrong_codes(viewer.user), _lock_own_team(viewer, request) as team:
        own_team, target = _require_team(team), _lock_team_by_code(viewer.competition, code)
        if own_team == target:
            raise ConflictError("same_team", "That is your own team's code.")
        return _transfer_to_team(viewer, TeamChangeKind.MERGE, own_team, target, request)


def leave_team(viewer: CompetitionViewer, request: TeamChangeRequest | None = None) -> None:
    """Remove the viewer from their team. Its work stays, and its submissions are also charged to the viewer.

    Reports and marks that the viewer brought, and that do not count for the team, move to a new team of one.
    Raise `ConflictError` if the viewer is the last member of a team that has work or an extension, and
    `RateLimitError` if they have left `MAX_DEPARTURES` teams.
    """
    request = request or TeamChangeRequest()
    with _lock_own_team(viewer, request) as team:
        own_team = _require_team(team)
        if is_only_member(own_team, viewer.user) and (
            has_team_work(own_team) or own_team.extensions.exists()
        ):
            raise ConflictError(
                "last_member",
                "You are this team's only member. Join another team to keep your work and extensions.",
            )
        _require_departure_left(viewer)
        origin = find_sole_origin(own_team.memberships.current().get(user=viewer.user))
        target = None
        if origin and hooks.team_work.has_work(origin):
            target = get_or_create_default_team(viewer.competition, viewer.user)
        request.require_confirmed(
            apply_transfer(TeamTransfer(TeamChangeKind.LEAVE, viewer.user, own_team, target))
        )


def can_change_team(viewer: CompetitionViewer) -> bool:
    """Return whether `viewer` may currently create, rename, join, merge or leave a team."""
    try:
        _require_teams_open(viewer, timezone.now())
    except ForbiddenError:
        return False
    return True


@contextmanager
def lock_team_for_submission(viewer: CompetitionViewer) -> Iterator[Team]:
    """Open a transaction, and lock and yield the viewer's team. If they have none, assign their default team.

    Reload the competition's `released_at`. A release locks every team, so it cannot change in the block.
    """
    user, competition = viewer.user, viewer.competition
    with write_transaction():
        for team in _lock_current_team(user.pk, competition.pk):
            # The previous holder of the lock may have moved this student.
            if release_times := _list_release_times_of_member(user.pk, team.pk):
                (competition.released_at,) = release_times
                yield team
                return
        # Release the team's lock: waiting for the competition's while holding it would invert the lock order.
        transaction.set_rollback(True)
    with write_transaction(), lock_competition(competition):
        _require_access(viewer)
        if own_team := find_current_team(user, competition):
            yield lock_team(own_team)
            return
        team = get_or_create_default_team(competition, user)
        add_team_member(team, user)
        yield team


@precompile_query
def _list_release_times_of_member(user_id: int, team_id: int) -> QuerySet[Membership, datetime | None]:
    memberships = Membership.objects.current().filter(user=user_id, team=team_id).order_by()
    return memberships.values_list("competition__released_at", flat=True)


@precompile_query
def _lock_current_team(user_id: int, competition_id: int) -> QuerySet[Team]:
    return Team.objects.with_member(user_id, competition_id).select_for_update(of=["self"], no_key=True)


def set_team_name(team: Team, name: str) -> Team:
    """Rename `team` without checking permissions. Call it inside `lock_competition`."""
    team.name, team.named = validate_team_name(team.competition, name, team), True
    team.save(update_fields=["name", "named"])
    return team


@contextmanager
def _lock_own_team(viewer: CompetitionViewer, request: TeamChangeRequest) -> Iterator[Team | None]:
    """Lock the competition, check that the viewer may change team, and yield their locked team or None."""
    viewer.require_rules_accepted()
    with lock_competition(viewer.competition):
        _require_access(viewer)
        _require_teams_open(viewer, request.received_at)
        team = find_current_team(viewer.user, viewer.competition)
        request.require_expected_team(viewer.user, team)
        yield team and _require_not_disqualified(lock_team(team))


def _transfer_to_team(
    viewer: CompetitionViewer,
    kind: TeamChangeKind,
    own_team: Team | None,
    target: Team,
    request: TeamChangeRequest,
) -> Team:
    require_team_capacity(target, own_team.members.count() if own_team else 1)
    previous_count = count_regular_submissions(target)
    effects = apply_transfer(TeamTransfer(kind, viewer.user, own_team, target, moved_team=own_team))
    _require_fair_submission_count(viewer.competition, target, previous_count, request.received_at)
    request.require_confirmed(effects)
    return target


def _require_access(viewer: CompetitionViewer) -> None:
    """Raise `NotFoundError` if the student was dropped or erased while waiting for the competition's lock."""
    is_visible = list_visible_competitions(viewer.user).filter(pk=viewer.competition.pk).exists()
    if not (is_visible and User.objects.filter(pk=viewer.user.pk).exists()):
        raise NotFoundError("competition")


def _require_teams_open(viewer: CompetitionViewer, received_at: datetime) -> None:
    competition = viewer.competition
    if viewer.is_staff:
        raise RoleRequiredError("staff_have_no_team", "Staff do not join teams.")
    if competition.teams_from_groups:
        raise ForbiddenError(
            "teams_fixed", "Teams follow the course's groups. To change team, ask the staff."
        )
    team_deadline = get_team_deadline(competition)
    if received_at > team_deadline or competition.released_at:
        deadline_text = format_datetime(team_deadline, viewer.course.zone)
        raise ForbiddenError(
            "teams_fixed", f"Teams were fixed on {deadline_text}. To change team, ask the staff."
        )


def _require_departure_left(viewer: CompetitionViewer) -> None:
    departures = viewer.competition.team_changes.filter(
        kind=TeamChangeKind.LEAVE, previous_membership__user=viewer.user
    )
    if departures.count() >= MAX_DEPARTURES:
        detail = f"You have left a team {MAX_DEPARTURES} times. To change team again, ask the staff."
        raise RateLimitError("too_many_team_changes", detail, None)


def _require_fair_submission_count(
    competition: Competition, team: Team, previous_count: int, received_at: datetime
) -> None:
    """Raise `ConflictError` if new members raised the count of `team` above what one team could have made."""
    max_count = competition.daily_limit * count_open_days(competition, received_at)
    max_count = min(max_count, competition.total_limit or max_count)
    count = count_regular_submissions(team)
    if count > max(max_count, previous_count):
        raise ConflictError(
            "too_many_uploads",
            f"Together you have made {count} submissions, but one team could have made only "
            f"{max_count} by now. The submissions of a team that you have left count too.",
        )


def _lock_team_by_code(competition: Competition, code: str) -> Team:
    team = competition.teams.active().filter(join_code=normalise_code(code)).first()
    if team is None:
        raise NotFoundError("team code")
    return _require_not_disqualified(lock_team(team))


def _require_not_disqualified(team: Team) -> Team:
    if team.disqualified:
        raise ForbiddenError("disqualified", f"“{team}” is disqualified, so its members cannot change.")
    return team


def _require_team(team: Team | None) -> Team:
    if team is None:
        raise ConflictError("no_team", "You are not in a team.")
    return team
