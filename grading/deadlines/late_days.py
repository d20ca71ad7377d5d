"""Each student's budget of free late days, which the course's competitions use in deadline order.

Usage depends only on receipt times and never on scores, so showing it reveals no private score.
"""

from competition.common.deadlines import get_team_windows
from competition.common.permissions import CourseViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.leaderboard.standings import get_standings
from competition.models import Competition, Course, Enrolment
from grading.common.roster import get_own_roster_student
from grading.deadlines.due_dates import get_report_days_late
from grading.models import Report
from grading.saved_schemes.selectors import get_scheme


def get_remaining_late_days(
    course: Course, roster: list[Enrolment], before: Competition | None = None
) -> dict[int, int]:
    """Return the free late days that each student of `roster` has left, by enrolment id.

    With `before`, count only the competitions that precede it.
    """
    remaining_days = dict.fromkeys((student.pk for student in roster), course.late_day_budget)
    if not course.late_day_budget:
        return remaining_days
    for competition in course.competitions.select_related("solution"):
        if competition == before:
            break
        if days_late_by_team := get_days_late_by_team(competition):
            excused_ids = set(competition.overrides.filter(points=None).values_list("enrolment", flat=True))
            for enrolment_id, team in get_teams_by_enrolment(competition, roster).items():
                if enrolment_id not in excused_ids and not team.disqualified:
                    used_days = days_late_by_team.get(team.id, 0)
                    remaining_days[enrolment_id] = max(0, remaining_days[enrolment_id] - used_days)
    return remaining_days


def get_own_remaining_late_days(viewer: CourseViewer) -> int:
    """Return the free late days that `viewer` has left: the whole budget if they are not on the roster."""
    if (student := get_own_roster_student(viewer)) is None:
        return viewer.course.late_day_budget
    return get_remaining_late_days(viewer.course, [student])[student.pk]


def get_days_late_by_team(competition: Competition) -> dict[int, int]:
    """Return each late team's greatest lateness by team id, or nothing if there is no late penalty."""
    if not (scheme := get_scheme(competition)).has_late_penalty:
        return {}
    windows, items_by_key = get_team_windows(competition), {item.key: item for item in scheme.report_items}
    days_by_team: dict[int, int] = {}
    for report in Report.objects.filter(
        team__competition=competition, item__in=items_by_key, arrived_late=True
    ):
        days_late = get_report_days_late(items_by_key[report.item], windows[report.team_id], report)
        days_by_team[report.team_id] = max(days_by_team.get(report.team_id, 0), days_late)
    for team_id, submissions in get_standings(competition).get_submissions_by_team(late=True).items():
        last_received_at = max(submission.received_at for submission in submissions)
        days_by_team[team_id] = max(
            days_by_team.get(team_id, 0), windows[team_id].count_days_late(last_received_at)
        )
    return days_by_team
