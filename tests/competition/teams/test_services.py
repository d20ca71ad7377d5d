"""Creating, joining, merging and leaving teams as a student."""

from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from competition.accounts.services import add_verified_account
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Enrolment, Membership
from competition.teams.services import create_team, join_team, leave_team, merge_teams
from tests.support.assertions import assert_raises_code

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def test_membership_constraint_allows_one_team_per_student(classroom):
    (_, (student, _)), (other, _) = classroom.add_team("One"), classroom.add_team("Two")
    with pytest.raises(IntegrityError):
        Membership.objects.create(competition=classroom.competition, team=other, user=student)


def test_create_team_names_team_of_one_from_first_submission(classroom):
    student = classroom.add_student()
    assert classroom.submit(student).team.name == "Student 1"
    assert create_team(classroom.get_viewer(student), "Named").submissions.count() == 1
    with assert_raises_code("already_in_team"):
        create_team(classroom.get_viewer(student), "Another")


def test_default_team_name_is_numbered_if_taken(classroom):
    classroom.add_team("Student 2", size=1)
    assert classroom.submit(classroom.add_student()).team.name == "Student 2 2"


@pytest.mark.parametrize("name", ["ÄPFEL", " äpfel ", "äp\u200bfel", "a\u0308pfel"])
def test_create_team_rejects_variant_of_existing_name(classroom, name):
    classroom.add_team("Äpfel")
    with assert_raises_code("name_taken"):
        create_team(classroom.get_viewer(classroom.add_student()), name)


def test_join_team_moves_submissions_of_team_of_one(classroom):
    team, _ = classroom.add_team("Hosts")
    student = classroom.add_student()
    classroom.submit(student, 9)
    join_team(classroom.get_viewer(student), f"{team.join_code[:5].lower()} - {team.join_code[5:]}")
    assert [(row.team, row.score) for row in get_leaderboard(classroom.get_viewer(student)).rows] == [
        ("Hosts", 0.9)
    ]


def test_merge_teams_checks_team_size_and_submission_count(classroom):
    classroom.update_competition(daily_limit=1)
    (_, pair), (trio, _), (other, others) = (
        classroom.add_team("Pair"),
        classroom.add_team("Trio", size=3),
        classroom.add_team("Other"),
    )
    with assert_raises_code("team_full"):
        merge_teams(classroom.get_viewer(pair[0]), trio.join_code)
    classroom.submit(pair[0])
    classroom.submit(others[0])
    with assert_raises_code("too_many_uploads"):
        merge_teams(classroom.get_viewer(pair[0]), other.join_code)
    classroom.update_competition(daily_limit=2)
    assert set(merge_teams(classroom.get_viewer(pair[0]), other.join_code).members) == {*pair, *others}


def test_leave_team_keeps_submissions_and_rejects_last_member(classroom):
    team, (leaver, stayer) = classroom.add_team("Split")
    classroom.submit(leaver)
    leave_team(classroom.get_viewer(leaver))
    assert team.submissions.count() == 1
    with assert_raises_code("not_found"):
        join_team(classroom.get_viewer(leaver), team.join_code)
    with assert_raises_code("last_member"):
        leave_team(classroom.get_viewer(stayer))


def test_leave_team_frees_name_of_empty_team(classroom):
    first, (student,) = classroom.add_team("Reused", size=1)
    leave_team(classroom.get_viewer(student))
    assert create_team(classroom.get_viewer(student), "Reused") != first


def test_team_deadline_blocks_changes_but_not_first_submission(classroom):
    team, (member, _) = classroom.add_team("Fixed")
    classroom.update_competition(team_deadline=timezone.now() - timedelta(seconds=1))
    latecomer = classroom.add_student()
    with assert_raises_code("teams_fixed"):
        join_team(classroom.get_viewer(latecomer), team.join_code)
    with assert_raises_code("teams_fixed"):
        leave_team(classroom.get_viewer(member))
    assert list(classroom.submit(latecomer).team.members) == [latecomer]


def test_join_team_limits_wrong_codes_per_user(classroom):
    team, _ = classroom.add_team("Target")
    guesser = classroom.add_student()
    for _ in range(10):
        with assert_raises_code("not_found"):
            join_team(classroom.get_viewer(guesser), "AAAAAAAAAA")
    with assert_raises_code("too_many_guesses"):
        join_team(classroom.get_viewer(guesser), team.join_code)
    assert join_team(classroom.get_viewer(classroom.add_student()), team.join_code) == team


def test_teams_from_groups_assigns_group_team_and_blocks_leaving(classroom):
    classroom.update_competition(teams_from_groups=True)
    first, second = classroom.add_student(), classroom.add_student()
    Enrolment.objects.filter(user__in=[first, second]).update(group="Lab 4")
    assert {classroom.submit(student).team.name for student in (first, second)} == {"Lab 4"}
    with assert_raises_code("teams_fixed"):
        leave_team(classroom.get_viewer(first))


def test_outsider_can_submit_only_to_open_competition(classroom):
    outsider = add_verified_account("outsider@example.org")
    with assert_raises_code("not_found"):
        classroom.submit(outsider)
    classroom.update_competition(open_to_outsiders=True)
    assert classroom.submit(outsider).team
    assert not outsider.enrolments.exists()


def test_leave_team_is_limited_and_student_can_still_submit(classroom, monkeypatch):
    monkeypatch.setattr("competition.teams.services.MAX_DEPARTURES", 2)
    student = classroom.add_student()
    for _ in range(2):
        create_team(classroom.get_viewer(student), "Ours")
        leave_team(classroom.get_viewer(student))
    team = create_team(classroom.get_viewer(student), "Ours")
    with assert_raises_code("too_many_team_changes"):
        leave_team(classroom.get_viewer(student))
    assert classroom.submit(student).team == team
