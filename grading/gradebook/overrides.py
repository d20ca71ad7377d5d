"""Overrides: grades that an instructor sets manually, and excusals.

Submissions, rescoring and scheme changes do not affect them.
"""

from decimal import Decimal

from competition.common.audit import record_audit_entry, require_reason
from competition.common.exceptions import NotFoundError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from grading.common.roster import get_roster_student
from grading.models import Override
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Scheme
from grading.schemes.values import format_decimal


def get_max_override_points(scheme: Scheme) -> Decimal:
    """Return the limit of an override, which allows extra credit but rejects a missing decimal point."""
    return 2 * scheme.full_points


def get_override(viewer: CompetitionViewer, enrolment_id: int) -> Override | None:
    """Return the override of a roster student, if any. Raise `NotFoundError` for an unknown student."""
    student = get_roster_student(viewer.course, enrolment_id)
    return viewer.competition.overrides.filter(enrolment=student).first()


def set_override(viewer: CompetitionViewer, enrolment_id: int, points: Decimal | None, reason: str) -> None:
    """Set the grade of a roster student to `points`, or excuse them if that is None.

    Raise `ServiceError` if `reason` is blank or `points` are out of range.
    """
    viewer.require_instructor()
    require_reason(reason)
    with lock_competition(competition := viewer.competition):
        student = get_roster_student(viewer.course, enrolment_id)
        max_points = get_max_override_points(get_scheme(competition))
        if points is not None and not 0 <= points <= max_points:
            message = f"Enter from 0 to {format_decimal(max_points)} points, which is twice the full points."
            raise ServiceError("bad_points", message)
        competition.overrides.update_or_create(
            enrolment=student, defaults={"points": points, "reason": reason.strip()}
        )
        if points is None:
            summary = f"Excused {student}"
        else:
            summary = f"Set the grade of {student} to {format_decimal(points)}"
        record_audit_entry(viewer, "override", summary, reason)


def remove_override(viewer: CompetitionViewer, enrolment_id: int) -> None:
    """Restore the calculated grade of a roster student. Raise `NotFoundError` if they have no override."""
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        student = get_roster_student(viewer.course, enrolment_id)
        if not viewer.competition.overrides.filter(enrolment=student).delete()[0]:
            raise NotFoundError("override")
        record_audit_entry(viewer, "override", f"Removed the grade override of {student}")
