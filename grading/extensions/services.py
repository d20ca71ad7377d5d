"""Granting and revoking an extension of any target, with confirmation of its effect."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from competition.common.deadlines import ExtendedDate, SubmissionWindow
from competition.common.exceptions import ConfirmCallback, ServiceError, assume_confirmed
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.versions import compute_version
from competition.models import Competition, Enrolment, Extension, Team
from competition.models.extensions import EXTENDS_ALL, EXTENDS_PREDICTIONS
from competition.teams.extensions import (
    ExtensionTarget,
    get_extension,
    get_extension_recipient,
    grant_extension,
    revoke_extension,
)
from grading.deadlines.due_dates import get_closing_time, get_dated_parts, get_due_date
from grading.extensions.effects import ExtensionEffect, RecipientState, compute_extension_effect
from grading.extensions.selectors import get_extension_targets
from grading.saved_schemes.selectors import get_scheme
from grading.schemes.items import TeamItem


def grant_extension_with_effect(
    viewer: CompetitionViewer,
    deadline: datetime,
    reason: str,
    *,
    team_id: int | None = None,
    enrolment_id: int | None = None,
    extends: str = "",
    confirm: ConfirmCallback = assume_confirmed,
    dry_run: bool = False,
) -> tuple[Extension, ExtensionEffect]:
    """Extend the target named `extends` to `deadline`, and return the extension and its effect.

    An empty `extends` means the default target. `confirm` is called if the effect is detrimental. With
    `dry_run`, the transaction is rolled back. Raise `ServiceError` if `extends` is not a target.
    """
    viewer.require_instructor()
    with lock_competition(competition := viewer.competition), transaction.atomic():
        recipient = get_extension_recipient(viewer, team_id, enrolment_id)
        target = _get_target(competition, extends)
        before = RecipientState(competition, recipient)
        _split_general_extensions(competition, recipient, target, deadline)
        extension = grant_extension(
            viewer,
            deadline,
            reason,
            team_id=team_id,
            enrolment_id=enrolment_id,
            target=target,
            forgives_only=deadline <= timezone.now() and _is_closed_item(target.name, before.window),
        )
        effect = compute_extension_effect(before, RecipientState(competition, recipient))
        if effect.is_detrimental:
            _require_confirmation(f"Grant {recipient} this extension?", effect, confirm)
        transaction.set_rollback(dry_run)
    return extension, effect


def revoke_extension_with_effect(
    viewer: CompetitionViewer,
    extension_id: int,
    *,
    confirm: ConfirmCallback = assume_confirmed,
    dry_run: bool = False,
) -> ExtensionEffect:
    """Delete an extension and return its effect, after passing that to `confirm`.

    With `dry_run`, the transaction is rolled back.
    """
    viewer.require_instructor()
    with lock_competition(competition := viewer.competition), transaction.atomic():
        recipient = get_extension(viewer, extension_id).recipient
        before = RecipientState(competition, recipient)
        revoke_extension(viewer, extension_id)
        effect = compute_extension_effect(before, RecipientState(competition, recipient))
        _require_confirmation(f"Revoke this extension of {recipient}?", effect, confirm)
        transaction.set_rollback(dry_run)
    return effect


def _get_target(competition: Competition, name: str) -> ExtensionTarget:
    targets = get_extension_targets(competition)
    if target := targets.get(name or next(iter(targets))):
        return target
    raise ServiceError("unknown_target", f"`extends` must be one of {', '.join(targets)}, not “{name}”.")


def _is_closed_item(target_name: str, window: SubmissionWindow) -> bool:
    part = get_dated_parts(get_scheme(window.competition)).get(target_name)
    return isinstance(part, TeamItem) and get_closing_time(part, window) < timezone.now()


def _split_general_extensions(
    competition: Competition, recipient: Team | Enrolment, target: ExtensionTarget, deadline: datetime
) -> None:
    """Split each `EXTENDS_ALL` extension of `recipient` that gives `target` a later date than `deadline`.

    It becomes one extension for each target that it moved, so that `target` can be shortened separately.
    """
    parts = get_dated_parts(get_scheme(competition))
    for extension in recipient.extensions.filter(competition=competition, extends=EXTENDS_ALL):
        window = SubmissionWindow(
            competition, extension.deadline, (ExtendedDate(EXTENDS_ALL, extension.deadline, False),)
        )
        moved_dates = {
            name: due
            for name, part in parts.items()
            if (due := get_due_date(part, window)) != (part.due or competition.deadline)
        }
        if {EXTENDS_PREDICTIONS: extension.deadline, **moved_dates}.get(target.name, deadline) <= deadline:
            continue
        for name, due in moved_dates.items():
            recipient.extensions.create(
                competition=competition,
                origin_team=extension.origin_team,
                extends=name,
                deadline=due,
                forgives_only=_is_closed_item(name, window),
                reason=extension.reason,
            )
        extension.extends = EXTENDS_PREDICTIONS
        extension.save(update_fields=["extends"])


def _require_confirmation(question: str, effect: ExtensionEffect, confirm: ConfirmCallback) -> None:
    # The code contains a digest of the effect, so a confirmation is void if the effect has changed since.
    confirm(f"extension_effect_{compute_version(effect.changes)}", f"{question}\n{effect}")
