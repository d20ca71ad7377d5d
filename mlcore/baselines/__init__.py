"""Baseline models as scikit-learn estimators, and a search that tunes them on the training data.

The imports are lazy, so that the catalogue can be read without loading scikit-learn or PyTorch.
"""

from mlcore.baselines.catalogue import FEATURES, MODELS
from mlcore.baselines.exceptions import Unsuitable
lazy from mlcore.baselines.estimators import KNNClassifier, KNNRegressor, LinearSVM, PolynomialRidge
lazy from mlcore.baselines.lda import LDA, fisher_score, project
lazy from mlcore.baselines.networks import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor
lazy from mlcore.baselines.recipe import Recipe, build
lazy from mlcore.baselines.report import TrainingReport
lazy from mlcore.baselines.submissions import submission_csv
lazy from mlcore.baselines.training import TrainedBaseline, train
lazy from mlcore.baselines.validation import fit, folds, validate

__all__ = [
    "FEATURES",
    "LDA",
    "MODELS",
    "CNNClassifier",
    "CNNRegressor",
    "KNNClassifier",
    "KNNRegressor",
    "LinearSVM",
    "MLPClassifier",
    "MLPRegressor",
    "PolynomialRidge",
    "Recipe",
    "TrainedBaseline",
    "TrainingReport",
    "Unsuitable",
    "build",
    "fisher_score",
    "fit",
    "folds",
    "project",
    "submission_csv",
    "train",
    "validate",
]  # fmt: skip
