"""The audit log: which staff member did what, when and why."""

from django.db.models import QuerySet

from competition.common.exceptions import ServiceError
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.spreadsheets import build_csv
from competition.models import AuditEntry


def record_audit_entry(viewer: CourseViewer, action: str, summary: str, reason: str = "") -> None:
    """Log `action` for the course of `viewer`, and for its competition if it has one."""
    AuditEntry.objects.create(
        course=viewer.course,
        competition=viewer.competition if isinstance(viewer, CompetitionViewer) else None,
        actor=viewer.user,
        action=action,
        summary=summary,
        reason=reason.strip(),
    )


def require_reason(reason: str) -> None:
    """Raise `ServiceError` if `reason` is blank."""
    if not reason.strip():
        raise ServiceError("reason_required", "Give a reason. It is recorded in the audit log.")


def list_audit_entries(viewer: CourseViewer) -> QuerySet[AuditEntry]:
    """Return the entries of the viewer's competition, or else of the whole course, newest first.

    Raise `RoleRequiredError` unless `viewer` is staff.
    """
    viewer.require_staff()
    entries = viewer.scope.audit_entries.select_related("actor", "competition")
    return entries.defer("competition__description", "competition__rules")


def build_audit_log_csv(viewer: CourseViewer) -> bytes:
    """Return the entries of `list_audit_entries` as CSV, with times in the course's zone."""
    entries = list_audit_entries(viewer).values_list(
        "at", "actor__email", "competition__slug", "action", "summary", "reason"
    )
    rows = [
        [timestamp.astimezone(viewer.course.zone).isoformat(timespec="seconds"), *cells]
        for timestamp, *cells in entries
    ]
    return build_csv([["When", "Who", "Competition", "Kind", "What", "Why"], *rows])
