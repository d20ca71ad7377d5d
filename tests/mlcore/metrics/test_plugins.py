"""Custom metrics that the operator installs as entry points."""

import sys

import pytest

from mlcore import AnswerKey, MetricFailed
from mlcore.metrics import Input, Metric, get_all_metrics, get_metric
from mlcore.metrics.plugins import load_plugin_metrics
from mlcore.review import review

PLUGIN_SOURCE = '''
import numpy as np
from mlcore.metrics import Input, Metric

worst = Metric("", "Worst", "The largest error.", lambda a, b: np.abs(a - b).max(), Input.NUMBERS, False)

def wrong(solution, submission, row_id_column_name):
    """The share of wrong rows."""
    assert list(solution.pop(row_id_column_name)) == list(submission.pop(row_id_column_name))
    return float((solution != submission).to_numpy().mean())

def leaks_labels(solution, submission, row_id_column_name):
    raise ValueError(f"The labels are {solution.to_dict()}")

leaks_labels.higher_is_better = True

def not_finite(solution, submission, row_id_column_name):
    return float("nan")

not_finite.higher_is_better = True
'''
ENTRY_POINTS = {name: name for name in ("worst", "wrong", "leaks_labels", "not_finite")} | {
    "broken": "absent",
    "mae": "worst",
}
NUMERIC_SOLUTION = b"id,y,Usage\n1,1.5,Public\n2,2.5,Public\n3,31337,Private\n"


@pytest.fixture(autouse=True)
def installed_package(tmp_path, monkeypatch):
    (tmp_path / "course_metrics.py").write_text(PLUGIN_SOURCE)
    (dist_info := tmp_path / "course_metrics-1.dist-info").mkdir()
    (dist_info / "METADATA").write_text("Name: course-metrics\nVersion: 1\n")
    lines = "".join(f"{name} = course_metrics:{target}\n" for name, target in ENTRY_POINTS.items())
    (dist_info / "entry_points.txt").write_text(f"[heldout.metrics]\n{lines}")
    monkeypatch.syspath_prepend(tmp_path)
    load_plugin_metrics.cache_clear()
    yield
    load_plugin_metrics.cache_clear()
    sys.modules.pop("course_metrics", None)


def test_plugin_metric_scores_arrays():
    score = AnswerKey.from_file(NUMERIC_SOLUTION, "worst").score(b"id,y\n3,31337\n2,0\n1,1\n")
    assert (score.public, score.private) == (2.5, 0)


def test_plugin_with_kaggle_signature_scores_text_labels():
    key = AnswerKey.from_file(b"id,y,Usage\n1,cat,Public\n2,dog,Public\n3,dog,Private\n", "wrong")
    score = key.score(b"id,y\n3,dog\n2,cat\n1,cat\n")
    assert (score.public, score.private) == (0.5, 0)
    assert not key.metric.higher_is_better
    assert key.metric.description == "The share of wrong rows."


def test_get_all_metrics_omits_broken_plugin_and_keeps_built_in():
    assert "broken" not in get_all_metrics()
    assert get_all_metrics()["mae"].title == get_metric("mae").title == "MAE"


@pytest.mark.parametrize("name", ["leaks_labels", "not_finite"])
def test_metric_failure_hides_labels_and_is_reported_by_review(name):
    key = AnswerKey.from_file(NUMERIC_SOLUTION, name)
    with pytest.raises(MetricFailed) as caught:
        key.score(NUMERIC_SOLUTION)
    assert str(caught.value) == f"The metric '{name}' failed. The details are in the log."
    assert caught.value.__context__ is None
    assert review(key, {})[0].code == "metric_failed"


def test_score_omits_other_metric_that_fails():
    score = AnswerKey.from_file(NUMERIC_SOLUTION, "rmse", other_metrics=["leaks_labels", "worst"]).score(
        NUMERIC_SOLUTION
    )
    assert score.others == {"worst": (0, 0)}


def test_metric_that_mutates_arguments_does_not_change_answer_key():
    def compute_total_error(truth, predicted):
        truth -= predicted
        return truth.sum()

    key = AnswerKey.from_file(
        b"id,y\n1,5\n2,7\n", Metric("total", "Total", "", compute_total_error, Input.NUMBERS)
    )
    assert [key.score(b"id,y\n1,1\n2,1\n").public for _ in range(2)] == [10, 10]
