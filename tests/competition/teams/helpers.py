"""Helpers that create a team's work and read it back."""

from decimal import Decimal

from django.utils import timezone

from competition.leaderboard.selectors import get_leaderboard
from competition.teams.quotas import get_own_quota
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.marking.sheets import get_marking_sheet
from grading.saved_schemes.selectors import get_scheme_item
from tests.support.classroom import make_file

API_URL = "/api/v1/competitions/pets"


def submit_team_report(classroom, user, name="report.pdf", at=None):
    return submit_report(
        classroom.get_viewer(user), "report", make_file(name, name), received_at=at or timezone.now()
    )


def give_mark(classroom, user, points, feedback=""):
    set_mark(classroom.get_viewer(), "report", classroom.get_viewer(user).team.pk, Decimal(points), feedback)


def get_marking_row(classroom, user):
    """Return the row of the marking sheet for the team of `user`."""
    rows = get_marking_sheet(classroom.get_viewer(), get_scheme_item(classroom.competition, "report"))
    return next(row for row in rows if row.id == classroom.get_viewer(user).team.pk)


def get_marked_file(classroom, user):
    """Return the file name and the points that the marking sheet shows for the team of `user`."""
    row = get_marking_row(classroom, user)
    return row.report and row.report.file_name, row.points


def get_user_quota(classroom, user):
    return get_own_quota(classroom.get_viewer(user), timezone.now())


def list_team_scores(classroom):
    return [(row.team, row.score) for row in get_leaderboard(classroom.get_viewer()).rows if not row.baseline]
