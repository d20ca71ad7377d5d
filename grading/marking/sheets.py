"""The marking sheet of an item, which has a row for each team or student."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from competition.common.deadlines import get_team_windows
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.common.student_teams import StudentTeam, get_teams_by_enrolment
from competition.models import Competition, Enrolment
from grading.common.roster import get_roster, get_student_identifier, get_student_labels
from grading.marking.reports import is_report_item, list_report_versions
from grading.marking.selectors import get_student_marks, get_team_marks
from grading.marking.versions import MarkedWork, WorkVersion, build_student_work, build_team_work
from grading.models import ItemMark, Report
from grading.schemes.inputs import Mark
from grading.schemes.items import Item, TeamItem


@dataclass(frozen=True)
class MarkingRow:
    """One team's or student's versions of an item, with their marks."""

    id: int
    """The team's id, or the enrolment's id for a student item."""
    name: str
    students: list[Enrolment]
    student_labels: list[str]
    work: MarkedWork
    has_merged_mark: bool = False
    """Whether a team that merged into this one has a mark. That mark does not count."""

    @property
    def members(self) -> str:
        return ", ".join(self.student_labels)

    @property
    def identifiers(self) -> str:
        return ", ".join(map(get_student_identifier, self.students))

    @property
    def report(self) -> Report | None:
        """The next version to mark, or else the newest."""
        return self.work.current.report

    @property
    def days_late(self) -> int:
        return self.work.current.days_late

    @property
    def mark(self) -> Mark | None:
        """The mark of `report`, or the newest mark of another version if it has none."""
        return self.work.current.mark or self.work.newest_mark

    @property
    def points(self) -> Decimal | None:
        return self.mark.points if self.mark else None

    @property
    def feedback(self) -> str:
        return self.mark.feedback if self.mark else ""

    def has_other_unmarked_version(self, version: WorkVersion) -> bool:
        """Return whether a version other than `version` awaits a mark."""
        return any(other.awaits_mark for other in self.work.versions if other != version)

    @property
    def awaits_mark(self) -> bool:
        """Whether a required version has no mark, or only teams that merged into this one have marks."""
        return self.work.current.awaits_mark or (self.has_merged_mark and self.mark is None)


class MergedWork(NamedTuple):
    """The reports and marks of the teams that merged into a team. They do not count for it."""

    reports: list[Report]
    marks: list[ItemMark]


def get_marking_sheet(viewer: CompetitionViewer, item: Item) -> list[MarkingRow]:
    """Return the rows of `item`. Only staff may read them."""
    viewer.require_staff()
    return build_marking_sheets(viewer.competition, [item], list(get_roster(viewer.course)))[item.key]


def build_marking_sheets(
    competition: Competition, items: list[Item], roster: list[Enrolment]
) -> dict[str, list[MarkingRow]]:
    """Return the rows of each of `items`, by item key.

    Teams that are disqualified or have no roster student earn nothing, and are omitted.
    """
    if not items:
        return {}
    teams, members_by_team = get_teams_by_enrolment(competition, roster), defaultdict(list)
    for student in roster:
        if (team := teams.get(student.pk)) and not team.disqualified:
            members_by_team[team].append(student)
    labels, windows = get_student_labels(roster), get_team_windows(competition)
    versions = list_report_versions(competition)
    team_marks, student_marks = get_team_marks(competition), get_student_marks(competition)
    merged_mark_keys = set(
        competition.marks.filter(team__merged_into__isnull=False).values_list("team__merged_into", "item")
    )

    def build_team_row(team: StudentTeam, item: TeamItem) -> MarkingRow:
        work = build_team_work(
            item,
            windows[team.id],
            versions.get(team.id, {}).get(item.key, []),
            team_marks.get(team.id, {}).get(item.key, {}),
        )
        member_labels = [labels[student.pk] for student in members_by_team[team]]
        return MarkingRow(
            team.id,
            team.name,
            members_by_team[team],
            member_labels,
            work,
            (team.id, item.key) in merged_mark_keys,
        )

    def build_student_row(student: Enrolment, item: Item) -> MarkingRow:
        work = build_student_work(student_marks.get(student.pk, {}).get(item.key))
        return MarkingRow(student.pk, labels[student.pk], [student], [labels[student.pk]], work)

    sorted_teams = sorted(members_by_team, key=lambda team: team.name.casefold())
    return {
        item.key: [build_team_row(team, item) for team in sorted_teams]
        if isinstance(item, TeamItem)
        else [build_student_row(student, item) for student in roster]
        for item in items
    }


def get_marking_row(rows: list[MarkingRow], owner_id: int) -> MarkingRow:
    """Return the row of the team or student `owner_id`, or raise `NotFoundError`."""
    for row in rows:
        if row.id == owner_id:
            return row
    raise NotFoundError("team or student to mark")


def list_rows_to_mark(
    item: Item, rows: list[MarkingRow], current_row: MarkingRow, current_version: WorkVersion
) -> list[MarkingRow]:
    """Return the `rows` that still need a mark after `current_version` of `current_row` has one.

    They start with `current_row` if it has another version to mark, and wrap around the end of the sheet.
    """
    index = rows.index(current_row)
    other_rows = rows[index + 1 :] + rows[:index]
    pending_rows = [row for row in other_rows if (row.awaits_mark if is_report_item(item) else not row.mark)]
    return (
        [current_row, *pending_rows]
        if current_row.has_other_unmarked_version(current_version)
        else pending_rows
    )


def get_merged_work(viewer: CompetitionViewer, item: Item, row: MarkingRow) -> MergedWork:
    """Return the reports and marks for `item` of the teams that merged into the team of `row`."""
    viewer.require_staff()
    if not item.is_for_team:
        return MergedWork([], [])
    filters = {"team__merged_into": row.id, "item": item.key}
    return MergedWork(
        list(Report.objects.filter(**filters).select_related("team", "uploader").order_by("received_at")),
        list(ItemMark.objects.filter(**filters).select_related("team").order_by("marked_at")),
    )
