"""CNN and MLP estimators for classification and regression."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn
from torch.nn import functional

from mlcore.baselines.networks.augmentation import AUGMENTATIONS, to_batch
from mlcore.baselines.networks.layers import (
    build_image_network,
    build_perceptron,
    build_signal_network,
    count_training_operations,
)
from mlcore.baselines.networks.optimiser import MuonAdamOptimiser

BATCH_SIZE = 64
# An epoch passes over a very small training set several times.
MIN_EPOCH_STEPS = 8

# Called after each training step with the completed fraction, from 0 to 1.
type FitProgressCallback = Callable[[float], None]


class _NetworkEstimator(BaseEstimator):
    """The training loop and inference that the CNN and the MLP share.

    Training stops after `epochs` epochs or `gflops` billion operations. It never depends on elapsed time, so
    the result does not depend on the machine's load.
    """

    epochs: int
    gflops: float
    random_state: Any
    members = 1
    _learning_rate: float

    def _to_tensor(self, X: np.ndarray) -> Tensor:
        raise NotImplementedError

    def _build_network(self, shape: tuple[int, ...], output_count: int) -> nn.Module:
        raise NotImplementedError

    def _augment_batch(self, batch: Tensor) -> Tensor:
        return batch

    def _list_prediction_views(self, batch: Tensor) -> list[Tensor]:
        """Return the variants of `batch` whose outputs are averaged in prediction."""
        return [batch]

    def _train_networks(
        self,
        X: np.ndarray,
        targets: Tensor,
        output_count: int,
        loss: Callable[..., Tensor],
        progress: FitProgressCallback | None,
    ) -> None:
        self._fit_scaling(X)
        shape = tuple(self._to_tensor(X[:1]).shape[1:])
        batch_size = min(BATCH_SIZE, len(X))
        with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
            torch.manual_seed(check_random_state(self.random_state).randint(2**31))
            self.networks_ = nn.ModuleList(
                self._build_network(shape, output_count) for _ in range(self.members)
            )
            step_operations = self.members * count_training_operations(self.networks_[0], shape, batch_size)
            epoch_steps = max(MIN_EPOCH_STEPS, len(X) / batch_size)
            self.n_steps_ = math.ceil(min(self.epochs * epoch_steps, self.gflops * 1e9 / step_operations))
            steps = chain.from_iterable(
                self._iter_training_steps(network, X, targets, loss) for network in self.networks_
            )
            for step_count, _ in enumerate(steps, 1):
                if progress:
                    progress(step_count / (self.members * self.n_steps_))

    def _iter_training_steps(
        self, network: Any, X: np.ndarray, targets: Tensor, loss: Callable[..., Tensor]
    ) -> Iterator[None]:
        """Train `network`, and yield after each optimiser step."""
        device = _get_device()
        network.to(device, memory_format=torch.channels_last).train()
        optimiser = MuonAdamOptimiser(network, self.n_steps_, self._learning_rate)
        batches = _iter_shuffled_batches(len(X), min(BATCH_SIZE, len(X)))
        for step, rows in enumerate(islice(batches, self.n_steps_)):
            batch = self._augment_batch(self._scale_input(X[rows.numpy()]).to(device))
            loss(network(batch), targets[rows].to(device)).backward()
            optimiser.step(step)
            network.zero_grad()
            yield
        network.cpu().eval()

    def _fit_scaling(self, X: np.ndarray) -> None:
        subsample = self._to_tensor(X[:: max(1, len(X) // 2000)]).double()
        axes = (0, *range(2, subsample.ndim))
        deviation = subsample.std(dim=axes, keepdim=True)
        self.mean_ = subsample.mean(dim=axes, keepdim=True).float()
        self.scale_ = torch.where(deviation > 0, deviation, 1).float()

    def _scale_input(self, X: np.ndarray) -> Tensor:
        return (self._to_tensor(X) - self.mean_) / self.scale_

    @torch.no_grad()
    def _compute_outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, allow_nd=True, reset=False)
        device = _get_device()
        networks = self.networks_.to(device)
        outputs = []
        for rows in gen_batches(len(X), BATCH_SIZE):
            # Padding to a fixed batch size selects the same kernels, so an output does not depend on the
            # other samples.
            batch = self._scale_input(X[np.arange(rows.start, rows.start + BATCH_SIZE) % len(X)]).to(device)
            views = torch.stack(
                [network(view) for network in networks for view in self._list_prediction_views(batch)]
            )
            outputs.append(views.mean(dim=0)[: rows.stop - rows.start].cpu())
        networks.cpu()
        return torch.cat(outputs).double().numpy()


class _NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    def fit(self, X: Any, y: Any, progress: FitProgressCallback | None = None) -> Self:
        X, y = validate_data(self, X, y, allow_nd=True, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, class_codes = np.unique(y, return_inverse=True)
        loss = nn.CrossEntropyLoss(label_smoothing=0.1)
        self._train_networks(X, torch.tensor(class_codes), len(self.classes_), loss, progress)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._compute_outputs(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        class_indexes = self._compute_outputs(X).argmax(axis=1)
        return self.classes_[class_indexes]


class _NetworkRegressor(MultiOutputMixin, RegressorMixin, _NetworkEstimator):
    def fit(self, X: Any, y: Any, progress: FitProgressCallback | None = None) -> Self:
        X, y = validate_data(
            self, X, y, allow_nd=True, ensure_min_samples=2, multi_output=True, y_numeric=True
        )
        self.target_shape_ = y.shape[1:]
        self.target_scaler_ = StandardScaler()
        targets = torch.tensor(self.target_scaler_.fit_transform(y.reshape(len(y), -1)), dtype=torch.float32)
        self._train_networks(X, targets, targets.shape[1], functional.mse_loss, progress)
        return self

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._compute_outputs(X)
        return self.target_scaler_.inverse_transform(outputs).reshape(-1, *self.target_shape_)


class _CNN(_NetworkEstimator):
    _learning_rate = 0.01

    def __init__(
        self,
        *,
        augment: tuple[str, ...] = (),
        width: int = 32,
        members: int = 1,
        epochs: int = 30,
        gflops: float = 4000,
        random_state: Any = 0,
    ) -> None:
        self.augment = augment
        self.width = width
        self.members = members
        self.epochs = epochs
        self.gflops = gflops
        self.random_state = random_state

    def _to_tensor(self, X: np.ndarray) -> Tensor:
        return to_batch(X)

    def _build_network(self, shape: tuple[int, ...], output_count: int) -> nn.Module:
        if unknown_names := set(self.augment) - set(AUGMENTATIONS):
            raise ValueError(
                f"Unknown augmentation {unknown_names.pop()!r}. Choose from {', '.join(AUGMENTATIONS)}."
            )
        build_network = build_signal_network if shape[1] == 1 else build_image_network
        return build_network(shape, output_count, self.width, keep_position="shift" not in self.augment)

    def _augment_batch(self, batch: Tensor) -> Tensor:
        for name in self.augment:
            batch = AUGMENTATIONS[name](batch)
        return batch.contiguous(memory_format=torch.channels_last)

    def _list_prediction_views(self, batch: Tensor) -> list[Tensor]:
        return [batch, batch.flip(3)] if "mirror" in self.augment else [batch]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class _MLP(_NetworkEstimator):
    _learning_rate = 0.003

    def __init__(
        self,
        *,
        hidden: tuple[int, ...] = (128, 64),
        dropout: float = 0.3,
        epochs: int = 20,
        gflops: float = 300,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.dropout = dropout
        self.epochs = epochs
        self.gflops = gflops
        self.random_state = random_state

    def _to_tensor(self, X: np.ndarray) -> Tensor:
        # All inputs share one channel and one scale, because standardising a rare category creates outliers.
        return torch.tensor(np.ascontiguousarray(X), dtype=torch.float32).reshape(len(X), 1, -1)

    def _build_network(self, shape: tuple[int, ...], output_count: int) -> nn.Module:
        return nn.Sequential(
            nn.Flatten(), build_perceptron(shape[1], self.hidden, output_count, self.dropout)
        )


class CNNClassifier(_NetworkClassifier, _CNN):
    """A CNN: 1-D for samples × channels × time, 2-D for samples × height × width × channels.

    Greyscale images need a last axis of length 1. `augment` holds any of "shift", "mirror" and "offset";
    `find_safe_augmentations` returns those that the data allows. Without "shift", the network has no global
    pooling and so is sensitive to position. `members` is the number of networks, which share the `gflops`
    budget and whose outputs are averaged.
    """


class CNNRegressor(_NetworkRegressor, _CNN):
    """`CNNClassifier` for one or more numeric targets."""


class MLPClassifier(_NetworkClassifier, _MLP):
    """A multi-layer perceptron with dropout, which scikit-learn's lacks. Standardise its inputs first."""


class MLPRegressor(_NetworkRegressor, _MLP):
    """`MLPClassifier` for one or more numeric targets."""


def _iter_shuffled_batches(row_count: int, batch_size: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(row_count)[: row_count - row_count % batch_size].split(batch_size)


def _get_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
