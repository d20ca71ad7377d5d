"""`train` and the library functions around it: search, submissions, reports and errors."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from mlcore import AnswerKey
from mlcore.baselines import KNNClassifier, Unsuitable, build, folds, submission_csv, train, validate
from mlcore.datasets import Task, load_task
from mlcore.metrics import Input
from mlcore.metrics.registry import BUILT_IN


def make_task_and_key(X, y, metric, *, train_count=None, positive_class=None, **fields):
    """Return a task that trains on the first `train_count` rows, and the answer key of the others."""
    train_count = train_count or len(y) // 2
    X = pd.DataFrame(X) if X.ndim == 2 else X
    solution = pd.DataFrame(y[train_count:]).add_prefix("y").rename_axis("Id")
    key = AnswerKey.from_file(solution.to_csv().encode(), metric=metric, positive_class=positive_class)
    columns = key.build_sample_csv().decode().splitlines()[0].split(",")[1:]
    ids = [str(row) for row in solution.index]
    task = Task(
        X[:train_count],
        y[:train_count],
        X[train_count:],
        ids,
        target_columns=tuple(solution),
        sample_columns=tuple(columns),
    )
    return replace(task, **fields), key


def make_blobs(classes, row_count=120, spread=0.3):
    codes = np.arange(row_count) % len(classes)
    noise = np.random.default_rng(0).normal(0, spread, (row_count, len(classes)))
    return np.eye(len(classes))[codes] + noise, np.array(classes)[codes]


def make_linear_data(row_count=120):
    X = np.random.default_rng(0).uniform(1, 2, (row_count, 2))
    return X, X @ [3, 5]


@pytest.mark.usefixtures("two_folds")
@pytest.mark.parametrize("metric", BUILT_IN.values(), ids=BUILT_IN)
def test_train_beats_majority_with_valid_submission_for_every_metric(metric):
    positive_class = "cat" if metric.binary else None
    if metric.input is Input.NUMBERS:
        X, y = make_linear_data()
    else:
        X, y = make_blobs(["cat", "dog"] if metric.binary else [1, 2, 3, 10, 11, 12], spread=0.2)
    if metric.binary:
        y[0] = "dog"  # Otherwise the majority is the positive class, with a perfect recall.
    task, key = make_task_and_key(X, y, metric.name, positive_class=positive_class)
    options = {"metric": metric.name, "positive_class": positive_class, "features": "raw"}
    majority, trained = (
        key.score(train(model, task, **options).submission_csv())
        for model in ("majority", "linear" if metric.input is Input.NUMBERS else "lda")
    )
    assert majority.notes == trained.notes == []
    assert trained.public > majority.public if metric.higher_is_better else trained.public < majority.public


@pytest.mark.usefixtures("two_folds")
@pytest.mark.parametrize("model", ["knn", "linear", "svm", "tree", "forest"])
def test_train_calibrates_probabilities_for_log_loss(model):
    task, key = make_task_and_key(*make_blobs(["a", "b", "c"], 200, spread=0.45), "log_loss")
    assert key.score(train(model, task, metric="log_loss").submission_csv()).public < 0.75


def test_train_validates_with_same_positive_class_as_answer_key():
    X, y = make_blobs(["ill", "well", "well", "well"], 400)
    for metric in ("auc", "f1", "brier"):
        task, key = make_task_and_key(X, y, metric, positive_class="ill")
        trained = train("lda", task, metric=metric, positive_class="ill")
        assert trained.report.validation_score == pytest.approx(
            key.score(trained.submission_csv()).public, abs=0.06
        )


def test_train_upweights_rare_classes_for_balanced_accuracy():
    rng = np.random.default_rng(0)
    y = (rng.random(2000) < 0.05).astype(int)
    task, key = make_task_and_key((1.5 * y + rng.normal(size=2000))[:, None], y, "balanced_accuracy")
    assert key.score(train("linear", task, metric="balanced_accuracy").submission_csv()).public > 0.65


def test_train_handles_singleton_and_test_only_classes():
    X, y = make_blobs(["a", "b"])
    y[0], y[-1], y[-2] = "c", "c", "d"
    task, key = make_task_and_key(X, y, "log_loss")
    for model in ("lda", "linear", "knn"):
        assert key.score(train(model, task, metric="log_loss").submission_csv()).public < 0.7


@pytest.mark.usefixtures("two_folds")
def test_train_predicts_several_targets():
    X, y = make_linear_data()
    task, key = make_task_and_key(X, np.column_stack([y, -X[:, 0]]), "rmse")
    assert key.score(train("linear", task, metric="rmse").submission_csv()).public < 0.01
    task, key = make_task_and_key(X, (X > 1.5).astype(int), "auc")
    assert key.score(train("linear", task, metric="auc").submission_csv()).public > 0.95


@pytest.mark.usefixtures("two_folds")
def test_train_selects_polynomial_for_cubic():
    x = np.random.default_rng(0).uniform(-2, 2, (200, 1))
    task, _ = make_task_and_key(x, x[:, 0] ** 3, "rmse")
    assert train("linear", task, metric="rmse").report.recipe["params"]["degree"] >= 3


@pytest.mark.usefixtures("two_folds")
def test_train_selects_log_target_for_skewed_target():
    X = np.random.default_rng(0).normal(size=(400, 40))
    task, _ = make_task_and_key(X, np.exp(5 + X.mean(axis=1) * 5), "mae")
    assert train("linear", task, metric="mae").report.recipe["log_target"]


@pytest.mark.parametrize(("has_fixed_phase", "features"), [(True, "raw"), (False, "spectral")])
def test_train_selects_features_that_detect_sinusoid(has_fixed_phase, features):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    phase = 0 if has_fixed_phase else rng.uniform(0, 2 * np.pi, (3000, 1))
    tone = 0.6 * np.cos(2 * np.pi * np.arange(40) / 8 + phase)
    task, key = make_task_and_key(
        (y[:, None] * tone + rng.normal(size=(3000, 40)))[:, None], y, "accuracy", train_count=1000
    )
    trained = train("lda", task, metric="accuracy")
    assert trained.report.recipe["features"] == features
    if has_fixed_phase:
        matched_filter_accuracy = norm.cdf(np.linalg.norm(tone) / 2)
        assert key.score(trained.submission_csv()).public == pytest.approx(matched_filter_accuracy, abs=0.025)


@pytest.fixture(scope="module")
def digits():
    data = load_digits()
    return make_task_and_key(data.images[:600, :, :, None], data.target[:600], "accuracy", train_count=400)


@pytest.mark.usefixtures("two_folds")
def test_train_scores_lower_with_simpler_features(digits):
    task, key = digits
    scores = {
        features: key.score(train("knn", task, features=features).submission_csv()).public
        for features in ("mean_std", "pca", "hog")
    }
    assert scores["mean_std"] < 0.4 < 0.8 < min(scores["pca"], scores["hog"])


def test_train_report_rebuilds_pipeline_for_any_thread_count(digits):
    task, _ = digits
    trained, retrained = (train("knn", task, seed=3, threads=threads) for threads in (1, 2))
    report = json.loads(json.dumps(trained.report.as_dict()))
    assert report["candidates"] == retrained.report.as_dict()["candidates"]
    assert report["seed"] == 3
    assert report["versions"]["numpy"] == np.__version__
    (chosen,) = [candidate for candidate in report["candidates"] if candidate["chosen"]]
    best_score = max(candidate["score"] for candidate in report["candidates"])
    assert chosen["score"] == report["validation_score"] == best_score
    assert validate(build(report["recipe"]), task, seed=3) == report["validation_score"]
    assert submission_csv(build(report["recipe"]).fit(task.X, task.y), task) == trained.submission_csv()


@pytest.mark.usefixtures("two_folds")
def test_train_search_ignores_test_data():
    task, _ = make_task_and_key(*make_blobs(["a", "b", "c"], spread=0.6), "accuracy")
    reports = [train("knn", variant).report for variant in (task, replace(task, X_test=task.X_test * 50))]
    assert reports[0].candidates == reports[1].candidates


def test_validate_by_group_exposes_memorised_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 8)
    X = pd.DataFrame(rng.normal(size=(60, 5))[groups] + rng.normal(0, 0.01, (480, 5)))
    task = Task(X, groups % 2, X[:1], ["0"], groups)
    for train_rows, validation_rows in folds(task.y, groups):
        assert set(groups[train_rows]).isdisjoint(groups[validation_rows])
    assert validate(KNNClassifier(1), replace(task, groups=None)) == 1
    assert validate(KNNClassifier(1), task) < 0.7
    report = train("tree", task).report
    assert report.validation_score < 0.75
    assert "by group" in report.validation_method
    assert report.fit == "overfitting"


def test_train_diagnoses_underfitting_and_balanced_fit():
    X = np.random.default_rng(0).normal(size=(400, 2))
    ring_task, _ = make_task_and_key(X, (np.hypot(*X.T) > 1.2).astype(int), "accuracy")
    blob_task, _ = make_task_and_key(*make_blobs(["a", "b"]), "accuracy")
    assert train("lda", ring_task).report.fit == "underfitting"
    assert train("lda", blob_task).report.fit == "balanced"


def test_submission_csv_accepts_model_without_predict_proba():
    task, key = make_task_and_key(*make_blobs(["a", "b"]), "accuracy")
    assert key.score(submission_csv(SVC().fit(task.X, task.y), task)).public > 0.9


@pytest.mark.usefixtures("two_folds")
def test_train_reports_monotonic_progress_and_stops_on_exception():
    task, _ = make_task_and_key(*make_blobs(["a", "b"]), "accuracy")
    fractions = []
    train("linear", task, progress=lambda fraction, message: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)

    def cancel_training(fraction, message):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("linear", task, progress=cancel_training)


@pytest.mark.parametrize(
    ("model", "y", "options", "message_pattern"),
    [
        ("lda", make_linear_data()[1], {"metric": "rmse"}, "LDA is a classifier"),
        ("knn", make_linear_data()[1], {"metric": "accuracy"}, "choose a metric such as RMSE"),
        ("knn", ["a", "b"] * 60, {"metric": "rmse"}, "RMSE is for numbers"),
        ("knn", ["a", "b"] * 60, {"metric": "auc"}, "which of 'a' and 'b' is the positive class"),
        ("knn", ["a", "b", "c"] * 40, {"metric": "auc"}, "exactly two classes"),
        ("knn", ["a", "b"] * 60, {"features": "hog"}, "Choose from: auto, raw, pca"),
        ("knn", ["a"] * 120, {}, "nothing to learn"),
        ("knn", [-5.5, 1] * 60, {"metric": "rmsle"}, "above -1"),
        ("cnn", ["a", "b"] * 60, {}, "needs signals or images|need PyTorch"),
        ("transformer", ["a", "b"] * 60, {}, "no model 'transformer'"),
    ],
)
def test_train_explains_unsuitable_options(model, y, options, message_pattern):
    X = pd.DataFrame(make_linear_data()[0])
    with pytest.raises(Unsuitable, match=message_pattern):
        train(model, Task(X, np.array(y), X[:1], ["0"]), **options)


def test_train_linear_reaches_known_score_on_house_prices(real_data):
    directory = real_data / "house-prices"
    task = load_task(
        train=directory / "train.csv", test=directory / "test.csv", sample=directory / "sample_submission.csv"
    )
    key = AnswerKey.from_file(directory / "solution.csv", metric="rmsle")
    score = key.score(train("linear", task, metric="rmsle").submission_csv())
    assert max(score.public, score.private) < 0.14
