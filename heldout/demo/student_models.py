"""The models that the demo's teams train, simplest first, with randomly drawn hyperparameters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.fft import dct
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlcore.baselines import LDA

type ModelSampler = Callable[[Generator], tuple[str, Any]]
"""Draws a hyperparameter, and returns the submission's description and the unfitted model."""


def _create_sampler(description: str, values: list[Any], build_model: Callable[[Any], Any]) -> ModelSampler:
    """Return a sampler that draws one of `values`, and formats it into `description`."""

    def sample_model(rng: Generator) -> tuple[str, Any]:
        value = values[rng.integers(len(values))]
        return description.format(value), build_model(value)

    return sample_model


def _build_low_pass_lda(coefficient_count: int) -> Any:
    return make_pipeline(FunctionTransformer(lambda X: dct(X, norm="ortho")[:, :coefficient_count]), LDA())


def _build_gradient_boosting(tree_count: int) -> Any:
    return GradientBoostingClassifier(
        n_estimators=tree_count, learning_rate=0.2, max_features=0.4, min_samples_leaf=15, random_state=0
    )


TREE = _create_sampler(
    "Decision tree, depth {}", [4, 6, 9], lambda n: DecisionTreeClassifier(max_depth=n, random_state=0)
)
BAYES = _create_sampler(
    "Naive Bayes, smoothing {}", [0.001, 0.01, 0.1], lambda s: GaussianNB(var_smoothing=s)
)
KNN = _create_sampler("KNN, k = {}", [3, 5, 9, 15], lambda k: KNeighborsClassifier(k, algorithm="brute"))
SHRUNKEN_LDA = _create_sampler("LDA, shrinkage {}", [0.01, 0.1, 0.3], lambda value: LDA(shrinkage=value))
LOGISTIC = _create_sampler(
    "Logistic regression, C = {}", [0.01, 0.03, 0.1], lambda c: LogisticRegression(alpha=1 / c)
)

IMAGE_MODELS = [
    TREE,
    BAYES,
    SHRUNKEN_LDA,
    KNN,
    _create_sampler(
        "1-NN on {} principal components",
        [15, 25, 35],
        lambda n: make_pipeline(PCA(n), KNeighborsClassifier(1)),
    ),
    _create_sampler("RBF SVM, C = {}", [1, 2, 5, 10], lambda c: SVC(C=c)),
]
TABLE_MODELS = [
    KNN,
    TREE,
    BAYES,
    LOGISTIC,
    _create_sampler("Gradient boosting, {} trees", [10, 15, 20], _build_gradient_boosting),
    _create_sampler("Gradient boosting, {} trees", [25, 30, 40], _build_gradient_boosting),
]
SIGNAL_MODELS = [
    TREE,
    KNN,
    SHRUNKEN_LDA,
    LOGISTIC,
    _create_sampler("LDA on the lowest {} DCT coefficients", [32, 48, 64], _build_low_pass_lda),
    _create_sampler("LDA on the lowest {} DCT coefficients", [12, 14, 18], _build_low_pass_lda),
]
REGRESSION_MODELS = [
    _create_sampler(
        "Decision tree, depth {}", [2, 3, 5], lambda n: DecisionTreeRegressor(max_depth=n, random_state=0)
    ),
    _create_sampler("KNN, k = {}", [3, 5, 9, 15], KNeighborsRegressor),
    _create_sampler(
        "Kernel ridge, degree {}", [2, 3], lambda n: KernelRidge(alpha=3, kernel="poly", degree=n)
    ),
    _create_sampler("Ridge, alpha = {}", [0.1, 10, 50], Ridge),
    _create_sampler("Lasso, alpha = {}", [0.5, 1, 3], Lasso),
]


def select_model_sequence(samplers: list[ModelSampler], count: int, skill: float) -> list[ModelSampler]:
    """Return `count` evenly spaced items from the first fraction `skill` of `samplers`."""
    indices = np.linspace(0, skill * (len(samplers) - 1), count)
    return [samplers[round(index)] for index in indices]
