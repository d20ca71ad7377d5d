"""The checks that run before grades are released or changes are approved."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from competition.common.dates import format_datetime
from competition.common.deadlines import (
    SubmissionWindow,
    get_default_window,
    get_longest_window,
    get_team_windows,
)
from competition.models import Competition, Evaluation, Lane, SubmissionTiming
from grading.deadlines.due_dates import get_closing_time, get_target_name
from grading.gradebook.blockers import GradeFinding, get_affected_enrolment_ids
from grading.gradebook.overrides import get_max_override_points
from grading.gradebook.rows import GradeDifference
from grading.gradebook.selectors import Gradebook
from grading.marking.reports import is_report_item
from grading.marking.sheets import MarkingRow, build_marking_sheets
from grading.saved_schemes.selectors import get_opening_time
from grading.schemes.items import Item
from grading.schemes.values import format_decimal
from mlcore.formatting import format_count, format_list


class ReleaseReadiness(NamedTuple):
    """The findings of a gradebook, and what they allow to be released."""

    findings: list[GradeFinding]
    is_blocked: bool
    """Whether nothing can be released or approved."""
    blocked_enrolment_ids: set[int]
    """The students whose changes cannot be approved yet."""
    approvable_changes: list[GradeDifference]


def assess_release_readiness(gradebook: Gradebook) -> ReleaseReadiness:
    """Determine what can be released.

    After the first release, an item that is open or unmarked for one team blocks only that team's changes.
    """
    findings = run_release_checks(gradebook)
    blocking_findings = [finding for finding in findings if finding.blocks]
    blocked_ids = get_affected_enrolment_ids(blocking_findings)
    approvable_changes = [change for change in gradebook.differences if change.student.pk not in blocked_ids]
    can_approve_others = (
        bool(approvable_changes)
        and gradebook.can_approve_partially
        and not gradebook.blockers
        and all(finding.enrolment_ids is not None for finding in blocking_findings)
    )
    is_blocked = bool(blocking_findings) and not can_approve_others
    return ReleaseReadiness(findings, is_blocked, blocked_ids, approvable_changes)


def run_release_checks(gradebook: Gradebook) -> list[GradeFinding]:
    """Return the reasons why the calculated grades are not final, and the notes to read before a release."""
    return [
        *_check_submissions(gradebook.competition),
        *gradebook.blockers,
        *_check_checkpoints(gradebook),
        *_check_items(gradebook),
        *_check_students(gradebook),
    ]


def _check_submissions(competition: Competition) -> Iterator[GradeFinding]:
    if competition.released_at is None:
        yield GradeFinding("results_not_released", "The private results must be released first.")
    # A retried submission is first scored under the answer key that was active when it was received.
    pending_evaluations = (
        Evaluation.objects.pending()
        .filter(Q(solution=competition.active_solution) | Q(lane=Lane.UPLOADS), team__competition=competition)
        .exclude(submission__arrived=SubmissionTiming.PRACTICE)
    )
    if competition.next_solution_id or pending_evaluations.exists():
        yield GradeFinding("still_scoring", "Some submissions are still being scored.")


def _check_checkpoints(gradebook: Gradebook) -> Iterator[GradeFinding]:
    """Yield a finding for each checkpoint due before the first submission. An unreachable one blocks."""
    competition = gradebook.competition
    receipt_times = (
        submission.received_at
        for submissions in gradebook.inputs.on_time_submissions.values()
        for submission in submissions
    )
    first_received_at = min(receipt_times, default=None)
    for part in gradebook.scheme.checkpoints:
        if first_received_at is None or first_received_at <= part.due:
            continue
        # A cloned competition's dates shift with its deadline, so it may be published after a checkpoint.
        extensions = competition.extensions.filter(extends=get_target_name(part))
        is_unreachable = part.due < get_opening_time(competition) and not extensions.exists()
        event = "the competition opened" if is_unreachable else "the first submission"
        message = f"“{part.title}” was due before {event}. Check its date in the scheme."
        yield GradeFinding("checkpoint_too_early", message, blocks=is_unreachable)


def _check_items(gradebook: Gradebook) -> Iterator[GradeFinding]:
    competition, items = gradebook.competition, gradebook.scheme.items
    sheets = build_marking_sheets(competition, items, gradebook.inputs.roster)
    windows = get_team_windows(competition)
    for item in items:
        rows = sheets[item.key]
        if open_finding := _find_open_item(competition, item, rows, windows):
            yield open_finding
        # Marks are not expected while the item is open for the whole class.
        if not open_finding or open_finding.enrolment_ids is not None:
            yield from _check_missing_marks(item, rows)
        yield from _check_mark_range(item, rows)


def _find_open_item(
    competition: Competition, item: Item, rows: list[MarkingRow], windows: Mapping[int, SubmissionWindow]
) -> GradeFinding | None:
    """Return a finding if `item` still accepts reports: for the class, or for the teams with an extension."""
    if not is_report_item(item):
        return None
    now = timezone.now()
    if now > (closes_at := get_closing_time(item, get_longest_window(competition))):
        return None
    message = f"“{item.title}” can be submitted until {format_datetime(closes_at, competition.course.zone)}."
    if now <= get_closing_time(item, get_default_window(competition)):
        return GradeFinding("still_open", message)
    extended_rows = [row for row in rows if now <= get_closing_time(item, windows[row.id])]
    return GradeFinding("still_open", message, enrolment_ids=_get_enrolment_ids(extended_rows))


def _check_missing_marks(item: Item, rows: list[MarkingRow]) -> Iterator[GradeFinding]:
    unmarked_count = sum(row.mark is None for row in rows)
    if pending_rows := [row for row in rows if row.awaits_mark]:
        message = f"“{item.title}” has {format_count(len(pending_rows), 'file')} still to mark."
        yield GradeFinding("not_marked", message, enrolment_ids=_get_enrolment_ids(pending_rows))
    elif unmarked_count and unmarked_count == len(rows) and not is_report_item(item):
        yield GradeFinding("not_marked", f"“{item.title}” has no marks yet.")
    elif unmarked_count:
        owners = format_count(unmarked_count, "team" if item.is_for_team else "student")
        message = f"“{item.title}” has no mark for {owners}, which counts as 0."
        yield GradeFinding("missing_marks", message, blocks=False)


def _check_mark_range(item: Item, rows: list[MarkingRow]) -> Iterator[GradeFinding]:
    versions = (version for row in rows for version in row.work.versions)
    if excess_count := sum((version.points or 0) > item.max_mark for version in versions):
        yield GradeFinding(
            "marks_off_scale",
            f"“{item.title}” is marked out of {format_decimal(item.max_mark)}, "
            f"but has {format_count(excess_count, 'mark')} above that. "
            "Set “Marked out of” in the scheme to the maximum of these marks.",
        )


def _check_students(gradebook: Gradebook) -> Iterator[GradeFinding]:
    roster, overrides = gradebook.inputs.roster, gradebook.inputs.overrides
    max_points = get_max_override_points(gradebook.scheme)
    if students := [student for student in roster if (overrides.get(student.pk) or 0) > max_points]:
        message = f"These overrides are over twice the full points: {format_list(students)}."
        yield GradeFinding("overrides_off_scale", message)
    enrolments = gradebook.competition.course.enrolments
    if unconfirmed_count := enrolments.filter(dropped=False, on_roster=False).count():
        unconfirmed = format_count(unconfirmed_count, "student")
        message = f"No grade goes to the {unconfirmed} whom you have not confirmed on the roster."
        yield GradeFinding("not_on_roster", message, blocks=False)


def _get_enrolment_ids(rows: list[MarkingRow]) -> frozenset[int]:
    return frozenset(student.pk for row in rows for student in row.students)
