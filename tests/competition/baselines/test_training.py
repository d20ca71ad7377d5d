"""Training through the queue, in real child processes."""

from datetime import timedelta
from io import BytesIO

import numpy as np
import pandas as pd
import psutil
import pytest
import time_machine
from django.utils import timezone
from sklearn.metrics import accuracy_score

from competition.baselines.selectors import list_baseline_summaries
from competition.baselines.services import update_baseline
from competition.baselines.training import child_main
from competition.baselines.training.process import TrainingError
from competition.baselines.training.queue import (
    build_job_spec,
    claim_training,
    finish_training,
    run_next_training,
)
from competition.baselines.training.services import cancel_training, create_model_baselines, retrain_baseline
from competition.corrections.services import correct_answer_key
from competition.datafiles.services import add_data_file
from competition.lifecycle.services import release_results
from competition.models import Lane
from competition.scoring.answer_keys import ScoringOptions
from competition.tasks import drain_lane, run_sweep
from mlcore.baselines import build
from tests.support import training_data
from tests.support.assertions import assert_raises_code
from tests.support.classroom import create_api_client, create_web_client, make_file, run_workers
from tests.support.tables import to_npy
from tests.support.training_data import train_all_in_process, train_in_process

pytestmark = pytest.mark.django_db

URL, PAGE = "/api/v1/competitions/pets/baselines/", "/c/pets/manage/baselines/"


@pytest.fixture
def classroom():
    return training_data.make_table_dataset().create_classroom()


def queue_baseline(classroom, model="lda", **options):
    return create_model_baselines(classroom.get_viewer(), [model], **options)[0]


def get_only_summary(classroom):
    (summary,) = list_baseline_summaries(classroom.get_viewer())
    return summary


def list_training_processes():
    return [child for child in psutil.Process().children() if child_main.__name__ in child.cmdline()]


def test_training_from_remote_storage_scores_same_as_its_recipe(settings):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    data = training_data.make_array_dataset()
    classroom = data.create_classroom()
    created = create_api_client(classroom.instructor).post(URL, {"model": "lda", "seed": 3}, format="json")
    assert (created.status_code, created.json()["status"], created.json()["progress"]) == (201, "queued", 0)

    drain_lane(Lane.BACKGROUND)
    assert get_only_summary(classroom).status == "queued", "Its predictions are queued in the uploads lane."
    drain_lane(Lane.UPLOADS)

    baseline, solution = get_only_summary(classroom), pd.read_csv(BytesIO(data.solution))
    X, X_test = (np.load(BytesIO(data.files[name])) for name in ("X_train.npy", "X_test.npy"))
    model = build(baseline.report["recipe"]).fit(X, pd.read_csv(BytesIO(data.files["y_train.csv"]))["Label"])
    predicted = model.predict(X_test)
    assert baseline.public_score == accuracy_score(solution["Label"][::2], predicted[::2]) > 0.8
    assert baseline.private_score == accuracy_score(solution["Label"][1::2], predicted[1::2])
    assert baseline.report["seed"] == 3
    assert "by group" in baseline.report["validation_method"]
    page = create_web_client(classroom.instructor).get(f"{PAGE}{baseline.id}/").text
    for field in ("description", "diagnosis"):
        assert baseline.report[field] in page
    assert f"numpy {np.__version__}" in page


def test_job_spec_is_independent_of_hidden_labels(classroom):
    queue_baseline(classroom)
    claimed = claim_training()
    spec_before = build_job_spec(claimed)
    swapped = (
        training_data.make_table_dataset()
        .solution.replace(b"cat", b"x")
        .replace(b"dog", b"cat")
        .replace(b"x", b"dog")
    )
    correct_answer_key(classroom.get_viewer(), make_file(swapped), ScoringOptions("accuracy"), "Swapped")
    claimed.baseline.competition.refresh_from_db()

    assert claimed.baseline.competition.active_solution.number == 2
    assert build_job_spec(claimed) == spec_before
    assert set(spec_before.files.values()) == set(classroom.competition.files.values_list("file", flat=True))
    with assert_raises_code("unknown_file"):
        queue_baseline(classroom, data={"labels": classroom.competition.active_solution.file.name})


