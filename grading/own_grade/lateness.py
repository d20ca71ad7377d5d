"""Which of the submissions of the viewer's team count, and the penalty for a late one.

Before grades are released this depends only on times and public scores, so it reveals no private score.
"""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.utils import timezone

from competition.common.deadlines import SubmissionWindow, get_viewer_window
from competition.common.permissions import CompetitionViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.leaderboard.standings import get_standings
from competition.models import Enrolment, SubmissionTiming
from competition.submissions.final_selection import get_final_submission_ids
from grading.common.roster import get_own_roster_student, get_roster
from grading.deadlines.due_dates import get_closing_time, get_dated_parts, get_due_date
from grading.deadlines.late_days import get_days_late_by_team, get_remaining_late_days
from grading.deadlines.late_submissions import get_late_submission_ids, list_late_days
from grading.gradebook.snapshots import get_latest_release, read_released_grades
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Scheme


class MemberCost(NamedTuple):
    """What a late file costs one member of the team."""

    name: str
    percent: Decimal
    """The penalty after the member's free late days."""
    free_days_spent: int
    """The free late days that it uses, beyond those already used in this competition."""


class LateCost(NamedTuple):
    """What a submission or a report costs if it arrives now."""

    days_late: int
    members: list[MemberCost]


class DueDate(NamedTuple):
    """The viewer's dates for one item or checkpoint."""

    extends: str
    """The name by which an extension refers to the item or checkpoint."""
    title: str
    due: datetime
    closes_at: datetime


class OwnLateness(NamedTuple):
    """Which submissions count for the viewer's rank and grade. The API returns these fields."""

    is_graded: bool
    final_entry_ids: list[int]
    """The on-time submissions whose best private score gives the team's rank."""
    counting_ids: list[int]
    """The submissions that can give the grade, late ones included. After the release, the one that did."""
    is_undecided: bool
    """Whether late submissions are among several candidates, between which private scores will decide."""
    submission_cost: LateCost | None


def get_own_lateness(viewer: CompetitionViewer) -> OwnLateness:
    """Return which of the team's submissions count, and the cost of one more if it would be late."""
    final_ids = sorted(get_final_submission_ids(viewer))
    if (student := get_own_roster_student(viewer)) is None or viewer.is_student_view:
        return OwnLateness(False, final_ids, final_ids, is_undecided=False, submission_cost=None)
    window, now, cost = get_viewer_window(viewer), timezone.now(), None
    if window.get_timing(now) == SubmissionTiming.LATE:
        cost = compute_late_cost(viewer, student, get_scheme(viewer.competition), window.count_days_late(now))
    if graded_submission_id := _get_graded_submission_id(viewer, student):
        return OwnLateness(True, final_ids, [graded_submission_id], is_undecided=False, submission_cost=cost)
    late_finalist_ids = _get_late_finalist_ids(viewer, window)
    counting_ids = sorted({*final_ids, *late_finalist_ids})
    return OwnLateness(True, final_ids, counting_ids, bool(late_finalist_ids) and len(counting_ids) > 1, cost)


def compute_late_cost(
    viewer: CompetitionViewer, student: Enrolment, scheme: Scheme, days_late: int
) -> LateCost:
    """Return what a file that is `days_late` costs each graded member of the team of `student`."""
    team_id, members = _get_team_and_members(viewer, student)
    free_days = get_remaining_late_days(viewer.course, members, before=viewer.competition)
    charged_days = days_late if scheme.has_late_penalty else 0
    days_already_late = get_days_late_by_team(viewer.competition).get(team_id or 0, 0)
    costs = []
    for member in members:
        covered_days = min(free_days[member.pk], charged_days)
        percent = scheme.get_late_penalty_percent(days_late - covered_days)
        costs.append(MemberCost(str(member), percent, max(0, covered_days - days_already_late)))
    return LateCost(days_late, costs)


def list_due_dates(viewer: CompetitionViewer) -> list[DueDate]:
    """Return the viewer's dates for the items and checkpoints. An outsider is not graded, and has none."""
    if viewer.role is None:
        return []
    window = get_viewer_window(viewer)
    parts = get_dated_parts(get_scheme(viewer.competition))
    return [
        DueDate(name, part.title, get_due_date(part, window), get_closing_time(part, window))
        for name, part in parts.items()
    ]


def _get_team_and_members(
    viewer: CompetitionViewer, student: Enrolment
) -> tuple[int | None, list[Enrolment]]:
    roster = list(get_roster(viewer.course))
    teams = get_teams_by_enrolment(viewer.competition, roster)
    if team := teams.get(student.pk):
        return team.id, [member for member in roster if teams.get(member.pk) == team]
    if viewer.competition.teams_from_groups and student.group:
        return None, [member for member in roster if member.group == student.group and member.pk not in teams]
    return None, [student]


def _get_graded_submission_id(viewer: CompetitionViewer, student: Enrolment) -> int | None:
    release = viewer.competition.released_at and get_latest_release(viewer.competition)
    record = read_released_grades(release, enrolment=student).get(student.pk) if release else None
    return record.grade.entry_id if record else None


def _get_late_finalist_ids(viewer: CompetitionViewer, window: SubmissionWindow) -> set[int]:
    if viewer.team is None:
        return set()
    team_id = viewer.team.pk
    if not (late_ids := get_late_submission_ids(viewer.team.submissions.all()).get(team_id)):
        return set()
    standings = get_standings(viewer.competition)
    submissions = [
        submission
        for late in (False, True)
        for submission in standings.get_submissions_by_team(late=late, team_id=team_id).get(team_id, [])
    ]
    late_days = list_late_days(standings.ranking, submissions, late_ids, window)
    return {submission.id for day in late_days for submission in day.finalists}
