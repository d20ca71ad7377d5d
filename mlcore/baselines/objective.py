"""Conversion of a task's targets and a model's outputs to the form that a metric takes."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from mlcore.baselines.catalogue import FALLBACK_METRICS
from mlcore.baselines.estimators import adjust_probabilities
from mlcore.baselines.exceptions import Unsuitable
from mlcore.classes import ClassList, sort_labels
from mlcore.datasets import Task
from mlcore.exceptions import InvalidSolution
from mlcore.formatting import format_quoted_list
from mlcore.metrics import Input, Metric, get_metric
from mlcore.metrics.probabilistic import compute_log_loss
from mlcore.scoring.targets import Targets, resolve_positive_class

MAX_CLASSES = 1000
MIN_SAMPLES = 6
MAX_CALIBRATION_ROWS = 5000


class Objective:
    """The metric to optimise, with the task's targets encoded for it.

    Models are fitted to `y`. In classification, `truth` holds the same labels as indexes into `classes`, and
    a model's outputs are a probability for each class. If `is_numeric`, the outputs are numbers. Several
    binary targets are predicted as numbers, because their metrics accept any score.

    The constructor raises Unsuitable if the targets do not fit the metric.
    """

    def __init__(
        self, task: Task, metric: str | Metric | None = None, positive_class: str | None = None
    ) -> None:
        if len(task.y) < MIN_SAMPLES:
            raise Unsuitable(
                f"A baseline needs at least {MIN_SAMPLES} labelled samples, and there are {len(task.y)}."
            )
        self.metric = _resolve_search_metric(get_metric(metric or choose_default_metric(task.y)), task.y)
        self.is_numeric = self.metric.input is Input.NUMBERS or (
            self.metric.input is Input.SCORES and task.y.ndim == 2
        )
        self.classes: list[str] = []
        self.positive_code: int | None = None
        if self.metric.input is Input.NUMBERS:
            self.y = self.truth = self._validate_numbers(task.y)
        elif self.is_numeric:
            codes = self._encode_classes(task.y, positive_class)
            self.y = self.truth = (codes == self.positive_code).astype(float)
        else:
            labels = _get_class_labels(task, self.metric)
            self.truth = self._encode_classes(labels, positive_class)
            # scikit-learn rejects non-integer floats as class labels, however few there are.
            self.y = np.array(self.classes)[self.truth] if labels.dtype.kind == "f" else labels
            self.prior = np.bincount(self.truth) / len(self.truth)

    def predict_outputs(self, model: Any, X: Any) -> np.ndarray:
        """Return the numbers, or the probability of each of `classes`, that the fitted `model` predicts.

        Raises Unsuitable if the metric needs probabilities and `model` has no `predict_proba`.
        """
        if self.is_numeric:
            return np.asarray(model.predict(X), np.float64).reshape(len(X), *self.y.shape[1:])
        # A class that the training fold lacks has a probability of zero.
        probabilities = np.zeros((len(X), len(self.classes)))
        codes = [self._code_by_name[str(label)] for label in model.classes_]
        if hasattr(model, "predict_proba"):
            probabilities[:, codes] = model.predict_proba(X)
        elif self.metric.input in (Input.LABELS, Input.CLUSTERS):
            probabilities[:, codes] = model.predict(X)[:, None] == model.classes_
        else:
            raise Unsuitable(f"{self.metric.title} needs a model that has predict_proba.")
        return probabilities

    def to_predictions(self, outputs: np.ndarray) -> np.ndarray:
        """Convert `outputs` to the form of the metric's `Input`."""
        if self.is_numeric:
            low, high = self.y.min(axis=0), self.y.max(axis=0)
            # Polynomial and log-target models can extrapolate to extreme values, so these are clipped.
            floor = (
                low - 10 * (high - low)
                if self.metric.above is None
                else np.minimum(low, max(self.metric.above + 1, 0))
            )
            return outputs.clip(floor, high + 10 * (high - low))
        match self.metric.input:
            case Input.SCORES | Input.PROBABILITIES:
                return outputs if self.positive_code is None else outputs[:, self.positive_code]
            case Input.RANKED_LABELS:
                return np.argsort(-outputs, axis=1, kind="stable")[:, : self.metric.depth]
        return outputs.argmax(axis=1)

    def compute_score(self, rows: np.ndarray, outputs: np.ndarray) -> float:
        """Return the metric's score of `outputs` for the training rows `rows`."""
        truth, predictions = self.truth[rows], self.to_predictions(outputs)
        if self.positive_code == 0 and not self.is_numeric:
            # Metrics expect the positive class to have the code 1.
            truth = 1 - truth
            predictions = 1 - predictions if predictions.dtype.kind == "i" else predictions
        return float(self.metric.function(truth, predictions))

    def get_sort_score(self, score: float) -> float:
        """Return `score` with the sign for which higher is better."""
        return score if self.metric.higher_is_better else -score

    def find_best_adjustment(self, rows: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
        """Return the arguments of `adjust_probabilities` that most improve the held-out `outputs`, or {}."""
        if self.metric.input is Input.PROBABILITIES and not self.metric.higher_is_better:
            return self._fit_calibration(rows[:MAX_CALIBRATION_ROWS], outputs[:MAX_CALIBRATION_ROWS])
        is_imbalanced = not self.is_numeric and self.prior.max() > 1.5 * self.prior.min()
        if is_imbalanced and self.metric.input is Input.LABELS and self.metric.name != "accuracy":
            adjustments = [{}, *({"balance": balance} for balance in (0.25, 0.5, 0.75, 1.0))]

            def score_adjustment(adjustment: dict[str, float]) -> float:
                adjusted_outputs = self.apply_adjustment(outputs, adjustment)
                return self.get_sort_score(self.compute_score(rows, adjusted_outputs))

            return max(adjustments, key=score_adjustment)
        return {}

    def apply_adjustment(self, outputs: np.ndarray, adjustment: dict[str, float]) -> np.ndarray:
        """Return `outputs` after `adjust_probabilities` with the arguments `adjustment`."""
        return adjust_probabilities(outputs, self.prior, **adjustment) if adjustment else outputs

    def _fit_calibration(self, rows: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
        """Return the temperature and smoothing that minimise the log loss of `outputs`."""

        def compute_loss(log_temperature: float, smoothing: float) -> float:
            probabilities = adjust_probabilities(outputs, self.prior, np.exp(log_temperature), smoothing)
            return compute_log_loss(self.truth[rows], probabilities)

        results = {
            smoothing: minimize_scalar(
                compute_loss, bounds=(-2, 5), args=(smoothing,), options={"xatol": 0.02}
            )
            for smoothing in (0.002, 0.02, 0.1, 0.3)
        }
        smoothing = min(results, key=lambda candidate: results[candidate].fun)
        return {"temperature": round(float(np.exp(results[smoothing].x)), 2), "smoothing": smoothing}

    def _validate_numbers(self, y: np.ndarray) -> np.ndarray:
        if y.dtype.kind not in "iuf":
            examples = format_quoted_list(np.unique(y)[::-1].tolist(), 3)
            raise Unsuitable(
                f"{self.metric.title} is for numbers, but the target holds {examples}. "
                "For classes, choose a metric such as accuracy."
            )
        if self.metric.above is not None and y.min() <= self.metric.above:
            raise Unsuitable(
                f"{self.metric.title} needs targets above {self.metric.above:g}, and one is {y.min():g}."
            )
        return y.astype(np.float64)

    def _encode_classes(self, y: np.ndarray, positive_class: str | None) -> np.ndarray:
        """Set `classes` and `positive_code` from `y`, and return the class code of each label."""
        values, codes = np.unique(y, return_inverse=True)
        self.classes = [
            str(value).removesuffix(".0") if y.dtype.kind == "f" else str(value) for value in values
        ]
        self._code_by_name = {name: code for code, name in enumerate(self.classes)}
        if len(values) < 2:
            raise Unsuitable(
                f"Every training sample has the label {format_quoted_list(self.classes)}, "
                "so there is nothing to learn."
            )
        if len(values) > min(MAX_CLASSES, len(y) / 2) or (y.dtype.kind == "f" and len(values) > 50):
            raise Unsuitable(
                f"{self.metric.title} is for classes, but the target has {len(values):,} different values in "
                f"{len(y):,} rows. A baseline takes up to {MAX_CLASSES:,} classes, with two rows each on "
                "average. To predict numbers, choose a metric such as RMSE."
            )
        targets = Targets([], np.empty(0), ClassList(sort_labels(self.classes)))
        try:
            _, positive_name = resolve_positive_class(
                targets, positive_class, self.metric if self.metric.binary else None
            )
        except InvalidSolution as error:
            raise Unsuitable(str(error)) from error
        self.positive_code = None if positive_name is None else self.classes.index(positive_name)
        return codes.reshape(y.shape)


def choose_default_metric(y: np.ndarray) -> str:
    """Return "accuracy" for text, one-hot rows or a few repeated integers, and "rmse" for other numbers.

    Several binary targets that are not one-hot get "auc".
    """
    if y.dtype.kind not in "iuf":
        return "accuracy"
    values = np.unique(y)
    if y.ndim == 2:
        return "rmse" if len(values) > 2 else "accuracy" if _is_one_hot(y) else "auc"
    is_consecutive = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    are_classes = y.dtype.kind != "f" and len(values) <= len(y) / 2 and (len(values) <= 20 or is_consecutive)
    return "accuracy" if are_classes else "rmse"


def _resolve_search_metric(metric: Metric, y: np.ndarray) -> Metric:
    """Return `metric`, or its fallback if it has Kaggle's signature."""
    if not metric.takes_frames:
        return metric
    is_text = metric.input is Input.NUMBERS and y.dtype.kind not in "iuf"
    return get_metric(FALLBACK_METRICS[Input.LABELS if is_text else metric.input])


def _is_one_hot(y: np.ndarray) -> bool:
    return bool(np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all())


def _get_class_labels(task: Task, metric: Metric) -> np.ndarray:
    """Return one label for each row, decoding one-hot targets. Raises Unsuitable for other 2-D targets."""
    if task.y.ndim == 1:
        return task.y
    if task.y.dtype.kind in "iuf" and _is_one_hot(task.y):
        return np.array(task.target_columns)[task.y.argmax(axis=1)]
    raise Unsuitable(
        f"{metric.title} needs one target column, not {format_quoted_list(task.target_columns, 5)}."
    )
