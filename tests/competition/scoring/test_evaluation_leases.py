"""A queued evaluation is claimed by one worker, which saves its result only while it holds the lease."""

import pytest
from django.utils import timezone

from competition.models import Evaluation, Lane
from competition.scoring.evaluations import finish_evaluation, requeue_expired_evaluations
from competition.scoring.queue import claim_evaluation
from tests.support.classroom import run_workers

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def test_finish_evaluation_saves_nothing_after_lease_expired(classroom):
    classroom.submit(classroom.add_student(), score=False)
    expired_claim = claim_evaluation(Lane.UPLOADS)
    Evaluation.objects.update(lease_until=timezone.now())
    requeue_expired_evaluations()
    run_workers()
    finish_evaluation(expired_claim, status="invalid")
    assert Evaluation.objects.values_list("status", "submission__charged").get() == ("scored", True)
