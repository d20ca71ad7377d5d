"""`INSERT ... SELECT`."""

import pytest
from django.forms import model_to_dict

from competition.corrections.services import propose_correction
from competition.models import Evaluation, Lane
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.evaluations import queue_missing_evaluations


@pytest.mark.both_databases
def test_insert_from_query_stores_same_values_as_model(classroom):
    submissions = [classroom.submit(classroom.add_student()), classroom.submit(classroom.instructor)]
    solution = propose_correction(classroom.get_viewer(), None, ScoringOptions("f1_macro"))
    for _ in range(2):
        queue_missing_evaluations(classroom.competition.submissions.all(), solution.pk)
    expected = [
        Evaluation.build_for_submission(submission, solution=solution, lane=Lane.BACKGROUND)
        for submission in submissions
    ]
    inserted = solution.evaluations.order_by("submission")
    assert [model_to_dict(row, exclude=["id"]) for row in inserted] == [
        model_to_dict(row, exclude=["id"]) for row in expected
    ]
