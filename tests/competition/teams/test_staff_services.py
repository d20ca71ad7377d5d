"""Disqualifying teams, granting extra submissions and moving students as an instructor."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from competition.common.exceptions import ForbiddenError, RateLimitError, ServiceError
from competition.leaderboard.selectors import get_leaderboard
from competition.teams.quotas import get_own_quota
from competition.teams.selectors import list_former_memberships
from competition.teams.services import join_team
from competition.teams.staff_services import grant_extra_submissions, move_student, update_team
from tests.support.classroom import Classroom, create_api_client, create_web_client

API_URL = "/api/v1/competitions/pets"


def list_team_scores(classroom):
    return [(row.team, row.score) for row in get_leaderboard(classroom.get_viewer()).rows]


def test_update_team_disqualifies_and_reinstates_with_scores(classroom):
    team, (member, _) = classroom.add_team("Owls")
    classroom.submit(member, public=8)
    api = create_api_client(classroom.instructor)
    response = api.patch(f"{API_URL}/teams/{team.pk}/", {"disqualified": True, "reason": "Shared labels"})
    assert response.data["disqualified"]
    assert list_team_scores(classroom) == []
    with pytest.raises(ForbiddenError, match="disqualified"):
        classroom.submit(member)
    assert api.patch(f"{API_URL}/teams/{team.pk}/", {"name": "Larks", "reason": "Rude"}).data["disqualified"]
    api.patch(f"{API_URL}/teams/{team.pk}/", {"disqualified": False, "reason": "Appeal upheld"})
    assert list_team_scores(classroom) == [("Larks", 0.8)]
    reasons = classroom.competition.audit_entries.filter(action="team").values_list("reason", flat=True)
    assert list(reasons) == ["Appeal upheld", "Rude", "Shared labels"]


def test_grant_extra_submissions_exceeds_both_limits_and_is_logged(classroom):
    classroom.update_competition(daily_limit=1, total_limit=1)
    team, (member, _) = classroom.add_team("Owls")
    classroom.submit(member)
    for count in (20, -18):
        grant_extra_submissions(classroom.get_viewer(), team.pk, count, "The server was down")
    classroom.submit(member)
    classroom.submit(member)
    with pytest.raises(RateLimitError):
        classroom.submit(member)
    assert classroom.competition.audit_entries.first().summary == "Extra submissions for “Owls”: -18"
    with pytest.raises(ServiceError, match="revoke"):
        grant_extra_submissions(classroom.get_viewer(), team.pk, -3, "Too many")


def test_move_student_leaves_submissions_and_keeps_charges(classroom):
    classroom.update_competition(daily_limit=2)
    (owls, (mover, _)), (larks, _) = classroom.add_team("Owls"), classroom.add_team("Larks")
    classroom.submit(mover, public=8)
    classroom.update_competition(team_deadline=timezone.now() - timedelta(days=1))
    response = create_api_client(classroom.instructor).post(
        f"{API_URL}/participants/{mover.pk}/move/", {"team_id": larks.pk, "reason": "Wrong code"}
    )
    assert (response.data["name"], len(response.data["members"])) == ("Larks", 3)
    assert list_team_scores(classroom) == [("Owls", 0.8)]
    assert get_own_quota(classroom.get_viewer(mover), timezone.now()).remaining == 1
    assert [membership.user for membership in list_former_memberships(classroom.get_viewer(), owls.pk)] == [
        mover
    ]


@pytest.mark.parametrize(("bring_uploads", "expected_team"), [(True, "Larks"), (False, "Solo")])
def test_move_student_moves_individual_submissions_only_if_requested(classroom, bring_uploads, expected_team):
    (_, (mover,)), (larks, _) = classroom.add_team("Solo", size=1), classroom.add_team("Larks")
    classroom.submit(mover, public=8)
    move_student(classroom.get_viewer(), mover.pk, larks.pk, "Found a team", bring_uploads=bring_uploads)
    assert list_team_scores(classroom) == [(expected_team, 0.8)]


def test_move_student_leaves_submissions_of_disqualified_team(classroom):
    (solo, (mover,)), (larks, _) = classroom.add_team("Solo", size=1), classroom.add_team("Larks")
    classroom.submit(mover)
    update_team(classroom.get_viewer(), solo.pk, "Copied", disqualified=True)
    move_student(classroom.get_viewer(), mover.pk, larks.pk, "A second chance")
    assert list_team_scores(classroom) == []


def test_move_page_assigns_student_and_removes_wrong_member(classroom):
    team, (_, mistaken) = classroom.add_team("Owls")
    newcomer, client = classroom.add_student(), create_web_client(classroom.instructor)
    students_without_team = client.get("/c/pets/manage/teams/").context["students_without_team"]
    assert [student.user_id for student in students_without_team] == [newcomer.pk]
    client.post("/c/pets/manage/teams/move/", {"user_id": newcomer.pk, "team_id": team.pk, "reason": "Late"})
    client.post("/c/pets/manage/teams/move/", {"user_id": mistaken.pk, "team_id": "", "reason": "Mistake"})
    assert (classroom.get_viewer(newcomer).team, classroom.get_viewer(mistaken).team.name) == (
        team,
        str(mistaken),
    )


def test_move_student_rejects_staff_and_other_competitions(classroom):
    other = Classroom("other", "other-pets")
    (own_team, (member, _)), (foreign_team, (foreign_student, _)) = (
        classroom.add_team("Owls"),
        other.add_team("Larks"),
    )
    for user, team in [
        (foreign_student, own_team),
        (classroom.add_assistant(), own_team),
        (member, foreign_team),
    ]:
        with pytest.raises(ServiceError, match="no such"):
            move_student(classroom.get_viewer(), user.pk, team.pk, "Why not")


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_concurrent_moves_and_joins_do_not_exceed_team_size():
    classroom = Classroom(max_team_size=3)
    team, _ = classroom.add_team("Owls")
    moves = [
        partial(move_student, classroom.get_viewer(), classroom.add_student().pk, team.pk, "Late enrolment")
        for _ in range(5)
    ]
    joins = [
        partial(join_team, classroom.get_viewer(classroom.add_student()), team.join_code) for _ in range(5)
    ]
    barrier = Barrier(10)

    def run_action(action):
        barrier.wait()
        try:
            return action().name
        except ServiceError as error:
            return error.code
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        outcomes = sorted(pool.map(run_action, moves + joins))
    assert (outcomes, team.members.count()) == (["Owls"] + ["team_full"] * 9, 3)
