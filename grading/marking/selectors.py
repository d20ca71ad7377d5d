"""Queries for the marks of teams and students."""

from collections import defaultdict

from django.db.models import QuerySet

from competition.common.deadlines import get_team_windows
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition
from grading.common.roster import get_roster_student
from grading.marking.reports import list_report_versions
from grading.marking.versions import MarkedWork, build_student_work, build_team_work
from grading.models import ItemMark
from grading.schemes.inputs import Mark
from grading.schemes.items import Item, TeamItem

_MARK_COLUMNS = ("points", "feedback", "marked_at")


def get_team_marks(
    competition: Competition, team_id: int | None = None
) -> dict[int, dict[str, dict[int | None, Mark]]]:
    """Return the marks by team id, item key and report id. A mark without a report has the id None."""
    rows = competition.marks.filter(team=team_id) if team_id else competition.marks.exclude(team=None)
    marks: dict[int, dict[str, dict[int | None, Mark]]] = defaultdict(dict)
    rows = rows.order_by("marked_at", "pk")
    for owner_id, key, report_id, *mark_values in rows.values_list("team", "item", "report", *_MARK_COLUMNS):
        marks[owner_id].setdefault(key, {})[report_id] = Mark(*mark_values)
    return dict(marks)


def get_student_marks(competition: Competition) -> dict[int, dict[str, Mark]]:
    """Return the marks of student items by enrolment id and item key."""
    return _group_marks_by_student(competition.marks.filter(team=None))


def get_marked_work(viewer: CompetitionViewer, item: Item, owner_id: int) -> tuple[str, MarkedWork]:
    """Return the name of the team or student with `owner_id`, and their versions of `item`.

    Raise `NotFoundError` if there is no such active team or roster student.
    """
    competition = viewer.competition
    if not isinstance(item, TeamItem):
        student = get_roster_student(viewer.course, owner_id)
        marks = _group_marks_by_student(competition.marks.filter(enrolment=student)).get(student.pk, {})
        return str(student), build_student_work(marks.get(item.key))
    team = competition.teams.active().filter(pk=owner_id).first()
    if team is None:
        raise NotFoundError("team")
    return team.name, build_team_work(
        item,
        get_team_windows(competition)[team.pk],
        list_report_versions(competition, team.pk).get(team.pk, {}).get(item.key, []),
        get_team_marks(competition, team.pk).get(team.pk, {}).get(item.key, {}),
    )


def _group_marks_by_student(rows: QuerySet[ItemMark]) -> dict[int, dict[str, Mark]]:
    marks: dict[int, dict[str, Mark]] = defaultdict(dict)
    for enrolment_id, key, *mark_values in rows.values_list("enrolment", "item", *_MARK_COLUMNS):
        marks[enrolment_id][key] = Mark(*mark_values)
    return dict(marks)
