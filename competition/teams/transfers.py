"""Applying a join, merge, leave or move as one recorded `TeamChange`, and reverting it.

Both operations return a sentence for each effect on work. A preview runs the same code and rolls it back, so
it cannot differ from the real change. Nothing here checks permissions. Call it inside `lock_competition`.
"""

from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone

from competition.common.exceptions import ConflictError
from competition.common.hooks import Authorship, hooks
from competition.models import Evaluation, Membership, Team, User
from competition.models.team_changes import Charge, TeamChange, TeamChangeKind
from competition.teams.memberships import (
    add_team_member,
    get_membership,
    get_or_create_default_team,
    lock_team,
    reactivate_team,
    record_departure,
    require_team_capacity,
)
from competition.teams.merges import build_origin_filter, list_selected_ids, set_merge_parent
from competition.teams.quotas import get_quota
from competition.teams.work import has_authored_work
from mlcore.formatting import format_count


@dataclass(frozen=True)
class TeamTransfer:
    """The move of `user` from `source` to `target`. The caller must hold the locks of both teams."""

    kind: TeamChangeKind
    user: User
    source: Team | None
    target: Team | None
    moved_team: Team | None = None
    """The team whose members and work move too: `source`, or a team that has merged into it."""
    keeps_charges: bool = True
    """Whether the submissions that stay with `source` still count against `user`."""


def apply_transfer(transfer: TeamTransfer) -> list[str]:
    """Apply and record `transfer`. Return a sentence for each effect."""
    user, source, target, moved_team = transfer.user, transfer.source, transfer.target, transfer.moved_team
    competition = next(team for team in (source, target) if team).competition
    membership = get_membership(competition, user)
    change = TeamChange(competition=competition, kind=transfer.kind, source=source, target=target)
    if target and target != moved_team and not target.members.exists():
        change.target_was_abandoned = target.memberships.exclude(user=user).exists()
    effects = []
    if moved_team:
        change.membership, change.moved_team = membership, moved_team
        change.previous_parent = moved_team.merge_parent
        change.previous_picks = list_selected_ids(moved_team)
        change.previous_reports = hooks.team_work.list_report_ids(moved_team.merge_root)
        selected_ids = (
            change.previous_picks if moved_team == source else _list_selected_ids_before_merge(moved_team)
        )
        effects += set_merge_parent(moved_team, None if moved_team == target else target, selected_ids)
    else:
        Membership.objects.current().filter(competition=competition, user=user).update(left_at=timezone.now())
        change.previous_membership = membership
        change.membership = add_team_member(target, user) if target else None
    change.save()
    if transfer.kind == TeamChangeKind.LEAVE and target and membership and membership.origin_team:
        effects += hooks.team_work.move_earlier_work(membership.origin_team, target, change.created_at)
    if source and membership and source != moved_team:
        if transfer.keeps_charges:
            submission_ids = source.submissions.values_list("pk", flat=True)
            Charge.objects.bulk_create(
                Charge(membership=membership, submission_id=pk, change=change) for pk in submission_ids
            )
        record_departure(source)
        effects += _describe_remaining_work(transfer, source)
    if competition.extensions.filter(enrolment__user=user).exists():
        effects.append(f"The extension of {user} moves with them.")
    return effects + (_describe_target(target, user) if target else [])


def revert_team_change(change: TeamChange) -> list[str]:
    """Undo `change` and delete it. Work that its students have submitted since then moves back with them.

    Raise `ConflictError` if a later change depends on it, or if its students cannot return.
    """
    _require_no_later_change(change)
    effects = (
        _revert_team_move(change, change.moved_team) if change.moved_team else _revert_student_move(change)
    )
    change.delete()
    return effects


def _revert_team_move(change: TeamChange, team: Team) -> list[str]:
    root, parent = lock_team(team.merge_root), change.previous_parent
    team.refresh_from_db()
    members = Membership.objects.filter(build_origin_filter(team))
    authorship = Authorship(root, list(members.current().values_list("user", flat=True)), change.created_at)
    if parent:
        if team.disqualified:
            raise ConflictError(
                "disqualified", f"“{team}” is disqualified. Reinstate it before it merges again."
            )
        if parent.merge_root != root:
            _lock_previous_team(parent.merge_root, members.active().count())
    report_ids = change.previous_reports if parent and parent.merge_root == change.source else []
    effects = set_merge_parent(team, parent, change.previous_picks, report_ids)
    if root not in (team, team.merge_root):
        effects += _move_authored_work(authorship, team.merge_root, team if parent else None)
        record_departure(root)
    if parent is None and not team.memberships.current().exists():
        record_departure(team)
    return effects


