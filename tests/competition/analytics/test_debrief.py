"""The debrief, through the pages and the API."""

import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from tests.competition.analytics.helpers import add_team_with_submission, get_json, get_page_html
from tests.support.classroom import Classroom, create_web_client, make_file

pytestmark = pytest.mark.django_db


def test_class_debrief_has_rank_changes_score_history_and_hardest_rows(classroom):
    earlier = timezone.now() - timedelta(hours=2)
    overfitter = add_team_with_submission(classroom, "Overfit", 6, 10, at=earlier)
    classroom.submit(overfitter, 4, 10)
    classroom.submit(overfitter, 10, 15)
    add_team_with_submission(classroom, "Steady", 7, 36)
    debrief = get_json(classroom.instructor, "debrief/")
    assert [(team["team"], team["move"]) for team in debrief["teams"]] == [("Steady", 1), ("Overfit", -1)]
    assert [[step["score"] for step in team["steps"]] for team in debrief["race"]] == [[0.7], [0.6, 1.0]]
    assert [debrief["median"][end]["score"] for end in (0, -1)] == [0.6, 0.85]
    hardest = get_json(classroom.instructor, "debrief/hardest-rows/")["results"][0]
    assert hardest == {"id": "46", "target": "Label", "truth": "dog", "wrong": 2, "answer": "cat"}


def test_team_debrief_requires_release_and_rounds_scores(classroom):
    classroom.update_competition(score_digits=2)
    classroom.add_baseline("Simple", 6, 23)
    student, idle_student = add_team_with_submission(classroom, "Ours", 8, 29), classroom.add_student()
    other = classroom.submit(classroom.add_student(), 7, 31)
    classroom.close_competition()
    assert get_json(student, "debrief/mine/", 403)["code"] == "not_released"
    classroom.release_results()
    team_debrief = get_json(student, "debrief/mine/")
    assert (team_debrief["result"]["private_score"], team_debrief["result"]["private_rank"]) == (0.78, 2)
    assert np.trace(team_debrief["diagnosis"]["confusion"]["counts"]) == 29
    team_debrief["place"].pop("wins")
    assert not re.search(r"[ \[]-?\d\.\d{3}", str(team_debrief))
    assert not re.search(
        "0.783|0.837|0.621", get_page_html(student, "debrief/") + get_page_html(student, "debrief/entry/")
    )
    assert "You have no final submission" in get_page_html(idle_student, "debrief/")
    assert get_json(idle_student, "debrief/mine/")["diagnosis"] is None
    for route in (f"submissions/{other.pk}/diagnosis/", "debrief/hardest-rows/", "similarity/"):
        get_json(student, route, 403)


def test_team_debrief_is_forbidden_in_student_view_before_release(classroom):
    add_team_with_submission(classroom, "A")
    client = create_web_client(classroom.instructor)
    client.post("/c/pets/manage/student-view/")
    assert client.get("/c/pets/debrief/").status_code == 403


def test_diagnosis_finds_only_scored_submissions_of_own_competition(classroom):
    other_classroom = Classroom("other", "other-pets")
    for submission in (
        other_classroom.submit(other_classroom.add_student()),
        classroom.submit(classroom.add_student(), content=make_file("x")),
    ):
        get_json(classroom.instructor, f"submissions/{submission.pk}/diagnosis/", 404)
    for submission_id in ("", "x", "9" * 30):
        assert (
            create_web_client(classroom.instructor)
            .get(f"/c/pets/manage/debrief/entry/?submission={submission_id}")
            .status_code
            == 404
        )
