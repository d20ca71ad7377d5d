"""The gradebook of a competition: a preview until grades are released, and the released grades afterwards."""

import hashlib
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Enrolment, Solution
from grading.gradebook.blockers import GradeFinding, find_grade_blockers, get_affected_enrolment_ids
from grading.gradebook.grade_inputs import GradeInputs
from grading.gradebook.rows import GradebookRow, GradeDifference
from grading.gradebook.snapshots import (
    GradeRecord,
    filter_releases_since,
    get_latest_release,
    read_released_grades,
)
from grading.gradebook.summaries import GradeSummary, summarise_grades
from grading.models import Release, Report
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Grade, Scheme, apply_override, build_excused_grade
from grading.schemes.values import ZERO
from mlcore.formatting import format_count


class SchemeEffect(NamedTuple):
    """How the calculated grades would change under another scheme."""

    before: GradeSummary
    after: GradeSummary
    changes: list[GradeDifference]


class Gradebook:
    """The grades of `competition` under `solution`, which defaults to the active answer key."""

    def __init__(self, competition: Competition, solution: Solution | None = None) -> None:
        self.competition = competition
        self.solution = solution or competition.active_solution
        self.scheme = get_scheme(competition)
        self.release = get_latest_release(competition)

    @cached_property
    def inputs(self) -> GradeInputs:
        return GradeInputs(self.competition, self.solution)

    @cached_property
    def blockers(self) -> list[GradeFinding]:
        """The reasons why students are missing from `calculated_grades`."""
        return find_grade_blockers(self.inputs, self.scheme, self.solution)

    @cached_property
    def calculated_grades(self) -> dict[int, GradeRecord]:
        """The grades that a release would store now, by enrolment id, without the blocked students."""
        return self._calculate_records(self.scheme, self.blockers)

    @cached_property
    def effective_grades(self) -> dict[int, GradeRecord]:
        """The released grades, or `calculated_grades` before the first release."""
        return read_released_grades(self.release) if self.release else self.calculated_grades

    @cached_property
    def rows(self) -> list[GradebookRow]:
        """A row of `effective_grades` for each roster student. Pages, the API and exports all use these."""
        return self._build_rows(self.effective_grades)

    @cached_property
    def differences(self) -> list[GradeDifference]:
        """The changes since the release, which need approval. Those that only affect the text come last."""
        if self.release is None:
            return []
        changes = [
            change
            for change in self._compare_grades(
                self.effective_grades, self.calculated_grades, "New on the roster"
            )
            # While a blocker applies, an override lacks its calculated lines. That is not a change.
            if change.after.grade and (change.changes_outcome or not self.blockers)
        ]
        return sorted(changes, key=lambda change: not change.changes_outcome)

    @property
    def export_notes(self) -> list[str]:
        """A note for each reason why `rows` are not the final grades."""
        if self.release is None:
            notes = ["These grades are a preview: they have not been released."]
            if ungraded_count := len(self.inputs.roster) - len(self.calculated_grades):
                subject = format_count(ungraded_count, "student has", "students have")
                notes.append(
                    " ".join([f"{subject} no grade.", *(blocker.message for blocker in self.blockers)])
                )
            return notes
        if change_count := len(self.differences):
            changes = format_count(change_count, "change")
            return [f"These are the released grades, without the {changes} still to approve."]
        return []

    @property
    def can_approve_partially(self) -> bool:
        """False once the full points have changed, because an LMS has one maximum for the whole class."""
        return self.out_of == self.scheme.full_points

    @cached_property
    def last_approval(self) -> Release | None:
        """The newest partial release that amends `release`."""
        return filter_releases_since(self.release).filter(partial=True).first() if self.release else None

    @property
    def out_of(self) -> Decimal:
        """The full points of the grades in `rows`."""
        return (Scheme.model_validate(self.release.scheme) if self.release else self.scheme).full_points

    @property
    def fingerprint(self) -> str:
        """A digest of `calculated_grades`, with which `release_grades` detects a concurrent change."""
        return hashlib.sha256(repr(sorted(self.calculated_grades.items())).encode()).hexdigest()[:32]

    def get_row(self, enrolment_id: int) -> GradebookRow:
        """Return the row of a roster student, or raise `NotFoundError`."""
        for row in self.rows:
            if row.student.pk == enrolment_id:
                return row
        raise NotFoundError("roster student")

    def find_difference(self, enrolment_id: int) -> GradeDifference | None:
        """Return the student's change that needs approval, if there is one."""
        return next((change for change in self.differences if change.student.pk == enrolment_id), None)

    def preview_scheme(self, scheme: Scheme) -> SchemeEffect:
        """Return how `calculated_grades` would change under `scheme`."""
        before = self.calculated_grades
        after = self._calculate_records(scheme, find_grade_blockers(self.inputs, scheme, self.solution))
        changes = [
            change for change in self._compare_grades(before, after, "Scheme") if change.changes_outcome
        ]
        return SchemeEffect(
            summarise_grades(self._build_rows(before)), summarise_grades(self._build_rows(after)), changes
        )

    def _calculate_records(self, scheme: Scheme, blockers: list[GradeFinding]) -> dict[int, GradeRecord]:
        records = {}
        for enrolment_id, grade in self._calculate_grades(scheme, blockers).items():
            team = self.inputs.teams.get(enrolment_id)
            records[enrolment_id] = (
                GradeRecord(team.id, team.name, grade) if team else GradeRecord(None, None, grade)
            )
        return records

    def _calculate_grades(self, scheme: Scheme, blockers: list[GradeFinding]) -> dict[int, Grade]:
        """Return the grades by enrolment id. A student whom `blockers` affect has one only by an override."""
        if any(blocker.enrolment_ids is None for blocker in blockers):
            roster_ids = {student.pk for student in self.inputs.roster}
            empty_grade = Grade(ZERO, scheme.full_points)
            return {
                pk: build_excused_grade(scheme)
                if points is None
                else apply_override(scheme, empty_grade, points)
                for pk, points in self.inputs.overrides.items()
                if pk in roster_ids
            }
        blocked_ids = get_affected_enrolment_ids(blockers)
        grades = self.inputs.calculate_grades(scheme)
        return {pk: grade for pk, grade in grades.items() if pk not in blocked_ids}

    def _build_rows(self, records: dict[int, GradeRecord]) -> list[GradebookRow]:
        return [self._build_row(student, records) for student in self.inputs.roster]

    def _build_row(self, student: Enrolment, records: dict[int, GradeRecord]) -> GradebookRow:
        if record := records.get(student.pk):
            return GradebookRow(student, record.team_name, record.grade)
        team = self.inputs.teams.get(student.pk)
        return GradebookRow(student, team.name if team else None, None)

    def _compare_grades(
        self, before: dict[int, GradeRecord], after: dict[int, GradeRecord], first_grade_cause: str
    ) -> list[GradeDifference]:
        return [
            GradeDifference(
                self._build_row(student, before), self._build_row(student, after), first_grade_cause
            )
            for student in self.inputs.roster
            if before.get(student.pk) != after.get(student.pk)
        ]


def get_gradebook(viewer: CompetitionViewer) -> Gradebook:
    """Return the gradebook of the viewer's competition. Only staff may read it."""
    viewer.require_staff()
    return Gradebook(viewer.competition)


def calculate_points(competition: Competition, solution: Solution) -> dict[int, Decimal | None]:
    """Return each graded student's points by enrolment id, as if `solution` were active. None is excused."""
    records = Gradebook(competition, solution).calculated_grades
    return {enrolment_id: record.grade.points for enrolment_id, record in records.items()}


def has_student_work(competition: Competition) -> bool:
    """Return whether `competition` has a report, a mark, an override or released grades."""
    reports = Report.objects.filter(team__competition=competition)
    querysets = (reports, competition.marks, competition.overrides, competition.grade_releases)
    return any(queryset.exists() for queryset in querysets)