def _revert_student_move(change: TeamChange) -> list[str]:
    competition, user, previous_membership = change.competition, change.student, change.previous_membership
    if user is None:
        raise ConflictError(
            "student_erased", "This student's data has been erased, so the change cannot be undone."
        )
    membership = get_membership(competition, user)
    if membership != change.membership:
        raise ConflictError("later_change", f"{user} has changed team since. Move them instead.")
    target = _lock_previous_team(previous_membership.team, 1) if previous_membership else None
    effects = []
    if membership:
        root = lock_team(membership.team)
        authorship = Authorship(root, [user.pk], change.created_at)
        Membership.objects.filter(pk=membership.pk).delete()
        if change.kind == TeamChangeKind.LEAVE and change.target and previous_membership:
            origin = previous_membership.origin_team or previous_membership.team
            effects += hooks.team_work.move_earlier_work(change.target, origin, change.created_at)
        if target != root and has_authored_work(authorship):
            if target is None:
                target = get_or_create_default_team(competition, user)
                add_team_member(target, user)
            effects += _move_authored_work(
                authorship, target, previous_membership.origin_team if previous_membership else None
            )
    if previous_membership:
        Membership.objects.filter(pk=previous_membership.pk).update(left_at=None)
    if membership:
        record_departure(root)
    return effects


def _require_no_later_change(change: TeamChange) -> None:
    if team := change.moved_team:
        conflicts = Q(moved_team=team) | Q(source=team) | Q(target=team)
    elif user := change.student:
        conflicts = Q(membership__user=user) | Q(previous_membership__user=user)
    else:
        return
    if later_change := change.competition.team_changes.filter(conflicts, pk__gt=change.pk).first():
        raise ConflictError("later_change", f"Undo the later change first: {later_change}.")


def _lock_previous_team(team: Team, member_count: int) -> Team:
    """Lock, reactivate and return `team`. Raise `ConflictError` if `member_count` members do not fit."""
    team = lock_team(team)
    require_team_capacity(team, member_count)
    reactivate_team(team)
    return team


def _move_authored_work(authorship: Authorship, target: Team, origin: Team | None) -> list[str]:
    submissions = authorship.team.submissions.filter(**authorship.filters)
    effects = []
    if count := submissions.filter(charged=True).count():
        subject = format_count(
            count, "submission made since the change moves", "submissions made since the change move"
        )
        effects.append(f"{subject} from “{authorship.team}” to “{target}”, deselected.")
    Evaluation.objects.filter(submission__in=submissions).update(team=target)
    submissions.update(team=target, origin_team=origin, picked=False)
    return effects + hooks.team_work.move_authored_work(authorship, target, origin)


def _list_selected_ids_before_merge(team: Team) -> list[int]:
    """Return the ids of the submissions that `team` had selected when it was last a separate team."""
    merge = TeamChange.objects.filter(moved_team=team, previous_parent=None).first()
    return merge.previous_picks if merge else []


def _describe_remaining_work(transfer: TeamTransfer, source: Team) -> list[str]:
    effects = []
    if count := source.submissions.filter(charged=True).count():
        charges = f", still charged to {transfer.user}" if transfer.keeps_charges else ""
        effects.append(
            f"{format_count(count, 'submission stays', 'submissions stay')} with “{source}”{charges}."
        )
    if hooks.team_work.has_work(source):
        effects.append(f"The reports and marks of “{source}” stay with it.")
    return effects


def _describe_target(target: Team, user: User) -> list[str]:
    effects = []
    if target.disqualified:
        effects.append(f"“{target}” is disqualified, so its members earn nothing from it.")
    quota = get_quota(target.competition, lock_team(target), user, timezone.now())
    if quota.explanation:
        total_usage = f", and {quota.used_total} of {quota.total_limit} in total" if quota.total_limit else ""
        effects.append(
            f"“{target}” will have used {quota.used_today} of {quota.daily_limit} submissions today"
            f"{total_usage}. {quota.explanation}"
        )
    return effects
