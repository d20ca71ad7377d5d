"""Features of signals of the shape samples × channels × time."""

import numpy as np
from scipy.fft import rfft

from mlcore.features.arrays import StatelessExtractor


class Spectral(StatelessExtractor):
    """The logarithm of each channel's energy in `bands` frequency bands.

    The bands are spaced linearly, or logarithmically with `octaves`. `level` adds each channel's mean, which
    the bands exclude.
    """

    def __init__(self, bands: int = 16, *, octaves: bool = False, level: bool = False) -> None:
        self.bands = bands
        self.octaves = octaves
        self.level = level

    def _extract_features(self, batch: np.ndarray) -> np.ndarray:
        if batch.ndim != 3:
            raise ValueError(f"Spectral features need samples × channels × time, not {batch.ndim} axes.")
        mean = batch.mean(axis=2, keepdims=True, dtype=np.float64)
        window = np.hanning(batch.shape[2] + 2)[1:-1]
        power = np.abs(rfft((batch - mean) * window)) ** 2
        energy = np.add.reduceat(power, self._compute_band_starts(power.shape[2]), axis=2)
        # The floor is relative to the sample's energy, so a change of unit only shifts the features.
        floor = 1e-9 * energy.mean(axis=(1, 2), keepdims=True) + 1e-30
        features = np.log(energy + floor).reshape(len(batch), -1)
        return np.hstack([features, mean[:, :, 0]]) if self.level else features

    def _compute_band_starts(self, bin_count: int) -> np.ndarray:
        span = (1, bin_count + 1, self.bands)
        starts = np.geomspace(*span, endpoint=False) if self.octaves else np.linspace(*span, endpoint=False)
        return np.unique(starts.astype(int)) - 1
