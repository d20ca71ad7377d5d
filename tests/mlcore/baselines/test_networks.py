"""The CNN and the MLP, and the choice of augmentations."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator

from mlcore.baselines import build, train
from mlcore.datasets import Task

torch = pytest.importorskip("torch")
networks = pytest.importorskip("mlcore.baselines.networks")


@pytest.fixture(autouse=True)
def single_thread():
    with networks.limit_torch_threads(1):
        yield


@pytest.fixture
def short_epochs(monkeypatch):
    """Make an epoch a single pass over the data, which is several times faster on small inputs."""
    monkeypatch.setattr("mlcore.baselines.networks.estimators.MIN_EPOCH_STEPS", 1)


@pytest.mark.usefixtures("short_epochs")
@pytest.mark.parametrize(
    "estimator",
    [
        networks.CNNClassifier(width=4, epochs=5),
        networks.CNNRegressor(width=8, epochs=8),
        networks.MLPClassifier(epochs=5),
        networks.MLPRegressor(epochs=8),
    ],
    ids=repr,
)
def test_network_passes_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


def make_tones(*, has_fixed_phase, sample_count=400):
    rng = np.random.default_rng(0)
    y = np.arange(sample_count) % 2
    phase = 0 if has_fixed_phase else rng.uniform(0, 2 * np.pi, (sample_count, 1))
    clean = y[:, None] * np.sin(0.9 * np.arange(48) + phase) * (0.6 if has_fixed_phase else 1.5)
    return (clean + rng.normal(size=clean.shape))[:, None].astype(np.float32), y


def test_find_safe_augmentations_allows_shift_only_for_random_phase():
    assert "shift" in networks.find_safe_augmentations(*make_tones(has_fixed_phase=False))
    assert "shift" not in networks.find_safe_augmentations(*make_tones(has_fixed_phase=True))


def test_find_safe_augmentations_rejects_offset_if_mean_determines_class():
    X, y = make_tones(has_fixed_phase=False)
    assert "offset" in networks.find_safe_augmentations(X, y)
    assert "offset" not in networks.find_safe_augmentations(X[::2] + y[:200, None, None], y[:200])


def test_find_safe_augmentations_allows_mirror_only_for_symmetric_classes():
    digits = load_digits()
    images = digits.images[:600, :, :, None]
    assert "mirror" not in networks.find_safe_augmentations(images, digits.target[:600])
    symmetric = images + images[:, :, ::-1]
    assert "mirror" in networks.find_safe_augmentations(symmetric, digits.target[:600])


def test_cnn_is_deterministic_and_preserves_global_rng_state():
    X, y = make_tones(has_fixed_phase=False, sample_count=64)
    state = torch.get_rng_state()
    first, repeated, other = (
        networks.CNNClassifier(augment=("shift",), epochs=1, random_state=seed).fit(X, y).predict_proba(X)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_cnn_limits_steps_by_gflops():
    X, y = make_tones(has_fixed_phase=False, sample_count=64)
    steps = [networks.CNNClassifier(epochs=1000, gflops=gflops).fit(X, y).n_steps_ for gflops in (2, 4)]
    assert steps[0] < steps[1] <= 2 * steps[0] < 30


def test_cnn_classifies_digit_images():
    digits = load_digits()
    images = digits.images[..., None]
    model = networks.CNNClassifier(width=8, epochs=4).fit(images[:1200], digits.target[:1200])
    assert model.score(images[1200:], digits.target[1200:]) > 0.9


def test_network_repeats_small_data_within_an_epoch():
    X, y = make_tones(has_fixed_phase=False, sample_count=64)
    assert networks.MLPClassifier(epochs=1).fit(X, y).n_steps_ == networks.estimators.MIN_EPOCH_STEPS


@pytest.mark.usefixtures("short_epochs", "two_folds")
@pytest.mark.parametrize("model", ["cnn", "mlp"])
def test_build_reproduces_trained_network_from_report(model):
    X, y = make_tones(has_fixed_phase=False, sample_count=200)
    task = Task(X[:100], y[:100], X[100:], [str(i) for i in range(100)])
    trained = train(
        model, task, metric="log_loss", features="raw" if model == "cnn" else "spectral", threads=1
    )
    assert trained.pipeline.score(X[100:], y[100:]) > 0.9
    rebuilt = build(trained.report.recipe).fit(task.X, task.y)
    assert np.array_equal(rebuilt.predict_proba(task.X_test), trained.pipeline.predict_proba(task.X_test))