def test_baseline_report_is_shown_to_students_only_if_disclosed(classroom):
    baseline, student = queue_baseline(classroom, "knn"), classroom.add_student()
    train_all_in_process()
    api = create_api_client(student)
    description = get_only_summary(classroom).report["description"]

    assert api.get(URL).json()["results"][0]["report"] is None
    update_baseline(classroom.get_viewer(), baseline.pk, disclosed=True)
    assert api.get(URL).json()["results"][0]["report"]["description"] == description


@pytest.mark.parametrize(
    ("limit", "value", "expected_message"),
    [("TRAINING_SECONDS", 0, "time limit of 0 s"), ("TRAINING_MEMORY_MB", 30, "memory limit of 30 MB")],
)
def test_training_over_limit_is_killed_with_message(classroom, settings, limit, value, expected_message):
    setattr(settings, limit, value)
    queue_baseline(classroom)
    run_workers()
    assert get_only_summary(classroom).status == "failed"
    assert expected_message in get_only_summary(classroom).message
    assert list_training_processes() == []


def test_training_runs_at_low_priority_and_is_killed_on_cancel(classroom, settings):
    settings.TRAINING_THREADS = 3
    baseline, observed = queue_baseline(classroom), []

    def cancel_once_running():
        if get_only_summary(classroom).message == "Reading the data":
            (child,) = list_training_processes()
            observed.append((child.nice(), child.environ()["OMP_NUM_THREADS"]))
            create_api_client(classroom.instructor).post(f"{URL}{baseline.pk}/cancel/")
        return False

    run_next_training(cancel_once_running)

    assert observed == [(max(10, psutil.Process().nice()), "3")]
    assert (get_only_summary(classroom).status, list_training_processes()) == ("cancelled", [])
    assert not classroom.competition.submissions.exists()


def test_training_fails_if_child_process_is_killed(classroom):
    def kill_children():
        for child in list_training_processes():
            child.kill()
        return False

    queue_baseline(classroom)
    run_next_training(kill_children)
    assert "crashed (exit code -9)" in get_only_summary(classroom).message


def test_failed_training_gives_reason_and_is_replaced_by_corrected_one(classroom):
    queue_baseline(classroom, data={"target": ["Species"]})
    run_workers()
    assert get_only_summary(classroom).status == "failed"
    assert "Species" in get_only_summary(classroom).message

    queue_baseline(classroom)
    train_all_in_process()
    assert (get_only_summary(classroom).name, get_only_summary(classroom).status) == ("LDA", "scored")


@pytest.mark.both_databases
def test_expired_training_is_requeued_and_stale_result_is_discarded(classroom):
    queue_baseline(classroom)
    first = claim_training()
    output = train_in_process(first)
    run_sweep()
    assert claim_training() is None, "The lease has not expired."

    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        run_sweep()
        second = claim_training()
    with pytest.raises(TrainingError):
        finish_training(first, output)
    assert not classroom.competition.submissions.exists()
    finish_training(second, output)
    assert classroom.competition.submissions.count() == 1


def test_training_fails_after_max_interruptions(classroom):
    queue_baseline(classroom)
    for minutes in (2, 4, 6):
        assert claim_training()
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            run_sweep()
    assert get_only_summary(classroom).status == "failed"


@pytest.mark.both_databases
def test_claim_training_takes_neural_networks_last(classroom):
    pytest.importorskip("torch")
    create_model_baselines(classroom.get_viewer(), ["mlp", "knn", "lda"])
    assert [claim_training().model for _ in range(3)] == ["knn", "lda", "mlp"]


