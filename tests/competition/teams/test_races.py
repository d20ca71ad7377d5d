"""Team sizes and submission limits hold exactly under concurrent requests."""

from functools import partial

import pytest

from competition.models import Membership, Submission, Team
from competition.teams.services import create_team, join_team, leave_team, merge_teams
from tests.support.classroom import Classroom
from tests.support.concurrency import run_concurrently

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db(transaction=True)]


def test_concurrent_submissions_do_not_exceed_daily_limit():
    classroom = Classroom(daily_limit=2)
    _, members = classroom.add_team("Four", size=4)
    classroom.submit(members[0])
    outcomes = run_concurrently([partial(classroom.submit, member, score=False) for member in members * 5])
    assert outcomes.count("daily_limit") == 19
    assert Submission.objects.count() == 2


def test_concurrent_repeated_requests_create_one_submission_and_team():
    classroom = Classroom()
    outcomes = run_concurrently(
        [partial(classroom.submit, classroom.add_student(), score=False, idempotency_key="click")] * 6
    )
    assert set(outcomes) == {Submission.objects.get()}
    assert Team.objects.count() == 1


def test_concurrent_joins_do_not_exceed_team_size():
    classroom = Classroom()
    team, _ = classroom.add_team("Popular", size=2)
    outcomes = run_concurrently(
        [partial(join_team, classroom.get_viewer(classroom.add_student()), team.join_code) for _ in range(10)]
    )
    assert outcomes.count("team_full") == 8
    assert team.members.count() == 4


def test_concurrent_create_team_calls_create_one_membership():
    classroom = Classroom()
    student = classroom.add_student()
    outcomes = run_concurrently(
        [partial(create_team, classroom.get_viewer(student), f"Team {number}") for number in range(8)]
    )
    assert outcomes.count("already_in_team") == 7
    assert Membership.objects.current().filter(user=student).count() == 1


def test_submissions_during_merge_belong_to_merged_team():
    classroom = Classroom(daily_limit=50)
    (_, movers), (target, stayers) = classroom.add_team("Movers"), classroom.add_team("Stayers")
    submit_calls = [partial(classroom.submit, member, score=False) for member in (movers + stayers) * 3]
    run_concurrently(
        [
            *submit_calls[:6],
            partial(merge_teams, classroom.get_viewer(movers[0]), target.join_code),
            *submit_calls[6:],
        ]
    )
    assert target.submissions.count() == target.evaluations.count() == 12


def test_leave_team_during_submissions_does_not_deadlock():
    classroom = Classroom(daily_limit=50, max_team_size=6)
    _, (stayer, *leavers) = classroom.add_team("Breaking up", size=6)
    submit_calls = [partial(classroom.submit, member, score=False) for member in [stayer, *leavers] * 3]
    outcomes = run_concurrently(
        [*submit_calls, *(partial(leave_team, classroom.get_viewer(leaver)) for leaver in leavers)]
    )
    assert set(outcomes[: len(submit_calls)]) == set(Submission.objects.all())
    assert list(classroom.get_viewer(stayer).team.members) == [stayer]
