"""The predictions of scikit-learn models trained on real data, from which simulated classes are drawn."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets, ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.base import BaseEstimator, is_classifier
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from mlcore.baselines import LDA, PolynomialRidge
from mlcore.datasets import load_task
from mlcore.features import HOG, MeanDeviation, Spectral, TableEncoder


@dataclass(frozen=True)
class FeatureDataset:
    """The first `train_count` rows of `targets` and of each feature matrix are the training set."""

    targets: np.ndarray
    train_count: int
    starter_features: np.ndarray
    feature_sets: list[np.ndarray]
    """The matrices among which teams choose. Stock models use the first."""

    @property
    def is_regression(self) -> bool:
        return self.targets.dtype.kind == "f"


@dataclass(frozen=True)
class ModelPool:
    """Test-set predictions: class probabilities, or numbers."""

    truth: np.ndarray
    stock: list[np.ndarray]
    """Of the starter script's model, and then of `list_stock_models`."""
    custom: list[np.ndarray]
    """Of models whose features, family, hyperparameters and training rows were drawn independently."""


def _get_directory(name: str) -> Path:
    return Path(os.environ["HELDOUT_REAL_DATA"]) / name


def _encode_labels(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels.astype(str), return_inverse=True)[1]


def _load_samples(name: str, train: str, test: str, **options: object) -> tuple[object, np.ndarray, int]:
    """Return the training and test samples together, their targets, and the training row count."""
    directory = _get_directory(name)
    labels = None if "target" in options else directory / "y_train.csv"
    task = load_task(train=directory / train, test=directory / test, labels=labels, **options)
    solution = pd.read_csv(directory / "solution.csv", dtype=str, index_col=0)
    targets = np.concatenate([task.y.astype(str), solution.iloc[:, 0][task.test_ids].to_numpy(str)])
    concatenate = pd.concat if isinstance(task.X, pd.DataFrame) else np.concatenate
    return concatenate([task.X, task.X_test]), targets, len(task.y)


def _reduce_dimensions(features: np.ndarray, count: int) -> np.ndarray:
    return PCA(count, random_state=0).fit_transform(features.reshape(len(features), -1).astype(float))


def _load_images(name: str, train: str, test: str) -> FeatureDataset:
    images, targets, train_count = _load_samples(name, train, test)
    gradients = HOG(colour=True).fit_transform(images)
    feature_sets = [
        _reduce_dimensions(features, count) for features in (images, gradients) for count in (50, 30)
    ]
    return FeatureDataset(_encode_labels(targets), train_count, gradients, feature_sets)


def _load_table(name: str, target: str, transform: Callable[[np.ndarray], np.ndarray]) -> FeatureDataset:
    table, targets, train_count = _load_samples(name, "train.csv", "test.csv", target=target)
    columns = np.random.default_rng(0).permutation(table.columns)
    # Teams drop different columns: each further set lacks a fifth of them.
    tables = [table, *(table.drop(columns=dropped) for dropped in np.array_split(columns, 5)[:3])]
    feature_sets = [TableEncoder().fit(subset[:train_count]).transform(subset) for subset in tables]
    return FeatureDataset(transform(targets), train_count, feature_sets[0], feature_sets)


def _load_robot_terrain() -> FeatureDataset:
    signals, targets, train_count = _load_samples("robot-terrain", "X_train.npy", "X_test.npy")
    moments, spectra = MeanDeviation().fit_transform(signals), Spectral().fit_transform(signals)
    feature_sets = [moments, spectra, np.hstack([moments, spectra]), _reduce_dimensions(spectra, 20)]
    return FeatureDataset(_encode_labels(targets), train_count, moments, feature_sets)


