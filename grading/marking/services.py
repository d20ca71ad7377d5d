"""Saving and deleting marks. A team's mark belongs to one version of its report."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from django.utils import timezone

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.models import Competition
from grading.marking.selectors import get_marked_work
from grading.marking.versions import WorkVersion
from grading.models import ItemMark
from grading.saved_schemes.selectors import get_scheme_item
from grading.schemes.inputs import Mark
from grading.schemes.items import Item
from grading.schemes.values import format_decimal
from mlcore.formatting import format_list

MAX_FEEDBACK_LENGTH = 10_000


class NewMark(NamedTuple):
    """A mark to save for one version."""

    owner_id: int
    """The team's id, or the enrolment's id for a student item."""
    version: WorkVersion
    points: Decimal
    feedback: str


def set_mark(
    viewer: CompetitionViewer,
    key: str,
    owner_id: int,
    points: Decimal | None,
    feedback: str | None = None,
    *,
    report_id: int | None = None,
    mark_version: str | None = None,
) -> WorkVersion:
    """Mark the team or student `owner_id` for the item `key`, and return the marked version.

    `report_id` selects the version, as in `MarkedWork.get_version`. If `feedback` is None, the stored
    feedback is kept. If `points` is None, the mark of `report_id` is deleted, or every mark if that is None
    too.

    `mark_version` is the digest that the marker last read. Raise `ConflictError` if no version has it now,
    and `ServiceError` if `points` are out of range.
    """
    viewer.require_staff()
    with lock_competition(competition := viewer.competition):
        item = get_scheme_item(competition, key)
        owner_name, work = get_marked_work(viewer, item, owner_id)
        version = work.get_version(report_id)
        if points is None:
            owner_marks = competition.marks.filter(item=key, **{_get_owner_field(item): owner_id})
            (owner_marks if report_id is None else owner_marks.filter(report=version.report)).delete()
            record_audit_entry(viewer, "mark", f"Deleted the mark of {owner_name} for “{item.title}”")
            return replace(version, mark=None)
        require_marks_in_range(item, [(owner_name, points)])
        if mark_version is not None:
            candidates = work.versions if report_id is None else [version]
            unchanged_versions = [
                candidate for candidate in candidates if candidate.mark_version == mark_version
            ]
            if not unchanged_versions:
                raise ConflictError("mark_changed", _describe_conflict(version, points, feedback))
            version = unchanged_versions[0]
        feedback = version.feedback if feedback is None else feedback.strip()
        (saved_mark,) = save_marks(competition, item, [NewMark(owner_id, version, points, feedback)])
        record_audit_entry(viewer, "mark", f"Gave {owner_name} {format_decimal(points)} for “{item.title}”")
    return replace(version, mark=Mark(points, feedback, saved_mark.marked_at))


def save_marks(competition: Competition, item: Item, new_marks: list[NewMark]) -> list[ItemMark]:
    """Replace the marks of the versions in `new_marks`, without validation. Requires `lock_competition`."""
    owner_field, now = _get_owner_field(item), timezone.now()
    stored_marks = competition.marks.filter(item=item.key)
    stored_marks.filter(
        report__in=[mark.version.report for mark in new_marks if mark.version.report]
    ).delete()
    owner_ids = [mark.owner_id for mark in new_marks if mark.version.report is None]
    stored_marks.filter(report=None, **{f"{owner_field}__in": owner_ids}).delete()
    return ItemMark.objects.bulk_create(
        ItemMark(
            competition=competition,
            item=item.key,
            report=mark.version.report,
            points=mark.points,
            feedback=mark.feedback,
            marked_at=now,
            **{owner_field: mark.owner_id},
        )
        for mark in new_marks
    )


def require_marks_in_range(item: Item, marks: Iterable[tuple[object, Decimal]]) -> None:
    """Raise `ServiceError` if any (owner, points) pair in `marks` is outside the range of `item`."""
    if violations := [f"{owner} has {points}" for owner, points in marks if not 0 <= points <= item.max_mark]:
        max_mark = format_decimal(item.max_mark)
        raise ServiceError(
            "bad_mark", f"“{item.title}” is marked from 0 to {max_mark}, but {format_list(violations, 3)}."
        )


def _get_owner_field(item: Item) -> str:
    return "team_id" if item.is_for_team else "enrolment_id"


def _describe_conflict(version: WorkVersion, points: Decimal, feedback: str | None) -> str:
    stored_text = (
        f"{format_decimal(version.mark.points)}, with “{version.feedback}”" if version.mark else "no mark"
    )
    return (
        f"The mark has changed since you read it, and nothing was saved. Stored: {stored_text}. "
        f"Yours: {format_decimal(points)}, with “{feedback or ''}”."
    )
