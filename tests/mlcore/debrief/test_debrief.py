"""Error analysis: `diagnose` for one submission, and `hardest_rows` for many."""

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.simulation.population import SimulatedPopulation, build_answer_key
from mlcore import AnswerKey
from mlcore.debrief import HardRow, diagnose, hardest_rows


def diagnose_simulated_submission(metric):
    population = SimulatedPopulation.simulate(metric, 900, 1)
    key, values = population.key, population.predictions[0]
    return diagnose(key, values, key.private_rows), key.truth[key.private_rows], values[key.private_rows]


@pytest.mark.parametrize(
    ("metric", "to_labels"),
    [
        ("accuracy", lambda values: values),
        ("log_loss", lambda values: values.argmax(axis=1)),
        ("map_at_3", lambda values: values[:, 0]),
    ],
)
def test_diagnose_confusion_matrix_equals_scikit_learn(metric, to_labels):
    diagnosis, truth, values = diagnose_simulated_submission(metric)
    assert diagnosis.confusion.counts == metrics.confusion_matrix(truth, to_labels(values)).tolist()


def test_diagnose_roc_points_lie_on_scikit_learn_curve():
    diagnosis, truth, scores = diagnose_simulated_submission("auc")
    (curve,) = diagnosis.curves
    reference_points = (
        np.column_stack(metrics.roc_curve(truth, scores, drop_intermediate=False)[:2]).round(4).tolist()
    )
    assert all(point in reference_points for point in curve.points)
    assert (curve.points[0], curve.points[-1]) == ([0, 0], [1, 1])
    assert curve.auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert np.sum(diagnosis.confusion.counts, axis=0)[1] == truth.sum()


def test_diagnose_sorts_class_curves_by_auc():
    diagnosis, truth, probabilities = diagnose_simulated_submission("log_loss")
    expected_aucs = sorted(metrics.roc_auc_score(truth, probabilities, multi_class="ovr", average=None))
    assert [curve.auc for curve in diagnosis.curves] == pytest.approx(expected_aucs)


def test_diagnose_residuals_are_truth_minus_prediction():
    diagnosis, truth, predicted = diagnose_simulated_submission("rmse")
    (residuals,) = diagnosis.residuals
    assert sorted(residuals.points) == sorted(np.column_stack([predicted, truth - predicted]).tolist())
    assert sum(residuals.counts) == len(truth)


def test_diagnose_shows_most_confused_classes_and_merges_others():
    key = build_answer_key(np.arange(400) % 40, "accuracy")
    confusion = diagnose(key, np.where(key.truth == 37, 22, key.truth), np.arange(400)).confusion
    assert (len(confusion.classes), confusion.classes[-1]) == (13, "All others")
    assert np.sum(confusion.counts) == 400
    assert confusion.counts[confusion.classes.index("37")][confusion.classes.index("22")] == 10


def test_diagnose_matches_renamed_clusters():
    key = build_answer_key(np.arange(30) % 3, "adjusted_rand")
    assert diagnose(key, (key.truth + 1) % 3, np.arange(30)).confusion.counts == (10 * np.eye(3)).tolist()


def test_hardest_rows_gives_modal_answer_and_skips_ignored_rows():
    key = AnswerKey.from_file(
        b"id,pet,Usage\na,cat,Public\nb,dog,Private\nc,eel,Private\nd,cat,Ignored\n", "accuracy"
    )
    submissions = np.array([[0, 2, 2, 1], [1, 2, 2, 1], [0, 0, 2, 1]])
    assert hardest_rows(key, submissions) == [
        HardRow("b", "pet", "dog", 3, "eel"),
        HardRow("a", "pet", "cat", 1, "dog"),
    ]


def test_hardest_rows_identifies_numeric_target():
    key = AnswerKey.from_file(
        ("id,a,b\n" + "".join(f"{i},{i},{2 * i}\n" for i in range(20))).encode(), "rmse"
    )
    submissions = np.array([key.truth, key.truth])
    submissions[:, 7, 1] = [20, 30]
    assert hardest_rows(key, submissions) == [HardRow("7", "b", "14", 2, "25")]
