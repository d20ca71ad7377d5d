"""Linear discriminant analysis as a classifier, a projection and a feature score."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class LDA(ClassifierMixin, TransformerMixin, BaseEstimator):
    """LDA with the covariance shrunk towards a multiple of the identity by `shrinkage`, from 0 to 1.

    A `shrinkage` of 0 is Fisher's LDA. `transform` projects onto the `n_components` directions that best
    separate the classes, which are the columns of `directions_`. Their number is less than the number of
    classes.
    """

    def __init__(self, shrinkage: float = 0.1, n_components: int | None = None) -> None:
        self.shrinkage = shrinkage
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("LDA needs two or more classes, and the data has one class.")
        self.mean_ = X.mean(axis=0)
        centred = X - self.mean_
        max_components = min(len(self.classes_) - 1, X.shape[1])
        # Only the eigen solver supports both shrinkage and projection. The SVD solver inverts no matrix.
        options = {"solver": "eigen", "shrinkage": self.shrinkage} if self.shrinkage else {"solver": "svd"}
        self.model_ = LinearDiscriminantAnalysis(**options)
        try:
            self.model_.fit(centred, y)
        except np.linalg.LinAlgError:
            # The within-class covariance is zero. Slight noise makes this a nearest-mean classifier.
            noise = check_random_state(0).normal(scale=1e-6 * (centred.std() or 1), size=X.shape)
            self.model_.fit(centred + noise, y)
        self.directions_ = self.model_.scalings_[
            :, : min(self.n_components or max_components, max_components)
        ]
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._centre_samples(X) @ self.directions_

    def predict(self, X: Any) -> np.ndarray:
        centred = self._centre_samples(X)
        return self.model_.predict(centred)

    def predict_proba(self, X: Any) -> np.ndarray:
        centred = self._centre_samples(X)
        return self.model_.predict_proba(centred)

    def _centre_samples(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) - self.mean_


def fisher_score(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return the ratio of between-class to within-class variance for each column of `X`."""
    values = np.asarray(X, dtype=np.float64).reshape(len(np.asarray(y)), -1)
    _, class_codes, class_counts = np.unique(y, return_inverse=True, return_counts=True)
    class_means = np.stack([values[class_codes == code].mean(axis=0) for code in range(len(class_counts))])
    between_variance = class_counts @ (class_means - values.mean(axis=0)) ** 2
    within_variance = ((values - class_means[class_codes]) ** 2).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.ptp(values, axis=0) > 0, between_variance / within_variance, 0.0)


def project(
    X: ArrayLike, y: ArrayLike, method: Literal["lda", "pca"] = "lda", dimensions: int = 2
) -> np.ndarray:
    """Return `X` projected to `dimensions` dimensions.

    The `method` "pca" maximises variance, and "lda" the separation of the classes in `y`.
    """
    transformers = {"lda": LDA(n_components=dimensions), "pca": PCA(dimensions, random_state=0)}
    return transformers[method].fit_transform(np.asarray(X).reshape(len(np.asarray(y)), -1), y)
