"""The classic estimators and LDA."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import check_estimator

from mlcore.baselines import (
    LDA,
    KNNClassifier,
    KNNRegressor,
    LinearSVM,
    PolynomialRidge,
    fisher_score,
    project,
)
from mlcore.baselines.estimators import Adjusted


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [LDA(), KNNClassifier(), KNNRegressor(), LinearSVM(), PolynomialRidge(2), Adjusted(LDA(), temperature=2)],
    ids=repr,
)
def test_estimator_passes_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_lda_without_shrinkage_finds_fisher_direction():
    rng = np.random.default_rng(0)
    first, second = (rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4)) + shift for shift in (0, 1))
    fisher_direction = np.linalg.solve(
        np.cov(first.T) + np.cov(second.T), first.mean(axis=0) - second.mean(axis=0)
    )
    X, y = np.vstack([first, second]), np.repeat([0, 1], 60)

    def compute_cosine(shrinkage):
        direction = LDA(shrinkage).fit(X, y).directions_[:, 0]
        return (
            abs(direction @ fisher_direction) / np.linalg.norm(direction) / np.linalg.norm(fisher_direction)
        )

    assert compute_cosine(0) == pytest.approx(1, abs=1e-12)
    assert compute_cosine(0.9) < 0.99


def test_lda_fits_classes_with_zero_variance():
    X, y = np.repeat(np.eye(3), 4, axis=0), np.repeat(["a", "b", "c"], 4)
    assert LDA().fit(X, y).score(X, y) == 1


def test_fisher_score_equals_scaled_f_statistic():
    X, y = load_iris(return_X_y=True)
    np.testing.assert_allclose(fisher_score(X, y), f_classif(X, y)[0] * 2 / 147)
    assert fisher_score(np.ones(150), y).tolist() == [0]


def test_project_separates_classes_with_lda_but_not_pca():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = np.column_stack([y + rng.normal(0, 0.1, 200), rng.normal(0, 3, 200)])
    assert fisher_score(project(X, y, "lda", 1), y)[0] > 10
    assert fisher_score(project(X, y, "pca", 1), y)[0] < 0.1


def test_polynomial_ridge_recovers_cubic():
    x = np.linspace(-2, 2, 50)[:, None]
    model = PolynomialRidge(3, alpha=1e-9).fit(x, x[:, 0] ** 3 - x[:, 0])
    assert model.predict([[3.0]]) == pytest.approx(24)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_catalogue_and_datasets_import_no_model_library():
    result = run_python(
        "import sys, mlcore.baselines.catalogue, mlcore.datasets\n"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert result.stdout == "set()\n"


def test_network_import_without_pytorch_explains_installation():
    result = run_python("import sys; sys.modules['torch'] = None; from mlcore.baselines import CNNClassifier")
    assert "Unsuitable" in result.stderr
    assert "pip install torch" in result.stderr
