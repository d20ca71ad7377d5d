"""Deadline reminders: their setting, and the students for whom one is due."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from competition.common.audit import record_audit_entry
from competition.common.deadlines import get_team_windows, has_opened
from competition.common.permissions import CompetitionViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.models import Competition, Enrolment, Reminder
from competition.models.extensions import PREDICTION_EXTENSION_TARGETS


class DueReminder(NamedTuple):
    """A student to remind, with their own deadline."""

    student: Enrolment
    deadline: datetime
    has_submission: bool


def get_reminder_hours(competition: Competition) -> int:
    """Return how many hours before a deadline the reminder is sent. 0 means that none is sent."""
    return competition.reminder.hours_before if hasattr(competition, "reminder") else Reminder.DEFAULT_HOURS


@transaction.atomic
def set_reminder_hours(viewer: CompetitionViewer, hours: int) -> None:
    """Send reminders `hours` before a deadline, or none if it is 0. No student gets two for one deadline."""
    viewer.require_instructor()
    competition = viewer.competition
    if hours != get_reminder_hours(competition):
        Reminder(hours_before=hours).clean_fields(exclude=["competition"])
        competition.reminder, _ = Reminder.objects.update_or_create(
            competition=competition, defaults={"hours_before": hours}
        )
        summary = f"Reminders are sent {hours} hours before the deadline" if hours else "Turned reminders off"
        record_audit_entry(viewer, "announcement", summary)


def list_competitions_with_future_deadlines(now: datetime) -> list[Competition]:
    """Return the published, unreleased competitions that have a deadline or an extension after `now`."""
    competitions = Competition.objects.exclude(published_at=None).filter(released_at=None)
    competition_ids = competitions.filter(Q(deadline__gt=now) | Q(extensions__deadline__gt=now)).values("pk")
    return list(Competition.objects.filter(pk__in=competition_ids).select_related("course", "reminder"))


def iter_due_reminders(competition: Competition, now: datetime) -> Iterator[DueReminder]:
    """Yield each roster student whose own deadline, including extensions, is within the reminder period."""
    period_end = now + timedelta(hours=get_reminder_hours(competition))
    if competition.deadline > period_end or not has_opened(competition, now):
        return
    students = list(competition.course.enrolments.roster().select_related("user"))
    teams, windows = get_teams_by_enrolment(competition, students), get_team_windows(competition)
    extensions = competition.extensions.filter(extends__in=PREDICTION_EXTENSION_TARGETS).order_by("deadline")
    personal_deadlines = dict(extensions.values_list("enrolment", "deadline"))
    submitting_teams = competition.submissions.filter(charged=True, voided=False).values_list(
        "team", flat=True
    )
    submitting_team_ids = set(submitting_teams.distinct())
    for student in students:
        team = teams.get(student.pk)
        team_deadline = windows[team.id].deadline if team else competition.deadline
        deadline = max(team_deadline, personal_deadlines.get(student.pk, team_deadline))
        if now < deadline <= period_end and not (team and team.disqualified):
            yield DueReminder(student, deadline, team is not None and team.id in submitting_team_ids)
