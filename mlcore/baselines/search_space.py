"""The recipes that the search tries for each model. They depend on the kind and size of the data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlcore.baselines.catalogue import MODELS
from mlcore.baselines.exceptions import Unsuitable
from mlcore.baselines.objective import Objective
from mlcore.baselines.recipe import Recipe
from mlcore.datasets import SampleKind, Task
from mlcore.datasets.task import describe_shape

# A stage returns variants of the best recipe so far, given that recipe's feature count.
type SearchStage = Callable[[Recipe, int], list[Recipe]]
type Parameters = dict[str, Any]

PCA_COMPONENT_COUNT = 50
MIN_LONG_SIGNAL_STEPS = 1000

_FEATURE_CHOICES: dict[SampleKind, dict[str, list[Parameters]]] = {
    SampleKind.TABLE: {"raw": [{"unskew": True}, {"unskew": False}]},
    SampleKind.SIGNAL: {
        "spectral": [
            {"bands": 16},
            {"bands": 8},
            {"bands": 48},
            {"bands": 16, "octaves": True, "level": True},
        ],
        "mean_std": [{}],
        "raw": [{}],
    },
    SampleKind.IMAGE: {
        "hog": [
            {"cells": 5, "colour": True},
            {"cells": 4, "orientations": 12, "signed": True, "colour": True},
        ],
        "raw": [{}],
        "mean_std": [{}],
    },
}


@dataclass(frozen=True)
class SearchSpace:
    """A model's initial parameters, the stages that vary them, and the limits on the search's cost."""

    params: Parameters = field(default_factory=dict)
    stages: tuple[SearchStage, ...] = ()
    # The search limits rows × features × folds to this value.
    max_cost: float = 1e7
    # Overrides of `params` that make a fit cheaper during the search.
    search_params: Parameters = field(default_factory=dict)
    # False for liblinear and PyTorch, which use one random generator for the whole process.
    is_thread_safe: bool = True


def _vary_parameter(name: str, *values: Any) -> SearchStage:
    return lambda recipe, feature_count: [
        replace(recipe, params=recipe.params | {name: value}) for value in values
    ]


def _vary_degree(recipe: Recipe, feature_count: int) -> list[Recipe]:
    default_degree = 3 if feature_count <= 10 else 2 if feature_count <= 30 else 1
    max_degree = {1: 7, 2: 5, 3: 4}.get(feature_count, default_degree)
    return _vary_parameter("degree", *range(2, max_degree + 1))(recipe, feature_count)


def _vary_projection(recipe: Recipe, feature_count: int) -> list[Recipe]:
    """Return PCA and LDA variants of `recipe`, because distances are uninformative in many dimensions."""
    reduced = [
        replace(recipe, components=component_count)
        for component_count in (10, 40)
        if component_count < feature_count
    ]
    return reduced if recipe.numeric else [*reduced, replace(recipe, discriminants=True)]


def build_search_space(model: str, task: Task, objective: Objective, features: str) -> SearchSpace:
    """Return the search space of `model` for `task`, where `features` is a key of FEATURES."""
    is_numeric, is_image = objective.is_numeric, task.kind is SampleKind.IMAGE
    # The operation budget grows with the row count, up to a factor of 3.
    budget_scale = round(min(3, max(1, len(task.y) / 4000) ** 0.6), 1)
    stages: tuple[SearchStage, ...]
    match model:
        case "lda":
            return SearchSpace(
                {"shrinkage": 0.3 if is_image else 0.1},
                (_vary_parameter("shrinkage", 0.001, 0.02, 0.1, 0.3, 0.7),),
            )
        case "knn":
            projections = (_vary_projection,) if features == "auto" else ()
            return SearchSpace({"k": 9}, (*projections, _vary_parameter("k", 1, 3, 5, 15, 31, 61)))
        case "linear" if is_numeric:
            return SearchSpace(
                {"alpha": 1.0},
                (_vary_degree, _vary_parameter("alpha", 0.001, 0.1, 3.0, 10.0, 30.0, 100.0, 1e3, 1e4)),
            )
        case "linear":
            return SearchSpace(
                {"C": 0.03 if is_image else 0.3, "max_iter": 200},
                (_vary_parameter("C", 0.003, 0.03, 0.3, 3.0, 30.0),),
            )
        case "svm":
            stages = (_vary_parameter("C", 0.0003, 0.003, 0.03, 0.3, 3.0),)
            return SearchSpace({"C": 0.003 if is_image else 0.03}, stages, max_cost=4e6, is_thread_safe=False)
        case "tree":
            stages = (_vary_parameter("max_depth", 3, 5, 8, 16), _vary_parameter("min_samples_leaf", 1, 20))
            return SearchSpace({"max_depth": 10, "min_samples_leaf": 5}, stages, max_cost=3e6)
        case "forest":
            max_features = 0.33 if is_numeric and task.kind is SampleKind.TABLE else "sqrt"
            params = {"n_estimators": 100, "max_features": max_features, "min_samples_leaf": 1}
            # On large data each tree is fitted to a subsample, which bounds time and memory.
            params |= {"max_samples": 20_000} if len(task.y) > 20_000 else {}
            search_params = {"n_estimators": 30, "max_samples": None}
            return SearchSpace(
                params,
                (_vary_parameter("min_samples_leaf", 3, 10),),
                max_cost=2e6,
                search_params=search_params,
            )
        case "mlp":
            params = {"dropout": 0.3, "epochs": 20, "gflops": round(400 * budget_scale)}
            stages = (_vary_parameter("dropout", 0.1, 0.5),)
            return SearchSpace(
                params,
                stages,
                max_cost=1e6,
                search_params={"gflops": 150 if task.groups is None else 40},
                is_thread_safe=False,
            )
        case "cnn":
            # A signal network is cheap and varies with its seed, so three are averaged.
            params = {"epochs": 30} if is_image else {"epochs": 12, "members": 3}
            # Grouped data is validated on every fold, and other data on one.
            max_cost, gflops = (0.0, 1000) if task.groups is None else (np.inf, 200)
            search_params = {"gflops": gflops, "members": 1}
            return SearchSpace(
                params | {"gflops": round(3200 * budget_scale)},
                max_cost=max_cost,
                search_params=search_params,
                is_thread_safe=False,
            )
    return SearchSpace({"strategy": "median"} if objective.metric.name == "mae" else {})


def list_initial_candidates(base: Recipe, task: Task, objective: Objective, features: str) -> list[Recipe]:
    """Return a variant of `base` for each feature set to try. Raises Unsuitable."""
    _require_supported_model(base.model, task, objective, features)
    base = replace(base, log_target=objective.metric.name == "rmsle")
    if base.uses_raw_samples:
        return [base]
    choices = _FEATURE_CHOICES[task.kind]
    names = list(choices) if features == "auto" else ["raw" if features == "pca" else features]
    candidates = [
        replace(base, features=name, feature_params=params) for name in names for params in choices[name]
    ]
    if "spectral" in names and task.X.shape[-1] >= MIN_LONG_SIGNAL_STEPS:
        candidates.append(replace(base, features="spectral", feature_params={"bands": 400}))
    if base.model in ("tree", "forest") and task.kind is SampleKind.TABLE:
        candidates = candidates[-1:]  # Trees are invariant to monotonic transformations such as `unskew`.
    if features == "pca":
        return [replace(candidate, components=PCA_COMPONENT_COUNT) for candidate in candidates]
    return candidates


def make_log_target_stage(objective: Objective) -> SearchStage:
    """Return a stage that tries the logarithm of a positive, right-skewed target such as a price."""

    def vary_target(recipe: Recipe, feature_count: int) -> list[Recipe]:
        y = objective.y
        is_skewed = objective.is_numeric and y.min() > 0 and y.mean() > 1.05 * np.median(y)
        return [replace(recipe, log_target=True)] if is_skewed and not recipe.uses_raw_samples else []

    return vary_target


def _require_supported_model(model: str, task: Task, objective: Objective, features: str) -> None:
    """Raise Unsuitable if `model` or `features` cannot be used with the task's data and metric."""
    title, shape = MODELS[model].title, describe_shape(task.X)
    if objective.is_numeric and MODELS[model].classes_only:
        raise Unsuitable(
            f"{title} is a classifier for one target column, but {objective.metric.title} needs numeric "
            "predictions here. Try linear, knn or forest."
        )
    if model == "cnn" and task.kind is SampleKind.TABLE:
        raise Unsuitable(
            f"A CNN needs signals or images, but the data is {shape}. Try mlp or forest. "
            "If each row is a signal or an image, choose that layout."
        )
    supported = ["auto", "raw"] if model == "cnn" else ["auto", *_FEATURE_CHOICES[task.kind], "pca"]
    if features not in supported and model != "majority":
        reason = "A CNN learns its own features" if model == "cnn" else f"The data is {shape}"
        raise Unsuitable(
            f"{reason}, so the features '{features}' cannot be used. Choose from: {', '.join(supported)}."
        )
