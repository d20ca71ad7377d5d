"""The API routes that a student's script uses: teams, submissions and the leaderboard."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from competition.models import Submission, Team
from tests.support.classroom import create_api_client, make_file, make_predictions, run_workers

COMPETITION_URL = "/api/v1/competitions/pets/"


@pytest.fixture
def student(classroom):
    return create_api_client(classroom.add_student())


def post_submission(client, content=None, **options):
    return client.post(f"{COMPETITION_URL}submissions/", {"file": content or make_predictions()}, **options)


def test_submit_with_same_idempotency_key_creates_one_submission(student):
    headers = {"Idempotency-Key": "run 7"}
    first, repeated = post_submission(student, headers=headers), post_submission(student, headers=headers)
    assert (first.status_code, repeated.status_code, repeated.json()["id"]) == (201, 201, first.json()["id"])
    assert (
        post_submission(student, make_predictions(9), headers=headers).json()["code"]
        == "idempotency_key_reused"
    )
    assert student.get(f"{COMPETITION_URL}quota/").json()["used_today"] == 1


def test_submit_over_limit_reports_same_reset_time_as_quota(classroom, student):
    classroom.update_competition(daily_limit=1)
    post_submission(student)
    rejected, quota = post_submission(student), student.get(f"{COMPETITION_URL}quota/").json()
    assert (rejected.status_code, rejected.json()["code"], quota["remaining"]) == (429, "daily_limit", 0)
    assert rejected.json()["resets_at"] == quota["resets_at"]
    time_until_reset = datetime.fromisoformat(quota["resets_at"]) - timezone.now()
    assert int(rejected["Retry-After"]) == pytest.approx(time_until_reset.total_seconds(), abs=30)


def test_check_and_invalid_submission_list_same_problems_without_charge(student):
    check_result = student.post(f"{COMPETITION_URL}check/", {"file": make_file("Id,Label\n1,cow\n")}).json()
    submission = post_submission(student, make_file("Id,Label\n1,cow\n")).json()
    run_workers()
    result = student.get(f"{COMPETITION_URL}submissions/{submission['id']}/").json()
    assert (check_result["valid"], result["status"], result["problems"]) == (
        False,
        "invalid",
        check_result["problems"],
    )
    assert {problem["code"] for problem in result["problems"]} == {"missing_ids", "unknown_label"}
    assert student.get(f"{COMPETITION_URL}quota/").json()["used_today"] == 0


def test_data_and_submissions_require_accepted_rules(classroom, student):
    classroom.update_competition(rules="Work alone.")
    assert {
        post_submission(student).json()["code"],
        student.get(f"{COMPETITION_URL}data.zip").json()["code"],
    } == {"rules_not_accepted"}
    assert student.post(f"{COMPETITION_URL}rules/accept/").json()["you"]["must_accept_rules"] is False
    assert post_submission(student).status_code == 201


def test_final_selection_decides_private_leaderboard(classroom):
    classroom.update_competition(final_picks=1)
    user = classroom.add_student()
    classroom.submit(user, public=9, private=10)
    selected_submission, student = classroom.submit(user, public=4, private=30), create_api_client(user)
    assert (
        student.patch(f"{COMPETITION_URL}submissions/{selected_submission.pk}/", {"picked": True}).json()[
            "picked"
        ]
        is True
    )
    classroom.release_results()
    assert student.get(f"{COMPETITION_URL}leaderboard/?split=private").json()["results"][0]["score"] == round(
        30 / 37, 5
    )


def test_team_routes_rename_merge_and_leave(classroom):
    (own_team, (first, _)), (other_team, _) = classroom.add_team("Ours"), classroom.add_team("Theirs")
    student = create_api_client(first)
    assert student.patch(f"{COMPETITION_URL}teams/own/", {"name": "Better"}).json()["id"] == own_team.pk
    assert [team["name"] for team in student.get(f"{COMPETITION_URL}teams/").json()["results"]] == ["Better"]
    merged = student.post(f"{COMPETITION_URL}teams/merge/", {"code": other_team.join_code}).json()
    assert (merged["name"], len(merged["members"])) == ("Theirs", 4)
    assert student.post(f"{COMPETITION_URL}teams/leave/").status_code == 204
    assert student.get(f"{COMPETITION_URL}teams/").json()["results"] == []


def test_staff_submit_only_token_creates_trial_and_sees_only_public_score(classroom):
    classroom.submit(classroom.add_student())
    submit_only_client = create_api_client(classroom.instructor, submit_only=True)
    trial = post_submission(submit_only_client).json()
    run_workers()
    (listed_submission,) = submit_only_client.get(f"{COMPETITION_URL}submissions/").json()["results"]
    assert (
        listed_submission["id"],
        listed_submission["public_score"],
        listed_submission["private_score"],
    ) == (trial["id"], 0.5, None)
    assert (Submission.objects.get(pk=trial["id"]).team, Team.objects.count()) == (None, 1)


def test_leaderboard_returns_304_until_visible_rows_change(classroom, student):
    classroom.submit(classroom.add_student(), public=6)
    headers = {"If-None-Match": student.get(f"{COMPETITION_URL}leaderboard/")["ETag"]}
    assert student.get(f"{COMPETITION_URL}leaderboard/", headers=headers).status_code == 304

    classroom.update_competition(board_frozen_at=timezone.now())
    classroom.submit(classroom.add_student(), public=9, at=timezone.now() + timedelta(seconds=1))
    assert student.get(f"{COMPETITION_URL}leaderboard/", headers=headers).status_code == 304
    classroom.update_competition(board_frozen_at=None)
    assert student.get(f"{COMPETITION_URL}leaderboard/", headers=headers).json()["results"][0]["score"] == 0.9
    classroom.update_competition(board_hidden=True)
    assert student.get(f"{COMPETITION_URL}leaderboard/", headers=headers).json()["code"] == "board_hidden"


def test_leaderboard_is_paginated_and_includes_baselines(classroom, student):
    classroom.add_baseline("Simple", public=5, private=5)
    for public in (3, 7):
        classroom.submit(classroom.add_student(), public=public)
    first = student.get(f"{COMPETITION_URL}leaderboard/?page_size=2").json()
    last = student.get(first["next"]).json()
    rows = [(row["rank"], row["score"], row["baseline"]) for row in first["results"] + last["results"]]
    assert (rows, last["next"]) == ([(1, 0.7, False), (None, 0.5, True), (2, 0.3, False)], None)


def test_cached_leaderboard_takes_two_queries(classroom, student, django_assert_num_queries):
    classroom.submit(classroom.add_student())
    student.get(f"{COMPETITION_URL}leaderboard/")
    with django_assert_num_queries(2):
        student.get(f"{COMPETITION_URL}leaderboard/")


@pytest.mark.parametrize(
    "route", [f"{COMPETITION_URL}submissions/", f"{COMPETITION_URL}teams/", "/api/v1/courses/ml/people/"]
)
def test_list_query_count_does_not_grow_with_class_size(classroom, route, django_assert_max_num_queries):
    for _ in range(8):
        classroom.submit(classroom.add_student(), score=False)
    instructor = create_api_client(classroom.instructor)
    with django_assert_max_num_queries(6):
        assert len(instructor.get(route).json()["results"]) >= 8
