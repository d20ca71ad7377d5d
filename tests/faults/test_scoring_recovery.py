"""Recovery from scoring failures, in one process. `test_fault_injection` covers real processes."""

import sys
from datetime import timedelta

import pytest
import time_machine
from botocore.config import Config
from django.db import OperationalError
from django.utils import timezone

from competition.common.leases import get_lease_duration
from competition.common.storage import read_stored_file, save_with_rollback
from competition.models import Evaluation, EvaluationStatus, Lane, Submission
from competition.scoring import evaluations
from competition.scoring.evaluations import (
    MAX_ATTEMPTS,
    SCORING_FAILED_PROBLEM,
    renew_evaluation_leases,
    requeue_expired_evaluations,
    run_next_evaluation,
)
from competition.tasks import run_sweep
from mlcore.metrics.plugins import load_plugin_metrics
from tests.support.classroom import Classroom, create_api_client, make_file, make_predictions, run_workers
from tests.support.metric_plugin import (
    ANSWER_KEY_CSV,
    RAISES_ERROR,
    SECRET_LABEL,
    install_plugin,
    make_constant_predictions,
)
from tests.support.site import find_free_port

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def run_workers_and_sweeps(round_count):
    for _ in range(round_count):
        run_workers()
        run_sweep()


@pytest.fixture
def fragile_classroom(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(install_plugin(tmp_path))
    load_plugin_metrics.cache_clear()
    yield Classroom(solution=ANSWER_KEY_CSV, metric="fragile")
    load_plugin_metrics.cache_clear()
    del sys.modules["fragile_metric"]


def test_failing_custom_metric_uses_no_quota_and_leaks_no_label(fragile_classroom):
    api = create_api_client(student := fragile_classroom.add_student())
    submission = fragile_classroom.submit(student, content=make_file(make_constant_predictions(RAISES_ERROR)))
    run_workers_and_sweeps(MAX_ATTEMPTS)
    response = api.get(f"/api/v1/competitions/pets/submissions/{submission.pk}/")
    assert (response.json()["status"], response.json()["problems"]) == ("failed", [SCORING_FAILED_PROBLEM])
    assert SECRET_LABEL not in response.text
    assert api.get("/api/v1/competitions/pets/quota/").json()["used_total"] == 0


def test_renewed_lease_keeps_slow_evaluation_with_its_worker(classroom, monkeypatch):
    classroom.submit(classroom.add_student(), score=False)
    score = evaluations.score_evaluation

    def score_slowly(evaluation):
        for _ in range(5):
            clock.shift(get_lease_duration() - timedelta(seconds=1))
            requeue_expired_evaluations()
            renew_evaluation_leases()
        return score(evaluation)

    monkeypatch.setattr(evaluations, "score_evaluation", score_slowly)
    with time_machine.travel(timezone.now(), tick=False) as clock:
        run_next_evaluation(Lane.UPLOADS)
    assert Evaluation.objects.values_list("status", "attempt").get() == (EvaluationStatus.SCORED, 1)


def test_storage_outage_rejects_new_submissions_and_keeps_queued_ones(classroom, settings):
    student, original_storages = classroom.add_student(), settings.STORAGES
    classroom.submit(student, score=False)

    unreachable_options = {
        "endpoint_url": f"http://127.0.0.1:{find_free_port()}",
        "client_config": Config(retries={"total_max_attempts": 1}),
        **dict.fromkeys(["bucket_name", "access_key", "secret_key", "region_name"], "dummy"),
    }
    settings.STORAGES = {
        **original_storages,
        "default": {
            "BACKEND": "competition.common.s3_storage.StreamingS3Storage",
            "OPTIONS": unreachable_options,
        },
    }
    run_workers_and_sweeps(MAX_ATTEMPTS + 1)
    response = create_api_client(student).post(
        "/api/v1/competitions/pets/submissions/", {"file": make_predictions()}
    )
    assert (response.status_code, response.json()["code"]) == (503, "storage_unavailable")

    settings.STORAGES = original_storages
    run_workers()
    assert Evaluation.objects.get().status == EvaluationStatus.SCORED


def test_submission_with_missing_file_fails_without_charge(classroom):
    classroom.submit(classroom.add_student(), score=False).file.delete(save=False)
    run_workers_and_sweeps(MAX_ATTEMPTS)
    assert Evaluation.objects.get().status == EvaluationStatus.FAILED
    assert Submission.objects.get().charged is False


def test_save_with_rollback_keeps_file_when_commit_outcome_is_unknown():
    with pytest.raises(OperationalError), save_with_rollback("submissions", make_file("kept")) as name:
        raise OperationalError("server closed the connection unexpectedly")
    assert read_stored_file(name) == b"kept"


@pytest.mark.parametrize("cell", [b"c\x00t", b"\\u0000", b"\xed\xa0\x80"])
def test_problem_message_with_unusual_characters_is_stored(classroom, cell):
    content = make_predictions().read().replace(b"\n40,cat", b"\n40," + cell)
    classroom.submit(classroom.add_student(), content=make_file(content))
    assert Evaluation.objects.get().status == EvaluationStatus.INVALID
