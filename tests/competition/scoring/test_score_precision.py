"""The default number of decimals of a competition's scores."""

import pytest

from competition.corrections.services import correct_answer_key
from competition.scoring.answer_keys import ScoringOptions
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_file

SMALL_TARGETS = "id,y,Usage\n1,0.001,Public\n2,0.002,Private\n3,0.003,Public\n4,0.001,Private\n"


def test_default_precision_shows_small_score(db):
    classroom = Classroom(solution=SMALL_TARGETS, metric="mse")
    classroom.submit(
        student := classroom.add_student(), content=make_file("id,y\n1,0.003\n2,0.002\n3,0.003\n4,0.001\n")
    )
    (row,) = create_api_client(student).get("/api/v1/competitions/pets/leaderboard/").json()["results"]
    assert row["score"] == 2e-06
    assert "0.00000200000" in create_web_client(student).get("/c/pets/submissions/").text


@pytest.mark.parametrize(("settings", "expected"), [({}, [5, 8, 11, 5]), ({"score_digits": 3}, [3] * 4)])
def test_precision_follows_metric_unless_chosen(db, settings, expected):
    classroom = Classroom(solution=SMALL_TARGETS, metric="r2", **settings)
    digits = [classroom.competition.score_digits]
    for scoring in (ScoringOptions("rmse"), ScoringOptions("rmse", ["mse"]), ScoringOptions("r2")):
        correct_answer_key(classroom.get_viewer(), None, scoring, "Another metric")
        digits.append(classroom.competition.score_digits)
    assert digits == expected