@pytest.mark.both_databases
def test_create_model_baselines_ignores_repeated_request(classroom):
    assert queue_baseline(classroom) == queue_baseline(classroom)
    assert queue_baseline(classroom, seed=1).name == "LDA 2"


def test_release_is_blocked_by_unfinished_training(classroom):
    baseline = queue_baseline(classroom)
    classroom.close_competition()
    with assert_raises_code("still_training"):
        release_results(classroom.get_viewer())
    cancel_training(classroom.get_viewer(), baseline.pk)
    assert release_results(classroom.get_viewer()).released_at


def test_retrain_baseline_keeps_outdated_score_until_trained(classroom):
    baseline = queue_baseline(classroom)
    train_all_in_process()
    old = get_only_summary(classroom)
    assert not old.outdated
    train = training_data.make_table_dataset().files["train.csv"]
    swapped = train.replace(b"cat", b"@").replace(b"dog", b"cat").replace(b"@", b"dog")
    add_data_file(classroom.get_viewer(), make_file(swapped, "train.csv"))
    add_data_file(
        classroom.get_viewer(),
        make_file(training_data.make_array_dataset().files["groups.csv"], "groups.csv"),
    )
    assert get_only_summary(classroom).outdated

    retrain_baseline(classroom.get_viewer(), baseline.pk)
    assert (get_only_summary(classroom).status, get_only_summary(classroom).public_score) == (
        "queued",
        old.public_score,
    )
    with assert_raises_code("still_training"):
        retrain_baseline(classroom.get_viewer(), baseline.pk)
    train_all_in_process()

    new = get_only_summary(classroom)
    assert new.public_score < 0.5 < old.public_score
    assert "by group" in new.report["validation_method"]
    assert not new.outdated
    assert classroom.competition.submissions.count() == 1


def test_data_config_requires_layout_for_ambiguous_shape_once():
    classroom = training_data.make_array_dataset(shape=(10, 14)).create_classroom()
    api = create_api_client(classroom.instructor)
    assert "can be read in several ways" in create_web_client(classroom.instructor).get(f"{PAGE}train/").text
    assert api.post(URL, {"model": "lda"}).json()["code"] == "ambiguous_shape"

    api.post(URL, {"model": "lda", "layout": "image", "features": "mean_std"})
    train_all_in_process()

    assert get_only_summary(classroom).name == "LDA on means and deviations"
    assert "images of 10 × 14" in get_only_summary(classroom).report["data"]
    assert api.get(f"{URL}data/").json()["layout"] == "image"
    assert api.post(URL, {"model": "knn"}).status_code == 201


def test_data_config_needs_no_layout_for_byte_arrays():
    data = training_data.make_array_dataset(shape=(10, 14))
    for name in ("X_train.npy", "X_test.npy"):
        data.files[name] = to_npy(np.abs(np.load(BytesIO(data.files[name]))).astype(np.uint8))
    assert queue_baseline(data.create_classroom()).training.data["layout"] == ""


def test_data_config_requires_roles_that_cannot_be_guessed():
    data = training_data.make_table_dataset(test="a.csv")
    data.files["b.csv"] = data.files["a.csv"]
    classroom = data.create_classroom()
    web, form = create_web_client(classroom.instructor), {"models": ["tree"], "features": "auto", "seed": 0}
    assert "Select the file with the test data" in web.get(f"{PAGE}train/").text
    assert (
        create_api_client(classroom.instructor).post(URL, {"model": "lda"}).json()["code"] == "unknown_role"
    )

    assert web.post(f"{PAGE}train/", form | {"train": "train.csv", "test": "b.csv"}).status_code == 302
    train_all_in_process()
    assert get_only_summary(classroom).public_score > 0.6


def test_create_model_baselines_rejects_classifier_for_regression():
    data = training_data.make_table_dataset()
    data.solution, data.metric = data.solution.replace(b"cat", b"1.5").replace(b"dog", b"3"), "rmse"
    with assert_raises_code("unsuitable_model"):
        queue_baseline(data.create_classroom(), "svm")