def _split_in_half(features: np.ndarray, targets: np.ndarray) -> FeatureDataset:
    order = np.random.default_rng(0).permutation(len(targets))
    features = features[order]
    reduced = _reduce_dimensions(StandardScaler().fit_transform(features), features.shape[1] * 2 // 3)
    return FeatureDataset(targets[order], len(targets) // 2, features, [features, reduced])


def _load_robot_surface() -> FeatureDataset:
    table = pd.read_csv(_get_directory("robot-surface-2019") / "labelled.csv")
    return _split_in_half(table.iloc[:, 3:].to_numpy(), _encode_labels(table["Surface"].to_numpy()))


LOADERS: dict[str, Callable[[], FeatureDataset]] = {
    "digits": lambda: _load_images("digits", "X_train.npy", "X_test.npy"),
    "robot terrain": _load_robot_terrain,
    "titanic": lambda: _load_table("titanic", "Survived", _encode_labels),
    "house prices": lambda: _load_table("house-prices", "SalePrice", lambda y: np.log1p(y.astype(float))),
    "cifar": lambda: _load_images("cifar", "train.zip", "test.zip"),
    "robot surface": _load_robot_surface,
    # These two ship with scikit-learn.
    "small digits": lambda: _split_in_half(*datasets.load_digits(return_X_y=True)),
    "diabetes": lambda: _split_in_half(*datasets.load_diabetes(return_X_y=True)),
}


def list_stock_models(is_regression: bool) -> list[BaseEstimator]:
    """Return tutorial models, most popular first. Teams that choose the same one get the same file."""
    if is_regression:
        return [
            linear_model.LinearRegression(),
            neighbors.KNeighborsRegressor(),
            ensemble.RandomForestRegressor(random_state=42),
            ensemble.GradientBoostingRegressor(random_state=0),
            svm.SVR(),
        ]
    return [
        linear_model.LogisticRegression(),
        neighbors.KNeighborsClassifier(),
        ensemble.RandomForestClassifier(random_state=42),
        LinearDiscriminantAnalysis(),
        naive_bayes.GaussianNB(),
    ]


def draw_custom_model(is_regression: bool, rng: np.random.Generator) -> BaseEstimator:
    """Return an unfitted model of one of seven families, with random hyperparameters."""
    strength = float(f"{10 ** rng.uniform(-1.5, 1.5):.2g}")
    seed_options = {"random_state": int(rng.integers(10_000))}
    ensemble_options = {
        "n_estimators": int(rng.choice([20, 30, 50])),
        "max_depth": int(rng.integers(5, 16)),
        **seed_options,
    }
    neighbour_options = {
        "n_neighbors": int(rng.integers(3, 30)),
        "weights": str(rng.choice(["uniform", "distance"])),
    }
    network_options = {
        "hidden_layer_sizes": int(rng.integers(16, 64)),
        "solver": "lbfgs",
        "max_iter": 40,
        **seed_options,
    }
    tree_options = {
        "max_depth": int(rng.integers(5, 14)),
        "min_samples_leaf": int(rng.integers(1, 8)),
        **seed_options,
    }
    pairs = [
        (linear_model.LogisticRegression(alpha=1 / strength), linear_model.Ridge(strength)),
        (
            neighbors.KNeighborsClassifier(**neighbour_options),
            neighbors.KNeighborsRegressor(**neighbour_options),
        ),
        (
            ensemble.RandomForestClassifier(**ensemble_options),
            ensemble.RandomForestRegressor(max_features=0.3, **ensemble_options),
        ),
        (
            ensemble.ExtraTreesClassifier(**ensemble_options),
            ensemble.GradientBoostingRegressor(subsample=0.8, max_features=0.3, **seed_options),
        ),
        (neural_network.MLPClassifier(**network_options), neural_network.MLPRegressor(**network_options)),
        (tree.DecisionTreeClassifier(**tree_options), tree.DecisionTreeRegressor(**tree_options)),
        (svm.SVC(C=10 * strength), svm.SVR(C=10 * strength)),
    ]
    return pairs[rng.integers(len(pairs))][is_regression]


@cache
def load_dataset(name: str) -> FeatureDataset:
    """Return the dataset `name` of `LOADERS`, which is loaded once."""
    return LOADERS[name]()


def train_pool(dataset_name: str, seed: int, model_count: int) -> ModelPool:
    """Train the stock models and `model_count` custom ones on the dataset of that name in `LOADERS`."""
    dataset, rng = load_dataset(dataset_name), np.random.default_rng([seed, *dataset_name.encode()])
    all_rows = np.arange(dataset.train_count)

    def fit_and_predict(model: BaseEstimator, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        features = StandardScaler().fit(features[rows]).transform(features)
        with warnings.catch_warnings(action="ignore"):
            model.fit(features[rows], dataset.targets[rows])
        test_features = features[dataset.train_count :]
        if not is_classifier(model):
            return model.predict(test_features)
        if hasattr(model, "predict_proba"):
            return model.predict_proba(test_features)
        margins = model.decision_function(test_features)
        return softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1)

    starter_model = PolynomialRidge() if dataset.is_regression else LDA()
    stock = [fit_and_predict(starter_model, dataset.starter_features, all_rows)]
    for model in list_stock_models(dataset.is_regression):
        stock.append(fit_and_predict(model, dataset.feature_sets[0], all_rows))
    custom = []
    for _ in range(model_count):
        # Half of the teams train on every row, and half keep a fifth back for validation.
        rows = all_rows if rng.random() < 0.5 else rng.permutation(all_rows)[: len(all_rows) * 4 // 5]
        features = dataset.feature_sets[rng.integers(len(dataset.feature_sets))]
        custom.append(fit_and_predict(draw_custom_model(dataset.is_regression, rng), features, rows))
    return ModelPool(dataset.targets[dataset.train_count :], stock, custom)
