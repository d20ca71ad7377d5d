"""The effect of granting or revoking an extension, computed by comparing the states before and after it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.utils import timezone

from competition.common.dates import format_datetime
from competition.common.deadlines import SubmissionWindow, get_student_window, get_team_windows
from competition.common.student_teams import get_teams_by_enrolment
from competition.models import Competition, Enrolment, Submission, SubmissionTiming, Team
from grading.deadlines.due_dates import get_closing_time, get_dated_parts, get_due_date, get_report_days_late
from grading.gradebook.selectors import Gradebook
from grading.marking.reports import list_report_versions
from grading.models import Report
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Scheme
from grading.schemes.values import format_decimal
from mlcore.formatting import format_count, format_list

# The list needs a limit, because under a `distance` part a new best score changes every grade.
MAX_LISTED_CHANGES = 5


@dataclass(frozen=True)
class ExtensionEffect:
    """The changes that granting or revoking an extension causes."""

    changes: list[str]
    """A sentence for each date, file and grade that changes."""
    is_detrimental: bool
    """Whether a due date moves earlier or a grade falls."""

    def __str__(self) -> str:
        return "\n".join(self.changes) or "No date or grade changes, since another date is as late or later."


class TargetDates(NamedTuple):
    """The due date and closing time of the predictions, an item or a checkpoint."""

    title: str
    due: datetime
    closes_at: datetime


class FileLateness(NamedTuple):
    """The lateness of a submission or a report, with the noun that messages use for it."""

    noun: str
    days_late: int


class RecipientState:
    """A snapshot of the dates, lateness and grades that the extensions of `recipient` affect."""

    def __init__(self, competition: Competition, recipient: Team | Enrolment) -> None:
        self.competition = competition
        self.team_id = _get_team_id(competition, recipient)
        self.window = _get_window(competition, recipient)
        scheme = get_scheme(competition)
        self.dates = list(_iter_target_dates(scheme, self.window))
        self.lateness = dict(self._iter_lateness(scheme, self.team_id)) if self.team_id else {}
        # Grading the class is slow, and only late work or a checkpoint lets an extension change a grade.
        can_change_grades = self.lateness or (self.team_id and scheme.checkpoints)
        self.points = _compute_points(competition) if can_change_grades else {}

    def _iter_lateness(
        self, scheme: Scheme, team_id: int
    ) -> Iterator[tuple[Submission | Report, FileLateness]]:
        late_submissions = self.competition.submissions.filter(
            team=team_id, arrived=SubmissionTiming.LATE, charged=True, voided=False
        )
        for submission in late_submissions.order_by("received_at"):
            yield submission, FileLateness("submission", self.window.count_days_late(submission.received_at))
        versions_by_key = list_report_versions(self.competition, team_id).get(team_id, {})
        for item in scheme.report_items:
            for version in versions_by_key.get(item.key, []):
                if version.arrived_late:
                    days_late = get_report_days_late(item, self.window, version)
                    yield version, FileLateness(f"“{item.title}” file", days_late)


def _get_window(competition: Competition, recipient: Team | Enrolment) -> SubmissionWindow:
    if isinstance(recipient, Team):
        return get_team_windows(competition)[recipient.pk]
    return get_student_window(competition, recipient)


def compute_extension_effect(before: RecipientState, after: RecipientState) -> ExtensionEffect:
    """Describe the differences between two snapshots of one recipient, taken in one transaction."""
    point_changes = {
        student: (old, new)
        for student, old in before.points.items()
        if (new := after.points.get(student, old)) != old
    }
    changes = [
        *_describe_dates(before, after),
        *_describe_lateness(before, after),
        *_describe_points(point_changes),
    ]
    moves_earlier = any(new.due < old.due for old, new in zip(before.dates, after.dates, strict=True))
    return ExtensionEffect(changes, moves_earlier or any(new < old for old, new in point_changes.values()))


def _get_team_id(competition: Competition, recipient: Team | Enrolment) -> int | None:
    if isinstance(recipient, Team):
        return recipient.pk
    team = get_teams_by_enrolment(competition, [recipient]).get(recipient.pk)
    return team.id if team else None


def _iter_target_dates(scheme: Scheme, window: SubmissionWindow) -> Iterator[TargetDates]:
    yield TargetDates("Predictions", window.deadline, window.closes_at)
    for part in get_dated_parts(scheme).values():
        yield TargetDates(part.title, get_due_date(part, window), get_closing_time(part, window))


def _compute_points(competition: Competition) -> dict[Enrolment, Decimal]:
    """Return the calculated points by student, without those who are excused or have no grade."""
    gradebook = Gradebook(competition)
    return {
        student: record.grade.points
        for student in gradebook.inputs.roster
        if (record := gradebook.calculated_grades.get(student.pk)) and record.grade.points is not None
    }


def _describe_dates(before: RecipientState, after: RecipientState) -> Iterator[str]:
    zone, now = after.competition.course.zone, timezone.now()
    for old, new in zip(before.dates, after.dates, strict=True):
        if new.due == old.due:
            continue
        direction = "later" if new.due > old.due else "earlier"
        due, old_due = format_datetime(new.due, zone), format_datetime(old.due, zone)
        yield f"{new.title}: due {direction}, on {due} instead of {old_due}."
        if old.closes_at < now <= new.closes_at:
            yield f"It is open again until {format_datetime(new.closes_at, zone)}."
        elif new.closes_at < now <= old.closes_at:
            yield "It closes immediately."


def _describe_lateness(before: RecipientState, after: RecipientState) -> Iterator[str]:
    change_counts = Counter(
        new for file, new in after.lateness.items() if before.lateness.get(file, new) != new
    )
    for (noun, days_late), file_count in change_counts.items():
        timing = f"{format_count(days_late, 'day')} late" if days_late else "on time"
        yield f"{format_count(file_count, noun)} {'becomes' if file_count == 1 else 'become'} {timing}."


def _describe_points(point_changes: dict[Enrolment, tuple[Decimal, Decimal]]) -> Iterator[str]:
    # The largest changes come first.
    distinct_changes = sorted(set(point_changes.values()), key=lambda pair: (-abs(pair[1] - pair[0]), pair))
    for old, new in distinct_changes[:MAX_LISTED_CHANGES]:
        students = [student for student, change in point_changes.items() if change == (old, new)]
        verb = "rises" if new > old else "falls"
        old_points, new_points = format_decimal(old), format_decimal(new)
        yield f"The grade of {format_list(students)} {verb} from {old_points} to {new_points}."
    if len(distinct_changes) > MAX_LISTED_CHANGES:
        yield f"In all, {format_count(len(point_changes), 'grade')} change."
