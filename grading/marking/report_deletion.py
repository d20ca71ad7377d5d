"""Deleting the stored file of a report. The version stays, with its time of receipt and its mark."""

from competition.common.audit import record_audit_entry, require_reason
from competition.common.locking import lock_row
from competition.common.permissions import CompetitionViewer
from competition.common.storage import delete_files_on_commit
from grading.marking.reports import get_report
from grading.models import Report


def delete_report_file(viewer: CompetitionViewer, report_id: int, reason: str) -> Report:
    """Delete the file of the report `report_id`, unless it is already deleted. No mark or grade changes."""
    viewer.require_instructor()
    require_reason(reason)
    with lock_row(viewer.competition):
        report = get_report(viewer, report_id)
        if report.file:
            delete_files_on_commit([report.file.name])
            report.file = ""
            report.save(update_fields=["file"])
            summary = f"Deleted the file of report {report.pk} of “{report.team}”"
            record_audit_entry(viewer, "file", summary, reason)
    return report
