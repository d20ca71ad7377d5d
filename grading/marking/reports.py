"""Submitting and retrieving reports: the files that teams submit for an item.

The server stores and serves these files, and never parses them.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import TypeGuard

from django.core.files import File
from django.db.models import Q, QuerySet

from competition.common.dates import format_datetime
from competition.common.deadlines import (
    SubmissionWindow,
    get_submission_window,
    get_viewer_window,
    require_lateness_shown,
    require_opened,
)
from competition.common.exceptions import (
    ForbiddenError,
    NotFoundError,
    PayloadTooLargeError,
    RateLimitError,
    RoleRequiredError,
    ServiceError,
)
from competition.common.permissions import CompetitionViewer
from competition.common.storage import get_upload_name, save_with_rollback
from competition.models import Competition, Team, User
from competition.submissions.intake import track_request
from competition.teams.services import lock_team_for_submission
from grading.common.roster import get_own_roster_student, get_own_team_id
from grading.deadlines.due_dates import (
    count_item_days_late,
    get_closing_time,
    get_effective_receipt_time,
    is_item_late,
)
from grading.models import Report
from grading.saved_schemes.selectors import get_scheme_item
from grading.schemes.items import Item, TeamItem

MAX_REPORT_BYTES = 50 * 2**20
MAX_REPORT_VERSIONS = 20


def is_report_item(item: Item) -> TypeGuard[TeamItem]:
    """Return whether teams submit a report for `item`."""
    return isinstance(item, TeamItem) and item.hand_in


def submit_report(viewer: CompetitionViewer, key: str, upload: File, *, received_at: datetime) -> Report:
    """Store `upload` as a new version of the report of the viewer's team for the item `key`.

    Raise a `ServiceError` if `viewer` is not a roster student, the item is not open at `received_at`, the
    file is empty or too large, the team is disqualified, or the team or `viewer` has
    `MAX_REPORT_VERSIONS` stored versions.
    """
    if viewer.is_staff:
        raise RoleRequiredError("staff_have_no_team", "Only students can submit reports.")
    viewer.require_rules_accepted()
    competition = viewer.competition
    if get_own_roster_student(viewer) is None:
        raise ForbiddenError(
            "not_on_roster", "Only students on the course's roster can submit reports. Ask the staff."
        )
    if not is_report_item(item := get_scheme_item(competition, key)):
        raise NotFoundError("item that accepts reports")
    require_opened(competition, received_at)
    if upload.size > MAX_REPORT_BYTES:
        raise PayloadTooLargeError(MAX_REPORT_BYTES)
    if not upload.size:
        raise ServiceError("empty_file", "The file is empty.")
    file_name, size = get_upload_name(upload), upload.size
    with (
        track_request(received_at),
        save_with_rollback(f"reports/{competition.pk}", upload) as path,
        lock_team_for_submission(viewer) as team,
    ):
        received_at = get_effective_receipt_time(competition, received_at)
        window = get_submission_window(competition, team, viewer.user)
        _require_can_submit(team, item, window, received_at)
        _require_version_left(team, viewer.user, key)
        return team.reports.create(
            item=key,
            uploader=viewer.user,
            file=path,
            file_name=file_name,
            size=size,
            received_at=received_at,
            arrived_late=is_item_late(item, window, received_at),
        )


def list_report_versions(
    competition: Competition, team_id: int | None = None
) -> dict[int, dict[str, list[Report]]]:
    """Return the reports by team id and item key, oldest first: of every active team, or of `team_id`."""
    reports = _filter_active_reports(competition).select_related("uploader")
    return _group_versions(reports.filter(team=team_id) if team_id else reports)


def get_latest_reports(competition: Competition, team_id: int | None = None) -> dict[int, dict[str, Report]]:
    """Return the newest report by team id and item key: of every active team, or only of `team_id`."""
    return {
        owner_id: {key: versions[-1] for key, versions in versions_by_item.items()}
        for owner_id, versions_by_item in list_report_versions(competition, team_id).items()
    }


def get_report(viewer: CompetitionViewer, report_id: int) -> Report:
    """Return the report with `report_id`, or raise `NotFoundError`.

    A student can read only the reports of their team and of the teams that merged into it.
    """
    reports = Report.objects.filter(team__competition=viewer.competition, pk=report_id)
    if not viewer.is_staff:
        team_id = get_own_team_id(viewer) or 0
        reports = reports.filter(Q(team=team_id) | Q(team__merged_into=team_id))
    if report := reports.first():
        return report
    raise NotFoundError("report")


def get_report_for_download(viewer: CompetitionViewer, report_id: int) -> Report:
    """Return the report as `get_report` does, and record its file as downloaded if `viewer` is staff."""
    report = get_report(viewer, report_id)
    if viewer.is_staff and report.file:
        record_report_downloads([report])
    return report


def record_report_downloads(reports: Iterable[Report]) -> None:
    """Record that staff downloaded `reports`. `MarkedWork.get_version` uses this to choose a version."""
    report_ids = [report.pk for report in reports if not report.downloaded_by_staff]
    Report.objects.filter(pk__in=report_ids).update(downloaded_by_staff=True)


def _filter_active_reports(competition: Competition) -> QuerySet[Report]:
    return Report.objects.filter(team__competition=competition, team__merged_into=None)


def _group_versions(reports: QuerySet[Report]) -> dict[int, dict[str, list[Report]]]:
    versions: dict[int, dict[str, list[Report]]] = defaultdict(dict)
    for report in reports.order_by("received_at", "pk"):
        versions[report.team_id].setdefault(report.item, []).append(report)
    return dict(versions)


def _require_can_submit(team: Team, item: TeamItem, window: SubmissionWindow, received_at: datetime) -> None:
    if team.disqualified:
        raise ForbiddenError(
            "disqualified", "Your team is disqualified from this competition. Ask the staff."
        )
    if received_at > (closes_at := get_closing_time(item, window)):
        closing_time = format_datetime(closes_at, window.competition.course.zone)
        raise ForbiddenError("closed", f"“{item.title}” closed on {closing_time}.")


def _require_version_left(team: Team, user: User, key: str) -> None:
    """Raise `RateLimitError` if `team`, or `user` in any team, has `MAX_REPORT_VERSIONS` files for `key`.

    The caller holds the lock of `team`, without which `user` can neither submit nor change team.
    """
    stored = Report.objects.filter(team__competition=team.competition_id, item=key).exclude(file="")
    if stored.filter(team=team).count() >= MAX_REPORT_VERSIONS:
        detail = f"A team can submit at most {MAX_REPORT_VERSIONS} versions."
    elif stored.filter(uploader=user).count() >= MAX_REPORT_VERSIONS:
        detail = f"You can submit at most {MAX_REPORT_VERSIONS} versions, including those in earlier teams."
    else:
        return
    raise RateLimitError("too_many_versions", f"{detail} Ask the staff to delete an earlier file.", None)


def require_report_lateness_shown(
    viewer: CompetitionViewer, key: str, received_at: datetime, shown_days_late: int | None
) -> None:
    """Apply `require_lateness_shown` to a report for the item `key`, unless that item has closed."""
    item, window = get_scheme_item(viewer.competition, key), get_viewer_window(viewer)
    if isinstance(item, TeamItem) and received_at <= get_closing_time(item, window):
        days_late = count_item_days_late(item, window, received_at)
        require_lateness_shown(viewer.course, days_late, shown_days_late)
