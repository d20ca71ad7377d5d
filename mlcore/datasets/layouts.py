"""Detects what the axes of an array mean, and converts it to a table, signals or images."""

import math

import numpy as np
lazy import pandas as pd

from mlcore.datasets.limits import MAX_IMAGE_SIDE_PIXELS, check_array_bytes
from mlcore.exceptions import InvalidFile
lazy from mlcore.datasets.task import Samples

LAYOUTS = {
    "table": "samples × unrelated columns",
    "signal": "samples × channels × time",
    "signal-channels-last": "samples × time × channels",
    "image": "samples × height × width, then any colour channels",
    "image-channels-first": "samples × colour channels × height × width",
}
COLOUR_CHANNEL_COUNTS = (1, 3, 4)
# A 2-D array with fewer columns is always guessed to be a table.
MIN_FLATTENED_COLUMNS = 32


def guess_layout(values: np.ndarray, notes: list[str]) -> str:
    """Return the key of LAYOUTS that fits `values`. Raises InvalidFile if the shape is ambiguous.

    A 2-D array that is not read as a table is reported in `notes`.
    """
    shape = values.shape[1:]
    if len(shape) == 1:
        if (layout := _guess_flat_layout(values)) != "table":
            kind = "a signal" if layout == "signal" else "an image"
            notes.append(f"Read each row as {kind}. If the columns are unrelated, choose the layout 'table'.")
        return layout
    if len(shape) == 2:
        short_side, long_side = sorted(shape)
        if short_side >= 8 and (
            short_side == long_side or (values.dtype == np.uint8 and long_side < 4 * short_side)
        ):
            return "image"
        if long_side >= 4 * short_side or (short_side < 8 and long_side >= 2 * short_side) or short_side == 1:
            return "signal" if shape[0] == short_side else "signal-channels-last"
        raise _make_ambiguous_shape_error(values, "signal", "signal-channels-last", "image")
    has_channels_first = shape[0] in COLOUR_CHANNEL_COUNTS
    has_channels_last = shape[-1] in COLOUR_CHANNEL_COUNTS
    if has_channels_first == has_channels_last:
        raise _make_ambiguous_shape_error(values, "image", "image-channels-first")
    return "image" if has_channels_last else "image-channels-first"


def apply_layout(values: np.ndarray, layout: str) -> Samples:
    """Convert `values` from `layout` to the axes of its SampleKind. Raises InvalidFile if they do not fit.

    In signals and images, missing values are imputed. Large images are scaled down.
    """
    if layout not in LAYOUTS:
        raise ValueError(f"There is no layout {layout!r}. Choose from: {', '.join(LAYOUTS)}.")
    if layout == "table":
        return pd.DataFrame(values.reshape(len(values), -1))
    samples = _to_signals(values, layout) if layout.startswith("signal") else _to_images(values, layout)
    if samples is None:
        message = f"An array of shape {values.shape} cannot be read as {LAYOUTS[layout]}."
        raise InvalidFile.from_problem("wrong_shape", message)
    if samples.dtype != np.uint8:
        check_array_bytes(4 * samples.size)
        samples = _impute_missing(samples.astype(np.float32, copy=False))
    return np.ascontiguousarray(_downscale_images(samples) if samples.ndim == 4 else samples)


def _to_signals(values: np.ndarray, layout: str) -> np.ndarray | None:
    if values.ndim == 2:
        return values[:, None, :]
    if values.ndim == 3:
        return values if layout == "signal" else values.swapaxes(1, 2)
    return None


def _to_images(values: np.ndarray, layout: str) -> np.ndarray | None:
    if values.ndim == 2:
        for channel_count in (1, 3):
            side = math.isqrt(values.shape[1] // channel_count)
            if channel_count * side**2 == values.shape[1]:
                shape = (side, side, channel_count) if layout == "image" else (channel_count, side, side)
                return _to_images(values.reshape(-1, *shape), layout)
        return None
    if values.ndim == 3:
        return values[..., None]
    return values if layout == "image" else np.moveaxis(values, 1, 3)


def _guess_flat_layout(values: np.ndarray) -> str:
    """Return the layout of a 2-D array, whose rows may be flattened images or single-channel signals."""
    if values.shape[1] < MIN_FLATTENED_COLUMNS:
        return "table"
    sample = values[:: max(1, len(values) // 500)].astype(np.float32)
    # Signals of unequal length have missing values only at the end. Any others indicate a table.
    is_finite = np.isfinite(sample)
    if (is_finite[:, 1:] > is_finite[:, :-1]).any():
        return "table"
    sample = _impute_missing(sample[:, None])[:, 0]
    for layout in ("image", "image-channels-first"):
        images = _to_images(sample, layout)
        if images is not None and images.shape[1] >= 8 and _is_smooth_on_both_axes(images):
            return layout
    low_deviation, high_deviation = np.quantile(sample.std(axis=0), [0.05, 0.95])
    is_smooth = _compute_mean_difference(sample, 1, axis=1) < 0.5 * _compute_mean_difference(
        sample, sample.shape[1] // 3, axis=1
    )
    is_continuous = len(np.unique(sample)) > 20
    return "signal" if is_continuous and (is_smooth or high_deviation <= 3 * low_deviation) else "table"


def _is_smooth_on_both_axes(images: np.ndarray) -> bool:
    far_distance = images.shape[1] // 2
    return max(_compute_mean_difference(images, 1, axis) for axis in (1, 2)) < 0.8 * min(
        _compute_mean_difference(images, far_distance, axis) for axis in (1, 2)
    )


def _compute_mean_difference(values: np.ndarray, distance: int, axis: int) -> float:
    """Return the mean absolute difference between values that are `distance` apart along `axis`."""
    return float(np.abs(values - np.roll(values, distance, axis)).mean())


def _impute_missing(samples: np.ndarray) -> np.ndarray:
    """Replace each non-finite value with the mean of its channel in its sample."""
    is_finite = np.isfinite(samples)
    if is_finite.all():
        return samples
    axes = (1, 2) if samples.ndim == 4 else (2,)
    totals = np.where(is_finite, samples, 0).sum(axes, keepdims=True)
    return np.where(is_finite, samples, totals / is_finite.sum(axes, keepdims=True).clip(1)).astype(
        np.float32
    )


def _downscale_images(images: np.ndarray) -> np.ndarray:
    """Average blocks of pixels so that neither side exceeds MAX_IMAGE_SIDE_PIXELS."""
    image_count, height, width, channel_count = images.shape
    block_height = math.ceil(height / MAX_IMAGE_SIDE_PIXELS)
    block_width = math.ceil(width / MAX_IMAGE_SIDE_PIXELS)
    if block_height == block_width == 1:
        return images
    blocks = (
        images[:, row::block_height, column::block_width]
        for row in range(block_height)
        for column in range(block_width)
    )
    total = np.zeros((image_count, height // block_height, width // block_width, channel_count), np.float32)
    for block in blocks:
        total += block[:, : total.shape[1], : total.shape[2]]
    return total / (block_height * block_width)


def _make_ambiguous_shape_error(values: np.ndarray, *layouts: str) -> InvalidFile:
    choices = "; ".join(f"'{layout}' for {LAYOUTS[layout]}" for layout in layouts)
    message = f"An array of shape {values.shape} can be read in several ways. Choose a layout: {choices}."
    return InvalidFile.from_problem("ambiguous_shape", message)
