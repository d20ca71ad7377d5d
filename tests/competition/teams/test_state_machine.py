"""Random team changes, submissions, selections, reports and marks, compared with `reference_model`."""

from contextlib import ExitStack, contextmanager, nullcontext
from decimal import Decimal

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from competition.models import Evaluation, Membership, Submission, Team
from competition.submissions.final_selection import set_final_selection
from competition.teams.change_requests import TeamChangeRequest, UnconfirmedTeamChangeError
from competition.teams.quotas import get_quota
from competition.teams.selectors import list_team_changes
from competition.teams.services import join_team, leave_team, merge_teams
from competition.teams.staff_services import move_student, undo_team_change
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.marking.sheets import get_marking_sheet
from grading.saved_schemes.selectors import get_scheme_item
from tests.competition.teams.reference_model import (
    FINAL_SUBMISSION_COUNT,
    MAX_TEAM_SIZE,
    ModelMark,
    ModelWork,
    TeamModel,
)
from tests.grading.helpers import REPORT, set_scheme
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, make_file

STUDENT_COUNT = 4
student_indexes = st.integers(0, STUDENT_COUNT - 1)
scores = st.integers(1, 9)


def expect_error(**condition_by_code):
    """Return a context that expects the first code whose condition holds, or else no error."""
    code = next((code for code, condition in condition_by_code.items() if condition), None)
    return assert_raises_code(code) if code else nullcontext()


