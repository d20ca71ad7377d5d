"""ROC curves, confusion matrix and residuals of one submission, downsampled for plotting."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from mlcore.debrief.decisions import decide_classes, get_class_name, get_target_columns
from mlcore.metrics import Input
from mlcore.metrics.probabilistic import compute_auc
from mlcore.scoring.answer_key import AnswerKey

MAX_CURVES, MAX_CURVE_POINTS = 6, 150
MAX_CONFUSION_CLASSES = 12
MAX_RESIDUAL_TARGETS, MAX_RESIDUAL_POINTS, HISTOGRAM_BIN_COUNT = 4, 600, 25


@dataclass(frozen=True)
class RocCurve:
    """The ROC curve of one class or target."""

    name: str
    auc: float
    points: list[list[float]]
    """False and true positive rates."""


@dataclass(frozen=True)
class ConfusionMatrix:
    """The confusion matrix of the most confused classes. The remaining classes are merged into one."""

    classes: list[str]
    counts: list[list[int]]
    """A row for each true class, and a column for each predicted class."""


@dataclass(frozen=True)
class ResidualSummary:
    """The residuals (true value minus prediction) of one target."""

    target: str
    mean: float
    points: list[list[float]]
    """The prediction and the residual of a sample of the rows."""
    edges: list[float]
    counts: list[int]
    """The histogram of all rows. The first and last bins include the values outside `edges`."""


@dataclass(frozen=True)
class Diagnosis:
    """The result of `diagnose`. Parts that do not apply to the metric are empty or None."""

    curves: list[RocCurve]
    """At most `MAX_CURVES` curves, lowest AUC first."""
    confusion: ConfusionMatrix | None
    residuals: list[ResidualSummary]


def diagnose(key: AnswerKey, values: np.ndarray, rows: np.ndarray) -> Diagnosis:
    """Analyse the errors of `values`, as returned by `AnswerKey.read`, on the row indices `rows`."""
    truth, predicted = key.truth[rows], values[rows]
    if key.metric.input is Input.NUMBERS:
        targets = zip(
            key.target_columns, get_target_columns(truth), get_target_columns(predicted), strict=True
        )
        residuals = [_summarise_residuals(*target) for target in islice(targets, MAX_RESIDUAL_TARGETS)]
        return Diagnosis([], None, residuals)
    curves = _build_roc_curves(key, truth, predicted) if key.schema.expects_numbers else []
    confusion = _build_confusion_matrix(key, truth.ravel(), decide_classes(key, predicted, truth).ravel())
    return Diagnosis(curves, confusion, [])


def _build_roc_curves(key: AnswerKey, truth: np.ndarray, predicted: np.ndarray) -> list[RocCurve]:
    def get_positive_mask(column: int) -> np.ndarray:
        return truth == column if key.schema.has_class_columns else get_target_columns(truth)[column] == 1

    if key.schema.has_class_columns:
        names = key.classes
    else:
        names = key.target_columns if truth.ndim > 1 else [f"Class {key.classes[1]}"]
    scores = get_target_columns(predicted)
    aucs = {
        column: compute_auc(get_positive_mask(column), scores[column])
        for column in range(len(names))
        if 0 < get_positive_mask(column).sum() < len(truth)
    }
    worst_columns = sorted(aucs, key=aucs.__getitem__)[:MAX_CURVES]
    return [
        RocCurve(names[column], aucs[column], _compute_roc_points(get_positive_mask(column), scores[column]))
        for column in worst_columns
    ]


def _compute_roc_points(is_positive: np.ndarray, scores: np.ndarray) -> list[list[float]]:
    score_ranks = np.unique(-scores, return_inverse=True)[1]
    cumulative_counts = np.cumsum(
        [np.bincount(score_ranks + 1, mask) for mask in (~is_positive, is_positive)], axis=1
    )
    rates = (cumulative_counts / cumulative_counts[:, -1:]).T
    # Points are sampled evenly along the length of the curve, which preserves its steep start.
    sampled_indices = np.unique(rates.sum(axis=1).searchsorted(np.linspace(0, 2, MAX_CURVE_POINTS)))
    return rates[sampled_indices].round(4).tolist()


def _build_confusion_matrix(key: AnswerKey, truth: np.ndarray, predicted: np.ndarray) -> ConfusionMatrix:
    present_codes, is_wrong = np.union1d(truth, predicted), truth != predicted
    class_count = int(present_codes[-1]) + 1
    error_counts = np.bincount(truth, is_wrong, class_count) + np.bincount(predicted, is_wrong, class_count)
    present_error_counts = error_counts[present_codes]
    most_errors_first = np.argsort(-present_error_counts, kind="stable")[:MAX_CONFUSION_CLASSES]
    shown_codes = np.sort(present_codes[most_errors_first])
    names = [get_class_name(key, code) for code in shown_codes.tolist()]
    if len(shown_codes) < len(present_codes):
        names.append("All others")
    positions = np.full(class_count, len(shown_codes))
    positions[shown_codes] = np.arange(len(shown_codes))
    counts = np.bincount(positions[truth] * len(names) + positions[predicted], minlength=len(names) ** 2)
    return ConfusionMatrix(names, counts.reshape(len(names), -1).tolist())


def _summarise_residuals(target: str, truth: np.ndarray, predicted: np.ndarray) -> ResidualSummary:
    residuals = truth - predicted
    sampled_rows = np.random.default_rng(0).permutation(len(truth))[:MAX_RESIDUAL_POINTS]
    limit = float(np.quantile(np.abs(residuals), 0.99)) or 1.0
    counts, edges = np.histogram(residuals.clip(-limit, limit), HISTOGRAM_BIN_COUNT, (-limit, limit))
    points = np.column_stack([predicted[sampled_rows], residuals[sampled_rows]]).tolist()
    return ResidualSummary(target, float(residuals.mean()), points, edges.tolist(), counts.tolist())
