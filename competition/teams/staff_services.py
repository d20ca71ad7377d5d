"""The team changes that instructors make. The team deadline does not apply to them; the team size does."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from competition.common.audit import record_audit_entry, require_reason
from competition.common.exceptions import ConflictError, NotFoundError, ServiceError
from competition.common.hooks import hooks
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Team, User
from competition.models.team_changes import TeamChangeKind
from competition.teams.change_requests import TeamChangeRequest, UnconfirmedTeamChangeError
from competition.teams.memberships import lock_team, require_team_capacity
from competition.teams.selectors import get_active_team, get_team_change, list_participants
from competition.teams.services import set_team_name
from competition.teams.student_moves import MovingStudent
from competition.teams.transfers import TeamTransfer, apply_transfer, revert_team_change
from mlcore.formatting import format_list

MAX_EXTRA_SUBMISSIONS_PER_GRANT = 1000
# Under a `distance` part, a new best score lowers every grade, so the list must be bounded.
MAX_LISTED_GRADE_DECREASES = 5


@dataclass(frozen=True)
class UndoPreview:
    """The effects that undoing a team change would have, or the `error` that prevents it."""

    effects: list[str]
    code: str = ""
    """The value of `TeamChangeRequest.confirmed_codes` that accepts these effects."""
    error: str = ""


def update_team(
    viewer: CompetitionViewer,
    team_id: int,
    reason: str,
    *,
    name: str | None = None,
    disqualified: bool | None = None,
) -> Team:
    """Rename, disqualify or reinstate a team. An argument that is None leaves its field unchanged.

    A disqualified team is on neither leaderboard and cannot submit. Reinstating it restores everything.
    """
    with _begin_staff_change(viewer, reason):
        team = lock_team(get_active_team(viewer.competition, team_id))
        if name is not None and name != (old_name := team.name):
            set_team_name(team, name)
            record_audit_entry(viewer, "team", f"Renamed “{old_name}” to “{team}”", reason)
        if disqualified is not None and disqualified != team.disqualified:
            team.disqualified = disqualified
            team.save(update_fields=["disqualified"])
            record_audit_entry(
                viewer, "team", f"{'Disqualified' if disqualified else 'Reinstated'} “{team}”", reason
            )
    return team


def grant_extra_submissions(viewer: CompetitionViewer, team_id: int, count: int, reason: str) -> Team:
    """Grant a team `count` submissions beyond its limits, or revoke some if `count` is negative.

    Extra submissions are used only when no regular ones are left. Raise `ServiceError` for an invalid
    `count`.
    """
    with _begin_staff_change(viewer, reason):
        team = lock_team(get_active_team(viewer.competition, team_id))
        if count == 0 or not -team.extra_uploads <= count <= MAX_EXTRA_SUBMISSIONS_PER_GRANT:
            raise ServiceError(
                "bad_count",
                f"Grant 1 to {MAX_EXTRA_SUBMISSIONS_PER_GRANT} submissions, or revoke granted ones.",
            )
        team.extra_uploads += count
        team.save(update_fields=["extra_uploads"])
        record_audit_entry(viewer, "team", f"Extra submissions for “{team}”: {count:+}", reason)
    return team


def move_student(
    viewer: CompetitionViewer,
    user_id: int,
    team_id: int | None,
    reason: str,
    *,
    bring_uploads: bool = True,
    request: TeamChangeRequest | None = None,
) -> Team:
    """Move a student to a team and return it. `team_id` None means their own or their roster group's team.

    With `bring_uploads`, the work that is the student's alone moves too. All other work stays with its team.
    Raise `ConflictError` if the team is full or is the student's current team.
    """
    request = request or TeamChangeRequest()
    with _begin_staff_change(viewer, reason):
        if user_id not in {participant.user_id for participant in list_participants(viewer)}:
            raise NotFoundError("student")
        previous_points = _calculate_points(viewer.competition)
        student = MovingStudent(viewer.competition, User.objects.get(pk=user_id))
        user, source = student.user, student.team
        request.require_expected_team(user, source)
        moved_team = student.find_own_team() if bring_uploads else None
        if team_id is None:
            target = student.find_default_target(moved_team)
        elif moved_team and team_id == moved_team.pk:
            target = moved_team
        else:
            target = lock_team(get_active_team(viewer.competition, team_id))
            if target != source:
                require_team_capacity(target, 1)
        if target == source:
            raise ConflictError("same_team", f"{user} is already in “{target}”.")
        transfer = TeamTransfer(
            TeamChangeKind.MOVE, user, source, target, moved_team, keeps_charges=not student.is_correction
        )
        effects = apply_transfer(transfer)
        effects += _describe_lost_points(viewer.competition, previous_points)
        request.require_confirmed(effects)
        summary = f"Moved {user} from “{source}” to “{target}”" if source else f"Added {user} to “{target}”"
        record_audit_entry(viewer, "team", summary, reason)
    return target


def undo_team_change(
    viewer: CompetitionViewer, change_id: int, reason: str, request: TeamChangeRequest | None = None
) -> list[str]:
    """Undo a join, merge, leave or move. Return a sentence for each effect."""
    with _begin_staff_change(viewer, reason):
        team_change = get_team_change(viewer, change_id)
        summary = f"Undid a team change: {team_change}"
        previous_points = _calculate_points(viewer.competition)
        effects = revert_team_change(team_change)
        effects += _describe_lost_points(viewer.competition, previous_points)
        (request or TeamChangeRequest()).require_confirmed(effects)
        record_audit_entry(viewer, "team", summary, reason)
    return effects


def preview_undo(viewer: CompetitionViewer, change_id: int) -> UndoPreview:
    """Run `undo_team_change` as a dry run, and return its effects or its error."""
    preview = UndoPreview([])
    try:
        undo_team_change(viewer, change_id, "Preview", TeamChangeRequest(dry_run=True))
    except UnconfirmedTeamChangeError as error:
        preview = UndoPreview(error.effects, error.code)
    except ConflictError as error:
        preview = UndoPreview([], error=error.detail)
    return preview


def _calculate_points(competition: Competition) -> dict[int, Decimal]:
    """Return the current points by enrolment id, without students who are excused or have no grade."""
    points_by_id = hooks.grading.calculate_points(competition, competition.active_solution)
    return {pk: points for pk, points in points_by_id.items() if points is not None}


def _describe_lost_points(competition: Competition, previous_points: dict[int, Decimal]) -> list[str]:
    """Describe the largest decreases from `previous_points`. The sentences reveal private results."""
    points, students_by_decrease = _calculate_points(competition), defaultdict(list)
    for student in competition.course.enrolments.roster():
        old, new = previous_points.get(student.pk), points.get(student.pk)
        if old is not None and new is not None and new < old:
            students_by_decrease[old, new].append(student)
    largest_first = sorted(students_by_decrease, key=lambda decrease: decrease[1] - decrease[0])
    return [
        f"The grade of {format_list(students_by_decrease[old, new])} falls "
        f"from {old.normalize():f} to {new.normalize():f}."
        for old, new in largest_first[:MAX_LISTED_GRADE_DECREASES]
    ]


@contextmanager
def _begin_staff_change(viewer: CompetitionViewer, reason: str) -> Iterator[None]:
    """Require an instructor and a `reason`, and hold the competition's lock until the block exits."""
    viewer.require_instructor()
    require_reason(reason)
    with lock_competition(viewer.competition):
        yield
