"""Deadline extensions for a team, or for a student. A student's extension applies to their whole team."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from competition.common.audit import record_audit_entry, require_reason
from competition.common.dates import format_datetime
from competition.common.deadlines import list_extensions_with_effective_team
from competition.common.exceptions import ConflictError, NotFoundError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Enrolment, Extension, Team
from competition.models.extensions import EXTENDS_ALL, EXTENDS_PREDICTIONS, PREDICTION_EXTENSION_TARGETS
from competition.teams.selectors import get_active_team


class ExtensionTarget(NamedTuple):
    """A deadline that an extension can move."""

    name: str
    """The value of `Extension.extends`."""
    title: str
    due: datetime
    """The deadline without any extension."""
    needs_submissions: bool = True
    """Whether submissions fulfil it. If so, it cannot be extended into the future after the release."""


def list_prediction_targets(competition: Competition) -> list[ExtensionTarget]:
    """Return the targets that every competition has, the default first."""
    targets = [
        ExtensionTarget(EXTENDS_ALL, "Predictions and reports", competition.deadline),
        ExtensionTarget(EXTENDS_PREDICTIONS, "Predictions", competition.deadline),
    ]
    # After the release, the default target forgives late submissions and does not reopen reports.
    return targets[::-1] if competition.released_at else targets


def list_extensions(viewer: CompetitionViewer) -> QuerySet[Extension]:
    """Return the competition's extensions. Only staff may list them."""
    viewer.require_staff()
    return viewer.competition.extensions.select_related("team", "enrolment")


def get_extension(viewer: CompetitionViewer, extension_id: int) -> Extension:
    """Return the extension with `extension_id`, or raise `NotFoundError`."""
    if extension := list_extensions(viewer).filter(pk=extension_id).first():
        return extension
    raise NotFoundError("extension")


def get_extension_recipient(
    viewer: CompetitionViewer, team_id: int | None, enrolment_id: int | None
) -> Team | Enrolment:
    """Return the team or the roster student. Raise `ServiceError` unless exactly one id is given."""
    if team_id is not None and enrolment_id is None:
        return get_active_team(viewer.competition, team_id)
    if enrolment_id is not None and team_id is None:
        return _get_roster_student(viewer, enrolment_id)
    raise ServiceError("team_or_student", "An extension is for either a team or a student.")


def grant_extension(
    viewer: CompetitionViewer,
    deadline: datetime,
    reason: str,
    *,
    team_id: int | None = None,
    enrolment_id: int | None = None,
    target: ExtensionTarget | None = None,
    forgives_only: bool = False,
) -> Extension:
    """Extend `target` to `deadline`, replacing the recipient's existing extension of the same target.

    Raise `ServiceError` if `deadline` is not later than the target's own, and `ConflictError` if it would
    reopen submissions after the release.
    """
    viewer.require_instructor()
    require_reason(reason)
    with lock_competition(competition := viewer.competition):
        recipient = get_extension_recipient(viewer, team_id, enrolment_id)
        target = target or list_prediction_targets(competition)[0]
        _require_valid_deadline(competition, target, deadline)
        replaced_targets = PREDICTION_EXTENSION_TARGETS if target.name == EXTENDS_ALL else [target.name]
        replaced = recipient.extensions.filter(competition=competition, extends__in=replaced_targets)
        # A merged team's earlier deadline is kept: it has no effect now, and applies again after an undo.
        replaced.exclude(origin_team__isnull=False, deadline__lte=deadline).delete()
        extension = recipient.extensions.create(
            competition=competition,
            extends=target.name,
            deadline=deadline,
            forgives_only=forgives_only,
            reason=reason.strip(),
        )
        until = format_datetime(deadline, viewer.course.zone)
        record_audit_entry(
            viewer, "extension", f"Gave {recipient} until {until} for “{target.title}”", reason
        )
    return extension


def revoke_extension(viewer: CompetitionViewer, extension_id: int) -> None:
    """Delete an extension.

    Submissions that were on time at receipt stay on time. Those that it forgave afterwards are late again.
    """
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        extension = get_extension(viewer, extension_id)
        record_audit_entry(viewer, "extension", f"Revoked the {extension}")
        extension.delete()


def transfer_extensions_to_teams(student: Enrolment) -> None:
    """Reassign the extensions of `student` to the teams that they apply to.

    Call it before erasing the student. Otherwise the submissions that the extensions forgave become late
    again.
    """
    for extension_id, team_id in (
        list_extensions_with_effective_team().filter(enrolment=student).values_list("pk", "effective_team_id")
    ):
        if team_id:
            Extension.objects.filter(pk=extension_id).update(team=team_id, enrolment=None, reason="")


def _require_valid_deadline(competition: Competition, target: ExtensionTarget, deadline: datetime) -> None:
    if deadline <= target.due:
        due = format_datetime(target.due, competition.course.zone)
        raise ServiceError("not_later", f"An extension must end after the deadline, {due}.")
    if target.needs_submissions and competition.released_at and deadline > timezone.now():
        raise ConflictError(
            "released",
            "The private results are released, so submissions cannot be reopened. To forgive lateness, enter "
            "a time that has passed. To allow more time for a report, choose it as the extension's target.",
        )


def _get_roster_student(viewer: CompetitionViewer, enrolment_id: int) -> Enrolment:
    if student := viewer.course.enrolments.roster().filter(pk=enrolment_id).first():
        return student
    raise NotFoundError("roster student")
