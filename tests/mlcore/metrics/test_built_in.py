"""Every built-in metric equals its scikit-learn or SciPy reference, and is always finite."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from mlcore.metrics import Input, UnknownMetricError, get_all_metrics, get_metric

pytestmark = pytest.mark.filterwarnings("ignore")
few_examples = settings(derandomize=True, max_examples=25, deadline=None, database=None)
CLASS_COUNT = 6


def make_averaged_reference(function, average):
    return partial(function, average=average, zero_division=0)


def make_correlation_reference(function):
    def compute_reference(truth, predicted):
        columns = zip(truth.reshape(len(truth), -1).T, predicted.reshape(len(truth), -1).T, strict=True)
        return np.mean([np.nan_to_num(function(a, b).statistic) for a, b in columns])

    return compute_reference


def compute_reference_auc_ovr(truth, probabilities):
    if len(set(truth)) == CLASS_COUNT:
        return sk.roc_auc_score(truth, probabilities, multi_class="ovr")
    return np.mean([sk.roc_auc_score(truth == code, probabilities[:, code]) for code in set(truth)])


def make_top_k_reference(k):
    def compute_reference(truth, ranked):
        return sk.top_k_accuracy_score(truth, -ranked.argsort(axis=1), k=k, labels=range(CLASS_COUNT))

    return compute_reference


def make_map_reference(k):
    def compute_reference(truth, ranked):
        precision = sk.label_ranking_average_precision_score
        is_found = [label in row[:k] for label, row in zip(truth, ranked, strict=True)]
        mean_precision = precision(
            np.eye(CLASS_COUNT)[truth], -ranked.argsort(axis=1), sample_weight=is_found
        )
        return mean_precision * np.mean(is_found)

    return lambda truth, ranked: (
        compute_reference(truth, ranked) if (ranked[:, :k] == truth[:, None]).any() else 0
    )


REFERENCES = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    **{
        name + suffix: make_averaged_reference(function, suffix[1:] or "binary")
        for name, function in [
            ("precision", sk.precision_score),
            ("recall", sk.recall_score),
            ("f1", sk.f1_score),
        ]
        for suffix in ("", "_macro", "_weighted")
    },
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "quadratic_kappa": partial(sk.cohen_kappa_score, weights="quadratic"),
    "auc": sk.roc_auc_score,
    "auc_ovr": compute_reference_auc_ovr,
    "average_precision": sk.average_precision_score,
    "log_loss": partial(sk.log_loss, labels=range(CLASS_COUNT)),
    "brier": partial(sk.brier_score_loss, labels=range(CLASS_COUNT)),
    **{f"top_{k}_accuracy": make_top_k_reference(k) for k in (2, 3, 5)},
    **{f"map_at_{k}": make_map_reference(k) for k in (3, 5, 10)},
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
    "pearson": make_correlation_reference(stats.pearsonr),
    "spearman": make_correlation_reference(stats.spearmanr),
    "adjusted_rand": sk.adjusted_rand_score,
}


def generate_example(metric, seed, row_count, level_count):
    """Return random truth and predictions. A low `level_count` gives ties, absent classes and constants."""
    rng = np.random.default_rng(seed)
    shape = (row_count, 3) if seed % 2 and metric.input in (Input.SCORES, Input.NUMBERS) else (row_count,)
    class_count = 2 if metric.binary else int(rng.integers(2, CLASS_COUNT + 1))
    truth = rng.integers(0, class_count, shape)
    truth[0], truth[1] = 0, class_count - 1
    if metric.input in (Input.LABELS, Input.CLUSTERS):
        return truth, rng.integers(0, min(level_count, 2 if metric.binary else CLASS_COUNT), shape)
    if metric.input is Input.RANKED_LABELS:
        return truth, rng.random((row_count, CLASS_COUNT)).argsort(axis=1)
    if metric.input is Input.PROBABILITIES:
        weights = rng.integers(0, level_count, (row_count, CLASS_COUNT)) + (np.arange(CLASS_COUNT) == 2)
        return truth, weights / weights.sum(axis=1, keepdims=True)
    numbers = rng.integers(0, level_count, shape) / 8 - 0.5
    return (truth * 1.25 if metric.input is Input.NUMBERS else truth), numbers


def test_references_cover_every_metric():
    assert set(REFERENCES) == set(get_all_metrics())


@pytest.mark.parametrize("name", REFERENCES)
@few_examples
@given(
    seed=st.integers(0, 10**6), row_count=st.integers(2, 60), level_count=st.sampled_from([1, 2, 3, 7, 1000])
)
def test_metric_equals_reference(name, seed, row_count, level_count):
    metric = get_metric(name)
    truth, predicted = generate_example(metric, seed, row_count, level_count)
    assert metric.function(truth, predicted) == pytest.approx(REFERENCES[name](truth, predicted), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "compute_reference"), [("log_loss", sk.log_loss), ("brier", sk.brier_score_loss)]
)
@few_examples
@given(st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_probability_metric_equals_reference_for_binary_target(name, compute_reference, rows):
    truth, positive = map(np.array, zip(*rows, strict=True))
    expected = pytest.approx(compute_reference(truth, positive, labels=[0, 1]), abs=1e-9)
    assert get_metric(name).function(truth, positive) == expected
    assert get_metric(name).function(truth, np.column_stack([1 - positive, positive])) == expected


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [1, 1]])
def test_metric_is_finite_for_single_class(name, rows):
    metric = get_metric(name)
    truth, predicted = generate_example(metric, seed=2, row_count=5, level_count=1)
    assert math.isfinite(metric.function(truth[rows], predicted[rows]))


@pytest.mark.parametrize("name", [name for name in REFERENCES if get_metric(name).input is Input.NUMBERS])
@few_examples
@given(st.lists(st.tuples(st.floats(0, 9e99), st.floats(0, 9e99)), min_size=1, max_size=5))
def test_regression_metric_is_finite_within_value_bounds(name, rows):
    assert math.isfinite(get_metric(name).function(*map(np.array, zip(*rows, strict=True))))


def test_get_metric_suggests_name_for_misspelling():
    with pytest.raises(UnknownMetricError, match="Did you mean 'log_loss'"):
        get_metric("LogLoss")
