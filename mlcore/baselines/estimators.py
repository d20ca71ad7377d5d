"""Wrappers that adapt scikit-learn's classic models for use as baselines.

Stored training reports hold code that names these classes, their parameters and this module.
"""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    MultiOutputMixin,
    RegressorMixin,
    clone,
)
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted, validate_data


class _DelegatingEstimator(BaseEstimator):
    """An estimator that validates its input and passes it to the fitted `model_`."""

    model_: Any

    def _delegate(self, method_name: str, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return getattr(self.model_, method_name)(validate_data(self, X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        return self._delegate("predict", X)


class KNNClassifier(ClassifierMixin, _DelegatingEstimator):
    """A majority vote of the `k` nearest training samples, or of all of them if there are fewer."""

    def __init__(self, k: int = 15) -> None:
        self.k = k

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y)
        self.model_ = KNeighborsClassifier(min(self.k, len(X)), algorithm=_choose_neighbour_algorithm(X)).fit(
            X, y
        )
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._delegate("predict_proba", X)


class KNNRegressor(MultiOutputMixin, RegressorMixin, _DelegatingEstimator):
    """The mean target of the `k` nearest training samples, or of all of them if there are fewer."""

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        self.model_ = KNeighborsRegressor(min(self.k, len(X)), algorithm=_choose_neighbour_algorithm(X)).fit(
            X, y
        )
        return self


def _choose_neighbour_algorithm(X: np.ndarray) -> str:
    # A k-d tree is slower than brute force well below scikit-learn's own limit of 15 dimensions.
    return "kd_tree" if X.shape[1] <= 6 else "brute"


class LinearSVM(ClassifierMixin, _DelegatingEstimator):
    """A linear SVM with hinge loss, one-vs-rest for more than two classes.

    `predict_proba` returns the softmax of the margins, which ranks samples correctly but is not calibrated.
    """

    def __init__(self, C: float = 0.1, random_state: Any = 0) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y)
        # liblinear penalises the intercept like any weight, unless its constant feature is large.
        self.model_ = LinearSVC(
            C=self.C,
            loss="hinge",
            tol=0.1,
            max_iter=300,
            intercept_scaling=10,
            random_state=self.random_state,
        ).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        return self._delegate("decision_function", X)

    def predict_proba(self, X: Any) -> np.ndarray:
        margins = self.decision_function(X).astype(np.float64)
        return softmax(np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins, axis=1)


class PolynomialRidge(MultiOutputMixin, RegressorMixin, _DelegatingEstimator):
    """Ridge regression on all products of up to `degree` features."""

    def __init__(self, degree: int = 1, alpha: float = 1.0) -> None:
        self.degree = degree
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        expansion_steps = (
            [PolynomialFeatures(self.degree, include_bias=False), StandardScaler()] if self.degree > 1 else []
        )
        self.model_ = make_pipeline(*expansion_steps, Ridge(self.alpha)).fit(X, y)
        return self


class Adjusted(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that applies `adjust_probabilities` to the probabilities of `estimator`."""

    def __init__(
        self, estimator: Any, *, temperature: float = 1.0, smoothing: float = 0.0, balance: float = 0.0
    ) -> None:
        self.estimator = estimator
        self.temperature = temperature
        self.smoothing = smoothing
        self.balance = balance

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        self.classes_, class_counts = np.unique(np.asarray(y), return_counts=True)
        self.prior_ = class_counts / class_counts.sum()
        return self

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return adjust_probabilities(
            self.estimator_.predict_proba(X), self.prior_, self.temperature, self.smoothing, self.balance
        )

    def predict(self, X: Any) -> np.ndarray:
        class_indexes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indexes]


def adjust_probabilities(
    probabilities: np.ndarray,
    prior: np.ndarray,
    temperature: float = 1.0,
    smoothing: float = 0.0,
    balance: float = 0.0,
) -> np.ndarray:
    """Return `probabilities` after temperature scaling, class balancing and smoothing.

    A `temperature` above 1 flattens them. `balance` is the power of `prior` that is divided out: 1 treats all
    classes as equally common. `smoothing` is the weight with which `prior` is mixed into the result.
    """
    log_probabilities = np.log(probabilities.astype(np.float64).clip(1e-300))
    scaled = softmax(log_probabilities / temperature - balance * np.log(prior), axis=1)
    return (1 - smoothing) * scaled + smoothing * prior
