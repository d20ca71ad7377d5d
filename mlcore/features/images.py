"""Features of images of the shape samples × height × width, with an optional last axis of channels."""

import numpy as np

from mlcore.features.arrays import StatelessExtractor

# The clipping value of Dalal and Triggs's L2-Hys block normalisation.
MAX_BLOCK_VALUE = 0.2


class HOG(StatelessExtractor):
    """Histograms of oriented gradients on a grid of `cells` × `cells`, for images of any size.

    Each pixel votes for its two nearest orientations and its four nearest cells. Blocks of 2 × 2 cells are
    normalised together. `signed` distinguishes dark-to-light from light-to-dark edges. `colour` adds each
    cell's mean colour, relative to the image's maximum value.
    """

    def __init__(
        self, cells: int = 5, orientations: int = 9, *, signed: bool = False, colour: bool = False
    ) -> None:
        self.cells = cells
        self.orientations = orientations
        self.signed = signed
        self.colour = colour

    def _extract_features(self, batch: np.ndarray) -> np.ndarray:
        planes = np.moveaxis(batch[..., None] if batch.ndim == 3 else batch, 3, 1)
        planes = np.ascontiguousarray(planes)
        planes /= np.abs(planes).max(axis=(1, 2, 3), keepdims=True) + np.float32(1e-30)
        features = _normalise_blocks(self._pool_cells(self._compute_votes(planes)))
        if self.colour:
            return np.hstack([features, self._pool_cells(planes).reshape(len(batch), -1) / 2])
        return features

    def _compute_votes(self, planes: np.ndarray) -> np.ndarray:
        """Return each pixel's gradient magnitude, split between bins, as samples × bins × height × width."""
        gradient_y, gradient_x = _compute_strongest_gradient(planes)
        magnitude = np.sqrt(gradient_y**2 + gradient_x**2)
        bin_position = np.arctan2(gradient_y, gradient_x) * (
            self.orientations / (2 * np.pi if self.signed else np.pi)
        )
        lower_bin = np.floor(bin_position)
        upper_vote = magnitude * (bin_position - lower_bin)
        bins = lower_bin.astype(np.intp)
        votes = np.zeros((len(planes), self.orientations, *planes.shape[2:]), np.float32)
        np.put_along_axis(votes, bins % self.orientations, magnitude - upper_vote, axis=1)
        np.put_along_axis(votes, (bins + 1) % self.orientations, upper_vote, axis=1)
        return votes

    def _pool_cells(self, planes: np.ndarray) -> np.ndarray:
        height, width = planes.shape[2:]
        return _compute_cell_weights(self.cells, height) @ planes @ _compute_cell_weights(self.cells, width).T


def _compute_strongest_gradient(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertical and horizontal gradient of the channel with the largest magnitude at each pixel."""
    padded = np.pad(planes, [(0, 0), (0, 0), (1, 1), (1, 1)], mode="edge")
    gradient_y = padded[:, :, 2:, 1:-1] - padded[:, :, :-2, 1:-1]
    gradient_x = padded[:, :, 1:-1, 2:] - padded[:, :, 1:-1, :-2]
    if planes.shape[1] == 1:
        return gradient_y, gradient_x
    channel = (gradient_y**2 + gradient_x**2).argmax(axis=1, keepdims=True)
    return np.take_along_axis(gradient_y, channel, axis=1), np.take_along_axis(gradient_x, channel, axis=1)


def _compute_cell_weights(cell_count: int, pixel_count: int) -> np.ndarray:
    """Return the weight of each pixel in each cell along one axis, as cells × pixels."""
    position = (np.arange(pixel_count) + 0.5) * cell_count / pixel_count - 0.5
    weights = np.maximum(0, 1 - np.abs(position - np.arange(cell_count)[:, None])) + 1e-9
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _normalise_blocks(cells: np.ndarray) -> np.ndarray:
    corners = [cells[:, :, :-1, :-1], cells[:, :, :-1, 1:], cells[:, :, 1:, :-1], cells[:, :, 1:, 1:]]
    blocks = _scale_to_unit_length(np.concatenate(corners, axis=1))
    return _scale_to_unit_length(np.minimum(blocks, MAX_BLOCK_VALUE)).reshape(len(cells), -1)


def _scale_to_unit_length(blocks: np.ndarray) -> np.ndarray:
    return blocks / np.sqrt((blocks**2).sum(axis=1, keepdims=True) + 1e-5)