@contextmanager
def roll_back_transaction():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class TeamStateMachine(RuleBasedStateMachine):
    def __init__(self, classroom, students):
        super().__init__()
        self.classroom, self.students, self.model = classroom, students, TeamModel()
        self.item = get_scheme_item(classroom.competition, "report")
        self.cleanup = ExitStack()
        self.cleanup.enter_context(roll_back_transaction())

    def teardown(self):
        self.cleanup.close()

    def get_team_id(self, user):
        team = self.classroom.get_viewer(user).team
        return team.pk if team else None

    def record_work(self, user, team_id, **fields):
        if self.model.get_team(user.pk) is None:
            self.model.home_teams[user.pk] = team_id
        return ModelWork(self.model.get_team(user.pk), user.pk, next(self.model.clock), **fields)

    @initialize(first_scores=st.lists(scores, min_size=3, max_size=3))
    def start_with_solo_work(self, first_scores):
        for index, score in enumerate(first_scores):
            self.submit_predictions(index, score, is_selected=True)
            if index:
                self.submit_report(index)
                self.give_mark(index, score)

    @rule(index=student_indexes, score=scores, is_selected=st.booleans())
    def submit_predictions(self, index, score, is_selected):
        user = self.students[index]
        submission = self.classroom.submit(user, public=score)
        self.model.submissions[submission.pk] = self.record_work(user, submission.team_id, score=score)
        if is_selected:
            self.toggle_selection(index, -1)

    @rule(index=student_indexes, position=st.integers(0, 5))
    def toggle_selection(self, index, position):
        user, model = self.students[index], self.model
        if submission_ids := sorted(model.list_submissions(model.get_team(user.pk))):
            pk = submission_ids[position % len(submission_ids)]
            is_full = len(model.selected_ids.intersection(submission_ids)) >= FINAL_SUBMISSION_COUNT
            with expect_error(too_many_picks=is_full and pk not in model.selected_ids):
                set_final_selection(self.classroom.get_viewer(user), pk, pk not in model.selected_ids)
                model.selected_ids ^= {pk}

    @rule(index=student_indexes)
    def submit_report(self, index):
        user = self.students[index]
        report = submit_report(
            self.classroom.get_viewer(user), "report", make_file("Text"), received_at=timezone.now()
        )
        self.model.reports[report.pk] = self.record_work(user, report.team_id, holder=report.team_id)

    @rule(index=student_indexes, points=scores)
    def give_mark(self, index, points):
        if team := self.model.get_team(self.students[index].pk):
            set_mark(self.classroom.get_viewer(), "report", team, Decimal(points))
            mark = ModelMark(points, next(self.model.clock))
            if report_ids := self.model.list_reports(team):
                self.model.report_marks[report_ids[-1]] = mark
            else:
                self.model.team_marks[team] = mark

    @rule(index=student_indexes, host_index=student_indexes)
    def join_or_merge_team(self, index, host_index):
        user, model = self.students[index], self.model
        source, target = model.get_team(user.pk), model.get_team(self.students[host_index].pk)
        if target in (None, source):
            return
        movers = model.list_members(source) or {user.pk}
        action = merge_teams if len(movers) > 1 else join_team
        with expect_error(team_full=len(movers | model.list_members(target)) > MAX_TEAM_SIZE):
            action(self.classroom.get_viewer(user), Team.objects.get(pk=target).join_code)
            model.apply_transfer(user.pk, target, source)

    @rule(index=student_indexes)
    def leave_team(self, index):
        user, model = self.students[index], self.model
        team = model.get_team(user.pk)
        is_last = model.list_members(team) == {user.pk} and model.has_work(team)
        with expect_error(no_team=team is None, last_member=is_last):
            leave_team(self.classroom.get_viewer(user))
            model.leave_team(user.pk, self.get_team_id(user))

    @rule(index=student_indexes, host_index=student_indexes)
    def move_student(self, index, host_index):
        """Move a student to the host's team, or to their own if the host is in the same team or in none."""
        user, model = self.students[index], self.model
        source, target = model.get_team(user.pk), model.get_team(self.students[host_index].pk)
        target, own_team = None if target == source else target, model.find_own_team(user.pk)
        if target is None and own_team is None and model.is_correction(user.pk):
            return
        with expect_error(
            same_team=source and target is None and own_team == source,
            team_full=len(model.list_members(target)) >= MAX_TEAM_SIZE,
        ):
            with pytest.raises(UnconfirmedTeamChangeError):
                move_student(
                    self.classroom.get_viewer(),
                    user.pk,
                    target,
                    "Test",
                    request=TeamChangeRequest(dry_run=True),
                )
            moved_to = move_student(self.classroom.get_viewer(), user.pk, target, "Test")
            model.apply_transfer(user.pk, target or own_team or moved_to.pk, own_team, is_staff_move=True)

    @rule()
    def undo_last_change(self):
        if not self.model.changes:
            return
        change, viewer = self.model.changes[-1], self.classroom.get_viewer()
        user = next(student for student in self.students if student.pk == change.user)
        has_new_team = self.model.get_team(user.pk) and self.model.last_changes[user.pk] is not change
        with expect_error(later_change=has_new_team):
            undo_team_change(viewer, list_team_changes(viewer)[0].pk, "Test")
            self.model.undo_last_change(self.get_team_id(user))

    @invariant()
    def check_members_and_charges(self):
        competition, model = self.classroom.competition, self.model
        team_by_user = {row.user_id: row.team for row in Membership.objects.current().select_related("team")}
        for user in self.students:
            team = team_by_user.get(user.pk)
            assert (team and team.pk) == model.get_team(user.pk)
            assert not (team and team.dissolved)
            assert get_quota(competition, team, user, timezone.now()).used_total == model.count_charged(
                user.pk
            )

    @invariant()
    def check_submissions_and_selection(self):
        model = self.model
        expected = {
            pk: (model.get_root(work.team), work.author, pk in model.selected_ids, False)
            for pk, work in model.submissions.items()
        }
        rows = Submission.objects.values_list("pk", "team", "uploader", "picked", "team__dissolved")
        assert {pk: tuple(values) for pk, *values in rows} == expected
        assert dict(Evaluation.objects.values_list("submission", "team")) == {
            pk: expected[pk][0] for pk in expected
        }

    @invariant()
    def check_reports_and_marks(self):
        for row in get_marking_sheet(self.classroom.get_viewer(), self.item):
            report_ids = [version.report.pk for version in row.work.versions if version.report]
            assert (report_ids, row.points) == (
                self.model.list_reports(row.id),
                self.model.get_mark(row.id),
            )


@pytest.mark.django_db
def test_team_changes_match_reference_model():
    classroom = Classroom(daily_limit=100, max_team_size=MAX_TEAM_SIZE, final_picks=FINAL_SUBMISSION_COUNT)
    set_scheme(classroom, REPORT)
    students = [classroom.add_student() for _ in range(STUDENT_COUNT)]
    run_state_machine_as_test(
        seed(12)(lambda: TeamStateMachine(classroom, students)),
        settings=settings(
            max_examples=4,
            stateful_step_count=25,
            deadline=None,
            database=None,
            # Shrinking replays hundreds of runs, which takes minutes. A failure prints its steps without it.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
