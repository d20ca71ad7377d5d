"""The demo course."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import click
import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test import Client
from sklearn import metrics

from competition.analytics.similarity import get_similarity_report
from competition.baselines.selectors import list_baseline_summaries
from competition.common.permissions import list_competition_viewers
from competition.common.storage import read_stored_file
from competition.models import Competition, Course, Evaluation, EvaluationStatus, User
from heldout.demo import prepare_demo
from heldout.demo.competitions import DEMO_COMPETITIONS, MATCHED_FILTER_ACCURACY, PUMPS
from heldout.demo.course import INSTRUCTOR_EMAIL
from heldout.demo.datasets import apply_matched_filter, simulate_sinusoid_dataset
from tests.support.data_templates import copy_demo

pytestmark = pytest.mark.django_db

REFERENCE_METRICS = {
    "accuracy": metrics.accuracy_score,
    "auc": metrics.roc_auc_score,
    "rmse": metrics.root_mean_squared_error,
}


def read_table(file):
    return pd.read_csv(BytesIO(read_stored_file(file.name)), index_col="Id")


def use_storage_directory(settings, directory):
    storage = {"BACKEND": "competition.common.storage.DurableStorage", "OPTIONS": {"location": directory}}
    settings.STORAGES = settings.STORAGES | {"default": storage}


@pytest.fixture
def demo_course(db, settings, tmp_path):
    """Load the rows and files of the demo that `prepare_demo` builds once for each test run."""
    copy_demo(data_directory := tmp_path / "data")
    use_storage_directory(settings, data_directory / "files")
    with (
        closing(sqlite3.connect(data_directory / "heldout.sqlite3")) as source,
        connection.cursor() as cursor,
    ):
        for table in connection.introspection.table_names():
            if table.startswith(("account_", "competition_", "grading_")):
                columns = [
                    name for (name,) in source.execute("SELECT name FROM pragma_table_info(?)", [table])
                ]
                column_list = ", ".join(map(connection.ops.quote_name, columns))
                placeholders = ", ".join(["%s"] * len(columns))
                rows = source.execute(f"SELECT {column_list} FROM {table}").fetchall()
                cursor.executemany(f"INSERT INTO {table} ({column_list}) VALUES ({placeholders})", rows)


def test_private_scores_match_scikit_learn(demo_course):
    for competition in Competition.objects.all():
        solution = competition.active_solution
        answer_key, compute_score = read_table(solution.file), REFERENCE_METRICS[solution.metric]
        private = answer_key[answer_key["Usage"] == "Private"].iloc[:, 0]
        scored = solution.evaluations.filter(status=EvaluationStatus.SCORED).select_related("submission")
        assert len(scored) > 40
        for evaluation in scored:
            predicted = read_table(evaluation.submission.file).loc[private.index].iloc[:, 0]
            assert evaluation.private_score == pytest.approx(compute_score(private, predicted))


def test_baselines_are_scored_except_networks(demo_course):
    for viewer in list_competition_viewers(User.objects.get(email=INSTRUCTOR_EMAIL)):
        baselines = list_baseline_summaries(viewer)
        assert len({baseline.public_score for baseline in baselines if baseline.status == "scored"}) >= 4
        assert {baseline.name for baseline in baselines if baseline.status != "scored"} <= {"CNN"}
        assert not any(baseline.outdated for baseline in baselines)


def test_demo_has_released_grades_invalid_files_and_other_metrics(demo_course):
    assert Competition.objects.get(released_at__isnull=False).grade_releases.exists()
    assert set(Evaluation.objects.values_list("status", flat=True)) == {
        EvaluationStatus.SCORED,
        EvaluationStatus.INVALID,
    }
    assert Evaluation.objects.filter(other_scores__has_key="f1_macro").exists()


def test_copy_detection_flags_only_simulated_copy(demo_course):
    viewers = list_competition_viewers(User.objects.get(email=INSTRUCTOR_EMAIL))
    flags = [flag for viewer in viewers for flag in get_similarity_report(viewer).flags]
    assert [(flag.second.file_name, flag.same_bytes) for flag in flags] == [("simulated-copy.csv", False)]


def test_prepare_demo_is_idempotent_and_links_open_every_competition(demo_course):
    evaluation_count = Evaluation.objects.count()
    links = prepare_demo()
    assert (len(links), Evaluation.objects.count()) == (2, evaluation_count)
    for path in links.values():
        client = Client()
        client.post(path)
        for demo in DEMO_COMPETITIONS:
            for page in ("", "data/", "leaderboard/", "submissions/", "starter.py"):
                assert client.get(f"/c/{demo.slug}/{page}").status_code == 200


def test_prepare_demo_rejects_database_with_real_courses(classroom):
    with pytest.raises(click.ClickException, match="real courses"):
        prepare_demo()
    assert Course.objects.count() == 1


def test_interrupted_prepare_demo_leaves_no_rows_or_files(monkeypatch, settings, tmp_path):
    def raise_interrupt(*arguments):
        assert any(path.is_file() for path in tmp_path.rglob("*"))
        raise KeyboardInterrupt

    use_storage_directory(settings, tmp_path)
    monkeypatch.setattr("heldout.demo.term.DEMO_COMPETITIONS", [replace(PUMPS, baselines={"majority": {}})])
    monkeypatch.setattr("heldout.demo.term.simulate_submissions", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        prepare_demo()
    assert not User.objects.exists()
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_matched_filter_reaches_stated_accuracy():
    datasets = [simulate_sinusoid_dataset(np.random.default_rng(seed)) for seed in range(10)]
    accuracy = np.mean([apply_matched_filter(dataset.samples) == dataset.labels for dataset in datasets])
    assert accuracy == pytest.approx(MATCHED_FILTER_ACCURACY, abs=0.005)
