"""Writes a model's predictions as a CSV file in the format of the sample submission."""

from typing import Any

import numpy as np

from mlcore.baselines.exceptions import Unsuitable
from mlcore.baselines.objective import Objective
from mlcore.classes import UNKNOWN, ClassList
from mlcore.datasets import Task
from mlcore.formatting import format_quoted_list
from mlcore.metrics import Input, Metric
from mlcore.tables import arrays, write_csv

# The probability of a class that has a column in the sample submission but no training sample.
UNSEEN_CLASS_PROBABILITY = 1e-4


def submission_csv(
    model: Any, task: Task, *, metric: str | Metric | None = None, positive_class: str | None = None
) -> bytes:
    """Return the submission of a scikit-learn `model` that was fitted to `task`. Raises Unsuitable."""
    objective = Objective(task, metric, positive_class)
    return write_submission(task, objective, objective.predict_outputs(model, task.X_test))


def write_submission(task: Task, objective: Objective, outputs: np.ndarray) -> bytes:
    """Return `outputs` for the test samples as CSV. Raises Unsuitable if the sample has other columns."""
    names, columns = _build_prediction_columns(task, objective, outputs)
    return write_csv([task.id_column, *names], [arrays.from_strings(task.test_ids), *columns])


def _build_prediction_columns(
    task: Task, objective: Objective, outputs: np.ndarray
) -> tuple[list[str], list[Any]]:
    predictions, metric_input = objective.to_predictions(outputs), objective.metric.input
    needs_scores = not objective.is_numeric and metric_input in (Input.PROBABILITIES, Input.SCORES)
    if needs_scores and (predictions.ndim == 2 or len(task.sample_columns) > 1):
        return _build_class_columns(task, objective.classes, outputs)
    if objective.is_numeric or needs_scores:
        columns = [arrays.from_numpy(column) for column in predictions.reshape(len(predictions), -1).T]
    else:
        separator = "|" if any(len(name.split()) > 1 for name in objective.classes) else " "
        labels = np.array(objective.classes)[predictions.reshape(len(predictions), -1)]
        columns = [arrays.from_strings([separator.join(row) for row in labels.tolist()])]
    target_names = list(task.target_columns) if len(columns) == len(task.target_columns) else ["Prediction"]
    names = list(task.sample_columns) or target_names
    if len(names) != len(columns):
        raise Unsuitable(
            f"{objective.metric.title} needs predictions for {format_quoted_list(target_names, 5)}, "
            f"but the sample submission has the columns {format_quoted_list(names, 5)}. Check the metric."
        )
    # The sample submission may list several targets in a different order.
    if len(names) > 1 and sorted(names) == sorted(target_names):
        columns = [columns[target_names.index(name)] for name in names]
    return names, columns


def _build_class_columns(task: Task, classes: list[str], outputs: np.ndarray) -> tuple[list[str], list[Any]]:
    """Return the names and values of one probability column for each class."""
    names = list(task.sample_columns) or classes
    headers = ClassList(names)
    column_indexes = [headers.get_code(name) for name in classes]
    if UNKNOWN in column_indexes:
        # Headers such as 'Class_3' or 'Status_C'.
        headers = ClassList([name.rpartition("_")[2] for name in names])
        column_indexes = [headers.get_code(name) for name in classes]
    if UNKNOWN in column_indexes:
        advice = " Specify the positive class." if len(classes) == 2 else ""
        raise Unsuitable(
            f"The metric needs a probability for each of {format_quoted_list(classes, 5)}, but the sample "
            f"submission has the columns {format_quoted_list(names, 5)}.{advice}"
        )
    probabilities = np.full((len(outputs), len(names)), UNSEEN_CLASS_PROBABILITY)
    probabilities[:, column_indexes] = outputs
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return names, [arrays.from_numpy(column) for column in probabilities.T]
