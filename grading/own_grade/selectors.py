"""What a student sees on the Grade tab. The grade comes only from a release, never from a calculation."""

from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from competition.common.deadlines import get_viewer_window, has_opened
from competition.common.exceptions import RoleRequiredError
from competition.common.permissions import CompetitionViewer
from grading.common.roster import get_own_roster_student, get_own_team_id
from grading.deadlines.due_dates import (
    apply_due_dates,
    count_item_days_late,
    get_closing_time,
    get_due_date,
    get_effective_receipt_time,
    get_report_days_late,
    select_required_versions,
)
from grading.deadlines.late_days import get_own_remaining_late_days
from grading.gradebook.snapshots import filter_releases_since, get_latest_release, read_released_grades
from grading.marking.reports import list_report_versions
from grading.models import Report
from grading.own_grade.lateness import LateCost, compute_late_cost
from grading.saved_schemes.descriptions import SchemeDescription, describe_scheme
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Grade, Scheme
from grading.schemes.items import TeamItem


class SubmittedReport(NamedTuple):
    """One version of a report, and its lateness."""

    report: Report
    days_late: int


class ReportStatus(NamedTuple):
    """The dates of one report item for the viewer's team, and the versions that it has submitted."""

    item: TeamItem
    due: datetime
    closes_at: datetime
    is_open: bool
    is_overdue: bool
    versions: list[SubmittedReport]
    """The versions that need a mark, oldest first."""
    late_cost: LateCost | None
    """The cost of submitting a version now, if that would be late."""

    @property
    def report(self) -> Report | None:
        return self.versions[-1].report if self.versions else None

    @property
    def days_late(self) -> int:
        return self.versions[-1].days_late if self.versions else 0


class OwnGrade(NamedTuple):
    """The contents of the Grade tab."""

    on_roster: bool
    grade: Grade | None
    released_at: datetime | None
    description: SchemeDescription
    report_statuses: list[ReportStatus]
    late_days_left: int


def get_own_grade(viewer: CompetitionViewer) -> OwnGrade:
    """Return the viewer's released grade, the scheme's description and the status of their reports.

    Raise `RoleRequiredError` if `viewer` is not in the course.
    """
    if viewer.role is None:
        raise RoleRequiredError("not_in_course", "Only the course's own students are graded.")
    competition, student = viewer.competition, get_own_roster_student(viewer)
    scheme, release = get_scheme(competition), get_latest_release(competition)
    record = read_released_grades(release, enrolment=student).get(student.pk) if release and student else None
    # Show a released grade with the scheme and the date of the release that contains it.
    if release and record:
        release = filter_releases_since(release).filter(grades__enrolment=student)[0]
    shown_scheme = Scheme.model_validate(release.scheme) if release else scheme
    shown_scheme = apply_due_dates(shown_scheme, scheme, get_viewer_window(viewer))
    return OwnGrade(
        on_roster=student is not None,
        grade=record.grade if record else None,
        released_at=release.released_at if release and record else None,
        description=describe_scheme(competition, shown_scheme),
        report_statuses=list_report_statuses(viewer),
        late_days_left=get_own_remaining_late_days(viewer),
    )


def list_report_statuses(viewer: CompetitionViewer) -> list[ReportStatus]:
    """Return the status of each report item for the viewer's team."""
    competition = viewer.competition
    student, team_id = get_own_roster_student(viewer), get_own_team_id(viewer)
    scheme, window = get_scheme(competition), get_viewer_window(viewer)
    now = get_effective_receipt_time(competition, timezone.now())
    versions_by_key = list_report_versions(competition, team_id).get(team_id, {}) if team_id else {}
    statuses = []
    for item in scheme.report_items:
        closes_at, days_late = get_closing_time(item, window), count_item_days_late(item, window, now)
        is_open = has_opened(competition, now) and now <= closes_at
        reports = select_required_versions(item, window, versions_by_key.get(item.key, []))
        late_cost = None
        if student and is_open and days_late:
            late_cost = compute_late_cost(viewer, student, scheme, days_late)
        statuses.append(
            ReportStatus(
                item,
                due=get_due_date(item, window),
                closes_at=closes_at,
                is_open=is_open,
                is_overdue=days_late > 0,
                versions=[
                    SubmittedReport(report, get_report_days_late(item, window, report)) for report in reports
                ],
                late_cost=late_cost,
            )
        )
    return statuses
