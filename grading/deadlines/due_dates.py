"""A team's due dates for items and checkpoints, and the lateness of its reports."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from django.db.models import Max

from competition.common.deadlines import SubmissionWindow
from competition.models import Competition
from competition.models.extensions import EXTENDS_ALL
from grading.models import Report
from grading.schemes import Scheme
from grading.schemes.items import TeamItem
from grading.schemes.leaderboard_parts import CheckpointPart

type DatedPart = TeamItem | CheckpointPart


def get_dated_parts(scheme: Scheme) -> dict[str, DatedPart]:
    """Return the parts that have a due date, by their name in `Extension.extends`."""
    parts: list[DatedPart] = [*scheme.checkpoints, *scheme.report_items]
    return {get_target_name(part): part for part in parts}


def get_target_name(part: DatedPart) -> str:
    """Return the value of `Extension.extends` that names `part`."""
    return f"{'item' if isinstance(part, TeamItem) else 'checkpoint'}:{part.key}"


def get_due_date(part: DatedPart, window: SubmissionWindow) -> datetime:
    """Return when `part` is due under `window`. If several extensions apply, the latest is used."""
    default = _get_shifted_due_date(part, window) if isinstance(part, TeamItem) else part.due
    return window.get_extended_date(get_target_name(part), default)


def get_closing_time(part: DatedPart, window: SubmissionWindow) -> datetime:
    """Return the last time at which `part` accepts a report or a submission under `window`."""
    competition = window.competition
    if isinstance(part, CheckpointPart):
        return _get_part_window(part, window).on_time_until
    reopening_dates = tuple(date for date in window.extended_dates if not date.forgives_only)
    window = replace(window, extended_dates=reopening_dates)
    part_window = _get_part_window(part, window)
    if part.takes_late and part.due is None and part_window.deadline == _get_shifted_due_date(part, window):
        # The item follows the submission schedule, whose extended late period ends when the results are
        # released.
        return part_window.closes_at
    return part_window.get_late_day_end(competition.late_days if part.takes_late else 0)


def is_item_late(item: TeamItem, window: SubmissionWindow, received_at: datetime) -> bool:
    """Return whether `received_at` is after the due date of `item` and its grace period."""
    return received_at > _get_part_window(item, window).on_time_until


def count_item_days_late(item: TeamItem, window: SubmissionWindow, received_at: datetime) -> int:
    """Return the number of started days by which `received_at` misses the due date of `item`."""
    return _get_part_window(item, window).count_days_late(received_at)


def get_report_days_late(item: TeamItem, window: SubmissionWindow, report: Report | None) -> int:
    """Return the lateness of `report`. One that arrived on time stays on time if the due date moves."""
    return count_item_days_late(item, window, report.received_at) if report and report.arrived_late else 0


def select_required_versions(
    item: TeamItem, window: SubmissionWindow, versions: Sequence[Report]
) -> list[Report]:
    """Return the `versions`, given oldest first, that need a mark.

    These are the last one that arrived on time and the last of each late day. A late version that an
    extension covers does not replace the on-time one, because an extension must not lower a grade.
    """
    last_by_lateness = {
        (report.arrived_late, get_report_days_late(item, window, report)): report for report in versions
    }
    return [version for version in versions if version in last_by_lateness.values()]


def apply_due_dates(shown_scheme: Scheme, current_scheme: Scheme, window: SubmissionWindow) -> Scheme:
    """Return a copy of `shown_scheme` with the due dates of `current_scheme`, as extended by `window`."""
    scheme, current_parts = shown_scheme.model_copy(deep=True), get_dated_parts(current_scheme)
    for name, part in get_dated_parts(scheme).items():
        due_date = get_due_date(current_parts.get(name, part), window)
        if part.due or due_date != window.deadline:
            part.due = due_date
    return scheme


def get_effective_receipt_time(competition: Competition, received_at: datetime) -> datetime:
    """Return `received_at`, or the time of the last release of results or grades if that is later.

    A release waits for the requests received before it. An earlier `received_at` therefore means that the
    system clock was set back, which must not reopen an item.
    """
    grades_released_at = competition.grade_releases.aggregate(last=Max("released_at"))["last"]
    return max(filter(None, [received_at, competition.released_at, grades_released_at]))


def _get_shifted_due_date(item: TeamItem, window: SubmissionWindow) -> datetime:
    """Return the due date of `item`, shifted with the deadline by any `EXTENDS_ALL` extension."""
    competition = window.competition
    extended_deadline = window.get_extended_date(EXTENDS_ALL, competition.deadline)
    if item.due is None:
        return extended_deadline
    if item.due < competition.deadline or extended_deadline == competition.deadline:
        return item.due
    # Add in local time, so that 23:59 stays 23:59 across a daylight saving change.
    local_due, local_deadline, local_extended = (
        timestamp.astimezone(competition.course.zone)
        for timestamp in (item.due, competition.deadline, extended_deadline)
    )
    return (local_due + (local_extended - local_deadline)).astimezone(UTC)


def _get_part_window(part: DatedPart, window: SubmissionWindow) -> SubmissionWindow:
    return SubmissionWindow(window.competition, get_due_date(part, window))
