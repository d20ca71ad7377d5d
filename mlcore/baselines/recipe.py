"""A baseline's configuration as JSON-compatible data, and the pipeline that is built from it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlcore.baselines.estimators import Adjusted, KNNClassifier, KNNRegressor, LinearSVM, PolynomialRidge
from mlcore.baselines.lda import LDA
from mlcore.features import (
    HOG,
    CommonScale,
    Flatten,
    MeanDeviation,
    PrincipalComponents,
    Spectral,
    TableEncoder,
)
lazy from mlcore.baselines import networks


class _PipelineStep(NamedTuple):
    """An estimator or feature extractor: its name in descriptions, and the callable that creates it."""

    title: str
    factory: Callable[..., Any]


def _make_network_factory(class_name: str) -> Callable[..., Any]:
    """Return a factory for `class_name` that imports PyTorch only when it is called."""

    def build_network(**params: Any) -> Any:
        return getattr(networks, class_name)(**params)

    return build_network


def _build_logistic_regression(C: float = 1.0, **params: Any) -> LogisticRegression:
    """Build a logistic regression from the SVM's `C`, whose inverse is scikit-learn's `alpha`."""
    return LogisticRegression(alpha=1 / C, **params)


CLASSIFIERS = {
    "majority": _PipelineStep("The most common class", DummyClassifier),
    "lda": _PipelineStep("LDA", LDA),
    "knn": _PipelineStep("KNN", KNNClassifier),
    "linear": _PipelineStep("Logistic regression", _build_logistic_regression),
    "svm": _PipelineStep("Linear SVM", LinearSVM),
    "tree": _PipelineStep("Decision tree", DecisionTreeClassifier),
    "forest": _PipelineStep("Random forest", RandomForestClassifier),
    "mlp": _PipelineStep("MLP", _make_network_factory("MLPClassifier")),
    "cnn": _PipelineStep("CNN", _make_network_factory("CNNClassifier")),
}
REGRESSORS = {
    "majority": _PipelineStep("A constant", DummyRegressor),
    "knn": _PipelineStep("KNN", KNNRegressor),
    "linear": _PipelineStep("Ridge regression", PolynomialRidge),
    "tree": _PipelineStep("Decision tree", DecisionTreeRegressor),
    "forest": _PipelineStep("Random forest", RandomForestRegressor),
    "mlp": _PipelineStep("MLP", _make_network_factory("MLPRegressor")),
    "cnn": _PipelineStep("CNN", _make_network_factory("CNNRegressor")),
}
EXTRACTORS = {
    "raw": _PipelineStep("raw values", Flatten),
    "mean_std": _PipelineStep("channel means and standard deviations", MeanDeviation),
    "spectral": _PipelineStep("frequency band energies", Spectral),
    "hog": _PipelineStep("HOG features", HOG),
}
# The description of each feature parameter, with `value` as a placeholder.
_FEATURE_PARAMETER_TEMPLATES = {
    "unskew": "skewed numbers log-transformed",
    "bands": "{value} bands",
    "octaves": "logarithmically spaced",
    "level": "with channel means",
    "cells": "{value} × {value} cells",
    "orientations": "{value} orientations",
    "signed": "signed gradients",
    "colour": "with colours",
}


@dataclass(frozen=True)
class Recipe:
    """A model with its features and parameters. Stored reports and bundles use the field names as keys."""

    model: str
    # A value of SampleKind.
    data: str = "table"
    # True for regression, False for classification.
    numeric: bool = False
    features: str = "raw"
    feature_params: dict[str, Any] = field(default_factory=dict)
    # The number of principal components to keep, or 0 for no PCA.
    components: int = 0
    # Whether LDA projects the features before the model.
    discriminants: bool = False
    params: dict[str, Any] = field(default_factory=dict)
    log_target: bool = False
    # Keyword arguments of `Adjusted`.
    adjustment: dict[str, float] = field(default_factory=dict)
    seed: int = 0

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def uses_raw_samples(self) -> bool:
        """Whether the pipeline has no preprocessing steps."""
        return self.model in ("majority", "cnn")

    @property
    def model_step(self) -> _PipelineStep:
        return (REGRESSORS if self.numeric else CLASSIFIERS)[self.model]

    def __str__(self) -> str:
        """Describe the recipe for students."""
        parts = [self.model_step.title + _format_parameters(self.params)]
        if not self.uses_raw_samples:
            features = "the table's columns" if self.data == "table" else EXTRACTORS[self.features].title
            parts[0] += f" on {features}{_format_parameters(self.feature_params)}"
        if self.components:
            parts.append(f"reduced to {self.components} principal components")
        if self.discriminants:
            parts.append("projected by LDA")
        if self.log_target:
            parts.append("fitted to log(1 + target)")
        if self.adjustment:
            effect = (
                "rare classes up-weighted" if "balance" in self.adjustment else "calibrated probabilities"
            )
            parts.append(f"with {effect}{_format_parameters(self.adjustment)}")
        return ", ".join(parts)


def build(recipe: Recipe | Mapping[str, Any]) -> Pipeline:
    """Return the unfitted scikit-learn pipeline of `recipe`, which may be a report's `recipe` dictionary."""
    recipe = recipe if isinstance(recipe, Recipe) else Recipe(**recipe)
    model = recipe.model_step.factory(**recipe.params)
    if "random_state" in model.get_params():
        model.set_params(random_state=recipe.seed)
    if recipe.log_target:
        model = TransformedTargetRegressor(model, func=np.log1p, inverse_func=np.expm1, check_inverse=False)
    if recipe.adjustment:
        model = Adjusted(model, **recipe.adjustment)
    return Pipeline([*_build_preprocessing_steps(recipe), ("model", model)])


def _build_preprocessing_steps(recipe: Recipe) -> list[tuple[str, Any]]:
    if recipe.uses_raw_samples:
        return []
    if recipe.data == "table":
        steps: list[tuple[str, Any]] = [("features", TableEncoder(**recipe.feature_params))]
    else:
        scaler = CommonScale() if (recipe.data, recipe.features) == ("image", "raw") else StandardScaler()
        steps = [
            ("features", EXTRACTORS[recipe.features].factory(**recipe.feature_params)),
            ("scale", scaler),
        ]
    if recipe.components:
        steps.append(("pca", PrincipalComponents(recipe.components, random_state=recipe.seed)))
    if recipe.discriminants:
        steps.append(("lda", LDA(shrinkage=0.3)))
    return steps


def _format_parameters(params: Mapping[str, Any]) -> str:
    """Return `params` in parentheses after a space, omitting False and None. Return '' if none is left."""
    texts = [
        _format_parameter(name, value)
        for name, value in params.items()
        if value is not False and value is not None
    ]
    return f" ({', '.join(texts)})" if texts else ""


def _format_parameter(name: str, value: Any) -> str:
    if template := _FEATURE_PARAMETER_TEMPLATES.get(name):
        return template.format(value=value)
    if isinstance(value, list | tuple):
        value = " + ".join(map(str, value)) or "none"
    return f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
