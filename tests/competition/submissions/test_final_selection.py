"""Selecting a team's final submissions."""

from functools import partial

import pytest

from competition.models import Submission
from competition.submissions.final_selection import set_final_selection
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, make_file
from tests.support.concurrency import run_concurrently

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def test_set_final_selection_rejects_invalid_submission_and_passed_deadline(classroom):
    student = classroom.add_student()
    invalid, valid = classroom.submit(student, content=make_file("nonsense")), classroom.submit(student)
    with assert_raises_code("not_pickable"):
        set_final_selection(classroom.get_viewer(student), invalid.pk, True)
    classroom.close_competition()
    with assert_raises_code("closed"):
        set_final_selection(classroom.get_viewer(student), valid.pk, True)


@pytest.mark.django_db(transaction=True)
def test_concurrent_selections_do_not_exceed_limit():
    classroom = Classroom()
    _, (student, _) = classroom.add_team("Owls")
    submissions = [classroom.submit(student) for _ in range(5)]
    run_concurrently(
        [
            partial(set_final_selection, classroom.get_viewer(student), submission.pk, True)
            for submission in submissions
        ]
    )
    assert Submission.objects.filter(picked=True).count() == 2
