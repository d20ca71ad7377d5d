"""Cross-validation that is stratified by class and keeps each group in one fold."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from mlcore.baselines.objective import Objective
from mlcore.datasets import Task
from mlcore.datasets.task import take_samples
from mlcore.metrics import Metric

# The indexes of the training rows and of the validation rows.
type Fold = tuple[np.ndarray, np.ndarray]

# From this number of groups, stratification is slow and random folds are balanced enough.
MAX_STRATIFIED_GROUPS = 500


def folds(
    y: np.ndarray, groups: np.ndarray | None = None, *, numeric: bool = False, count: int = 5, seed: int = 0
) -> list[Fold]:
    """Return up to `count` pairs of training and validation rows, to pass as `cv` to scikit-learn.

    `numeric` says that `y` is a regression target. `groups` is ignored if it has only one value.
    """
    group_count = 0 if groups is None else len(np.unique(groups))
    is_stratified = not numeric and group_count < MAX_STRATIFIED_GROUPS
    splitter_classes = (GroupKFold, StratifiedGroupKFold) if group_count > 1 else (KFold, StratifiedKFold)
    max_count = int(np.unique(y, return_counts=True)[1].max()) if is_stratified else len(y)
    count = max(2, min(count, max_count, group_count if group_count > 1 else len(y)))
    splitter = splitter_classes[is_stratified](count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        pairs = list(splitter.split(y, y, groups if group_count > 1 else None))
    # A classifier cannot be fitted to a single class.
    return [
        (train_rows, validation_rows)
        for train_rows, validation_rows in pairs
        if len(validation_rows) and (numeric or len(np.unique(y[train_rows])) > 1)
    ]


def fit(
    model: Any, task: Task, *, metric: str | Metric | None = None, positive_class: str | None = None
) -> Any:
    """Fit a scikit-learn `model` to all training rows of `task`, and return it. Raises Unsuitable.

    Unlike `model.fit`, this accepts one-hot labels.
    """
    return model.fit(task.X, Objective(task, metric, positive_class).y)


def validate(
    model: Any,
    task: Task,
    *,
    metric: str | Metric | None = None,
    positive_class: str | None = None,
    seed: int = 0,
) -> float:
    """Return the cross-validated score of a scikit-learn `model`, by group if `task` has groups.

    `model` is cloned for each fold and stays unchanged. Raises Unsuitable.
    """
    objective = Objective(task, metric, positive_class)
    task_folds = folds(objective.y, task.groups, numeric=objective.is_numeric, seed=seed)
    outputs = []
    for train_rows, validation_rows in task_folds:
        fitted_model = clone(model).fit(take_samples(task.X, train_rows), objective.y[train_rows])
        outputs.append(objective.predict_outputs(fitted_model, take_samples(task.X, validation_rows)))
    scored_rows = np.concatenate([validation_rows for _, validation_rows in task_folds])
    return objective.compute_score(scored_rows, np.concatenate(outputs))
