"""The leaderboard's rows, as students and staff see them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.baselines.selectors import list_baseline_progress
from competition.corrections.services import correct_answer_key
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Lane
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.evaluations import run_next_evaluation
from competition.submissions.final_selection import set_final_selection
from competition.submissions.selectors import list_submission_results
from competition.submissions.services import create_submission
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]

SWAPPED_LABELS_CSV = ANSWER_KEY_CSV.replace("cat", "CAT").replace("dog", "cat").replace("CAT", "dog")


def list_rows(classroom, user, split="public"):
    return [
        (row.rank, row.team, row.score) for row in get_leaderboard(classroom.get_viewer(user), split).rows
    ]


def test_leaderboard_shows_best_submission_when_jobs_finish_out_of_order(classroom):
    _, (student, _) = classroom.add_team("A")
    earlier, _ = (classroom.submit(student, public, score=False) for public in (9, 4))
    earlier.evaluations.update(turn=2**62)
    run_next_evaluation(Lane.UPLOADS)
    assert list_rows(classroom, student) == [(1, "A", 0.4)]
    run_next_evaluation(Lane.UPLOADS)
    assert list_rows(classroom, student) == [(1, "A", 0.9)]


def test_leaderboard_lists_equal_score_below_baseline(classroom):
    classroom.add_baseline("Baseline", public=6, private=20)
    (_, (tied, _)), (_, (above, _)) = classroom.add_team("Tied"), classroom.add_team("Above")
    classroom.submit(tied, 6)
    classroom.submit(above, 7)
    leaderboard_rows = get_leaderboard(classroom.get_viewer(tied)).rows
    assert [(row.rank, row.team, row.beaten) for row in leaderboard_rows] == [
        (1, "Above", 1),
        (None, "Baseline", 0),
        (2, "Tied", 0),
    ]
    assert [baseline.beaten for baseline in list_baseline_progress(classroom.get_viewer(tied))] == [False]


def test_private_leaderboard_uses_final_submissions_and_shows_rank_changes(classroom):
    (_, (overfit, _)), (_, (steady, _)) = classroom.add_team("Overfit"), classroom.add_team("Steady")
    classroom.submit(overfit, 10, 10)
    classroom.submit(overfit, 9, 11)
    classroom.submit(overfit, 1, 37)
    for public, private in [(8, 5), (7, 6)]:
        classroom.submit(steady, public, private)
    set_final_selection(classroom.get_viewer(steady), classroom.submit(steady, 2, 30).pk, True)
    with assert_raises_code("not_released"):
        list_rows(classroom, steady, "private")
    classroom.release_results()
    classroom.submit(overfit, 10, 37)
    leaderboard_rows = get_leaderboard(classroom.get_viewer(steady), "private").rows
    assert [(row.team, row.score, row.move) for row in leaderboard_rows] == [
        ("Steady", 0.81081, 1),
        ("Overfit", 0.2973, -1),
    ]
    assert list_rows(classroom, classroom.instructor, "private")[0][2] == 30 / 37


def test_leaderboard_is_frozen_or_hidden_for_students_until_release(classroom):
    _, (student, _) = classroom.add_team("A")
    classroom.submit(student, 5, at=timezone.now() - timedelta(minutes=2))
    classroom.update_competition(board_frozen_at=timezone.now() - timedelta(minutes=1))
    latest = classroom.submit(student, 9)
    assert (list_rows(classroom, student), list_rows(classroom, classroom.instructor)) == (
        [(1, "A", 0.5)],
        [(1, "A", 0.9)],
    )
    assert list_submission_results(classroom.get_viewer(student), [latest])[0].public_score == 0.9
    assert "0.90000" not in create_web_client(classroom.instructor).get("/c/pets/leaderboard/projector/").text
    classroom.update_competition(board_hidden=True)
    with assert_raises_code("board_hidden"):
        list_rows(classroom, student)
    classroom.release_results()
    assert list_rows(classroom, student) == [(1, "A", 0.9)]


def test_leaderboard_omits_scored_trial_submission(classroom):
    trial = classroom.submit(classroom.instructor, 10, 37)
    assert list_submission_results(classroom.get_viewer(), [trial])[0].private_score == 1
    assert list_rows(classroom, classroom.instructor) == []


def test_leaderboard_uses_corrected_answer_key_for_concurrent_submission(classroom):
    (_, (early, _)), (_, (concurrent, _)) = classroom.add_team("Early"), classroom.add_team("Concurrent")
    classroom.submit(early, 8)
    stale_viewer = classroom.get_viewer(concurrent)
    correct_answer_key(
        classroom.get_viewer(), make_file(SWAPPED_LABELS_CSV), ScoringOptions("accuracy"), "Swapped labels"
    )
    assert list_rows(classroom, early) == [(1, "Early", 0.8)]
    run_workers()
    create_submission(stale_viewer, make_predictions(public=3), received_at=timezone.now())
    run_workers()
    assert list_rows(classroom, early) == [(1, "Concurrent", 0.7), (2, "Early", 0.2)]


def test_student_view_hides_private_scores_and_rejects_writes(classroom):
    classroom.submit(classroom.add_student(), 5, 29)
    client = create_web_client(classroom.instructor)
    client.post("/c/pets/manage/student-view/")
    assert client.get("/c/pets/leaderboard/?split=private").status_code == 403
    assert client.post("/c/pets/team/name/", {"name": "Staff"}).status_code == 409
    client.post("/c/pets/manage/student-view/")
    assert "0.78378" in client.get("/c/pets/leaderboard/?split=private").text
