"""The versions of a report with their marks, and the choice of the version that a new mark belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from competition.common.deadlines import SubmissionWindow
from competition.common.exceptions import NotFoundError
from competition.common.versions import compute_version
from grading.deadlines.due_dates import get_report_days_late, select_required_versions
from grading.models import Report
from grading.schemes.inputs import Mark
from grading.schemes.items import TeamItem
from grading.schemes.values import format_decimal

# The `report_id` of a mark that is given without a file.
NO_REPORT_ID = 0


@dataclass(frozen=True)
class WorkVersion:
    """A report and its mark. A mark that was given without a report has a version whose `report` is None."""

    report: Report | None
    mark: Mark | None
    days_late: int = 0
    is_required: bool = True
    """Whether it can count. False once a newer version has replaced it."""

    @property
    def report_id(self) -> int:
        return self.report.pk if self.report else NO_REPORT_ID

    @property
    def points(self) -> Decimal | None:
        return self.mark.points if self.mark else None

    @property
    def feedback(self) -> str:
        return self.mark.feedback if self.mark else ""

    @property
    def is_downloaded(self) -> bool:
        return self.report is not None and self.report.downloaded_by_staff

    @property
    def awaits_mark(self) -> bool:
        return self.is_required and self.report is not None and self.mark is None

    @property
    def mark_version(self) -> str:
        """A digest of the report id and the mark, with which `set_mark` detects a concurrent change."""
        return compute_version(
            [self.report_id, self.mark and [format_decimal(self.mark.points), self.mark.feedback]]
        )


@dataclass(frozen=True)
class MarkedWork:
    """The versions of one team or student for one item."""

    versions: list[WorkVersion]
    """Oldest first. There is at least one."""

    @property
    def current(self) -> WorkVersion:
        """The oldest version that awaits a mark, or else the newest."""
        return next((version for version in self.versions if version.awaits_mark), self.versions[-1])

    @property
    def newest_mark(self) -> Mark | None:
        return next((version.mark for version in reversed(self.versions) if version.mark), None)

    def get_version(self, report_id: int | None) -> WorkVersion:
        """Return the version with `report_id`, or raise `NotFoundError`.

        If `report_id` is None, return the version that the marker presumably read. That is `current`, unless
        it has no mark and staff have downloaded only other versions, in which case it is the newest of those.
        """
        if report_id is None:
            downloaded_versions = [version for version in self.versions if version.is_downloaded]
            is_current_read = self.current.mark or self.current.is_downloaded
            return downloaded_versions[-1] if downloaded_versions and not is_current_read else self.current
        for version in self.versions:
            if version.report_id == report_id:
                return version
        if report_id == NO_REPORT_ID:
            return WorkVersion(None, None, is_required=False)
        raise NotFoundError("version of this team's file")


def build_team_work(
    item: TeamItem, window: SubmissionWindow, reports: Sequence[Report], marks: Mapping[int | None, Mark]
) -> MarkedWork:
    """Pair `reports`, given oldest first, with `marks`, which are keyed by report id or None."""
    required_reports = select_required_versions(item, window, reports)
    # A marked late version is never replaced, because its replacement could lower the grade.
    required_reports += [report for report in reports if report.arrived_late and report.pk in marks]
    versions = [
        WorkVersion(
            report,
            marks.get(report.pk),
            get_report_days_late(item, window, report),
            report in required_reports,
        )
        for report in reports
    ]
    if None in marks or not versions:
        is_replaced = any(not report.arrived_late for report in reports)
        versions.insert(0, WorkVersion(None, marks.get(None), is_required=not is_replaced))
    return MarkedWork(versions)


def build_student_work(mark: Mark | None) -> MarkedWork:
    """Return the single version of a student item, which has no report."""
    return MarkedWork([WorkVersion(None, mark)])
