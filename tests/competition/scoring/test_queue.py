"""Teams take turns in the scoring queue."""

import pytest
from django.utils import timezone

from competition.models import Evaluation, Lane
from competition.scoring.evaluations import finish_evaluation, requeue_expired_evaluations, score_evaluation
from competition.scoring.queue import claim_evaluation
from competition.teams.services import create_team, join_team
from tests.support.classroom import Classroom
from tests.support.concurrency import run_concurrently

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def queue_submissions(classroom, user, count=1):
    return [classroom.submit(user, score=False).pk for _ in range(count)]


def claim_submission_id():
    evaluation = claim_evaluation(Lane.UPLOADS)
    return evaluation and evaluation.submission_id


def score_next_submission():
    evaluation = claim_evaluation(Lane.UPLOADS)
    finish_evaluation(evaluation, **score_evaluation(evaluation))
    return evaluation.submission_id


def test_claim_evaluation_alternates_between_teams_and_trials(classroom):
    first = queue_submissions(classroom, classroom.add_student(), 3)
    trials = queue_submissions(classroom, classroom.instructor, 3)
    last = queue_submissions(classroom, classroom.add_student(), 2)
    scored_ids = [score_next_submission() for _ in range(8)]
    assert scored_ids == [first[0], trials[0], last[0], first[1], trials[1], last[1], first[2], trials[2]]


def test_claim_evaluation_takes_newcomer_after_one_file_of_each_backlog(classroom):
    backlogs = [queue_submissions(classroom, classroom.add_student(), 4) for _ in range(2)]
    score_next_submission(), score_next_submission()
    newcomer = queue_submissions(classroom, classroom.add_student())
    assert [score_next_submission() for _ in range(3)] == [backlogs[0][1], backlogs[1][1], *newcomer]


def test_claim_evaluation_gives_one_worker_to_team_and_to_staff_member(classroom):
    owner, teammate = classroom.add_student(), classroom.add_student()
    team = create_team(classroom.get_viewer(owner), "Pair")
    join_team(classroom.get_viewer(teammate), team.join_code)
    team_ids = queue_submissions(classroom, owner) + queue_submissions(classroom, teammate)
    trial_ids = queue_submissions(classroom, classroom.instructor, 2)
    assert [claim_submission_id() for _ in range(3)] == [team_ids[0], trial_ids[0], None]


def test_claim_evaluation_ignores_rescoring_of_same_team(classroom):
    student = classroom.add_student()
    queue_submissions(classroom, student)
    Evaluation.objects.update(lane=Lane.BACKGROUND)
    assert claim_evaluation(Lane.BACKGROUND)
    assert queue_submissions(classroom, student) == [claim_submission_id()]


def test_file_that_kills_its_worker_is_retried_after_other_teams(classroom):
    fatal_ids = queue_submissions(classroom, classroom.add_student(), 2)
    other_ids = queue_submissions(classroom, classroom.add_student())
    assert claim_submission_id() == fatal_ids[0]
    Evaluation.objects.filter(submission=fatal_ids[0]).update(lease_until=timezone.now())
    requeue_expired_evaluations()
    assert [score_next_submission() for _ in range(3)] == other_ids + fatal_ids
    assert list(Evaluation.objects.order_by("pk").values_list("attempt", flat=True)) == [2, 1, 1]


@pytest.mark.django_db(transaction=True)
def test_claim_evaluation_gives_each_team_to_one_of_concurrent_workers():
    classroom = Classroom()
    first_ids = [queue_submissions(classroom, classroom.add_student(), 2)[0] for _ in range(3)]
    assert sorted(filter(None, run_concurrently([claim_submission_id] * 8))) == first_ids
