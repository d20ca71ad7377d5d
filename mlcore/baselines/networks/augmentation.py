"""Data augmentations, and a test of which ones preserve the targets.

A batch has the shape samples × channels × height × width. A signal has a height of 1.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor
from torch.nn import functional

from mlcore.features import HOG, Spectral

MAX_PROBE_ROWS = 2000
# An augmentation is unsafe if it lowers the probe model's explained variance by more than this share.
MAX_EXPLAINED_VARIANCE_LOSS = 0.05


def mirror_batch(batch: Tensor) -> Tensor:
    """Flip each sample horizontally with probability 0.5."""
    return torch.where(torch.rand(len(batch), 1, 1, 1).to(batch.device) < 0.5, batch.flip(3), batch)


def shift_batch(batch: Tensor) -> Tensor:
    """Shift signals by up to an eighth of their length, and images by up to a sixteenth of their size."""
    sample_count, _, height, width = batch.shape
    max_shift_y = (height + 8) // 16
    max_shift_x = width // 8 if height == 1 else (width + 8) // 16
    padded = functional.pad(
        batch, (max_shift_x, max_shift_x, max_shift_y, max_shift_y), mode="reflect"
    ).permute(0, 2, 3, 1)
    rows = torch.randint(2 * max_shift_y + 1, (sample_count, 1, 1)) + torch.arange(height)[:, None]
    columns = torch.randint(2 * max_shift_x + 1, (sample_count, 1, 1)) + torch.arange(width)
    return padded[torch.arange(sample_count)[:, None, None], rows, columns].permute(0, 3, 1, 2)


def offset_batch(batch: Tensor) -> Tensor:
    """Add a random constant to each channel, scaled by the deviation of its mean across the samples."""
    channel_means = batch.mean(dim=(2, 3), keepdim=True)
    return batch + channel_means.std(dim=0) * torch.randn(channel_means.shape).to(batch.device)


AUGMENTATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "shift": shift_batch,
    "mirror": mirror_batch,
    "offset": offset_batch,
}


def to_batch(samples: np.ndarray) -> Tensor:
    """Convert signals, with or without a channel axis, or channels-last images to a batch."""
    values = torch.tensor(np.ascontiguousarray(samples), dtype=torch.float32)
    if values.ndim == 4:
        return values.permute(0, 3, 1, 2)
    return values.reshape(len(values), -1, 1, values.shape[-1])


def find_safe_augmentations(
    samples: np.ndarray, targets: np.ndarray, groups: np.ndarray | None = None, *, numeric: bool = False
) -> tuple[str, ...]:
    """Return the names of the augmentations that preserve `targets`.

    An augmentation is safe if a linear probe model that is trained on augmented samples predicts the original
    samples as well as before. Mirroring is safe for photographs and unsafe for digits. A shift in time is
    unsafe if the phase of a signal determines its target. `numeric` says that `targets` are not classes.
    """
    rows = np.random.default_rng(0).permutation(len(samples))[:MAX_PROBE_ROWS]
    batch = to_batch(samples[rows])
    truth = targets[rows] if numeric else targets[rows, None] == np.unique(targets)
    groups = rows if groups is None or len(np.unique(groups[rows])) < 2 else groups[rows]
    folds = list(GroupKFold(min(4, len(np.unique(groups)))).split(rows, groups=groups))
    original_features = _extract_probe_features(batch)

    def score_probe(training_features: np.ndarray) -> float:
        return _compute_explained_variance(
            training_features, original_features, truth.astype(np.float32), folds
        )

    # A shift of one or two pixels rarely changes an image's class, but may change a numeric target.
    is_image = samples.ndim == 4
    safe_names = ["shift"] if is_image and not numeric else []
    reference_score = score_probe(original_features)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        for name in ["mirror"] if is_image else ["shift", "offset"]:
            score = score_probe(_extract_probe_features(AUGMENTATIONS[name](batch)))
            if score >= reference_score - MAX_EXPLAINED_VARIANCE_LOSS * abs(reference_score):
                safe_names.append(name)
    return tuple(safe_names)


def _extract_probe_features(batch: Tensor) -> np.ndarray:
    if batch.shape[2] > 1:
        return HOG(4, colour=True).transform(batch.permute(0, 2, 3, 1).numpy())
    _, channel_count, _, length = batch.shape
    downsampled = functional.adaptive_avg_pool2d(batch, (1, min(length, max(1, 512 // channel_count))))
    band_energies = Spectral(min(16, max(1, 512 // channel_count)), level=True).transform(
        batch[:, :, 0].numpy()
    )
    return np.hstack([band_energies, downsampled.flatten(1).numpy()])


def _compute_explained_variance(
    training_features: np.ndarray,
    validation_features: np.ndarray,
    truth: np.ndarray,
    folds: Sequence[tuple[np.ndarray, np.ndarray]],
) -> float:
    """Return the variance of `truth` that ridge regression explains in cross-validation."""
    predicted = np.empty_like(truth)
    for train_rows, validation_rows in folds:
        probe = make_pipeline(StandardScaler(), Ridge(alpha=training_features.shape[1]))
        probe.fit(training_features[train_rows], truth[train_rows])
        predictions = probe.predict(validation_features[validation_rows])
        predicted[validation_rows] = predictions.reshape(truth[validation_rows].shape)
    return float(truth.var(axis=0).mean() - ((predicted - truth) ** 2).mean())
