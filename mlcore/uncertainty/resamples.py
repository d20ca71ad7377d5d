"""Bootstrap resamples, stored as the number of times that each block of rows was drawn."""

from functools import cached_property

import numpy as np


class Resamples:
    """`weights[i, b]` is the number of draws of block b in resample i. Resample 0 is the original data.

    A block is one of `units`: a group, or a row if there are no groups. Beyond `max_blocks`, units are
    randomly merged into blocks, which preserves the variance of a sum and bounds time and memory.
    """

    def __init__(
        self, units: np.ndarray, max_blocks: int, resample_count: int, rng: np.random.Generator
    ) -> None:
        unique_units, unit_indices = np.unique(units, return_inverse=True)
        self.block_count = min(len(unique_units), max_blocks)
        self.row_blocks = (rng.permutation(len(unique_units)) % self.block_count)[unit_indices]
        draws = rng.integers(self.block_count, size=(resample_count, self.block_count))
        draw_counts = [np.bincount(draw, minlength=self.block_count) for draw in draws]
        self.weights = np.array([np.ones(self.block_count), *draw_counts])

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each resample."""
        return self.compute_sums(np.ones(len(self.row_blocks)))

    @property
    def effective_block_count(self) -> float:
        """Kish's effective sample size, which is small if a few large blocks dominate."""
        sizes = np.bincount(self.row_blocks).astype(float)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def compute_sums(self, values: np.ndarray) -> np.ndarray:
        """Return each resample's sum of `values`, which has one element per row."""
        return self.weights @ np.bincount(self.row_blocks, values, self.block_count)

    def compute_means(self, values: np.ndarray) -> np.ndarray:
        """Return each resample's mean of `values`, which has one element per row."""
        return self.compute_sums(values) / self.sizes

    def count_codes(self, codes: np.ndarray, class_count: int, mask: np.ndarray | None = None) -> np.ndarray:
        """Return each resample's count of each of `codes`, among the rows where `mask` is true."""
        block_counts = np.bincount(
            self.row_blocks * class_count + codes, mask, self.block_count * class_count
        )
        # float32 represents these counts exactly, and is twice as fast.
        count_matrix = block_counts.reshape(self.block_count, class_count).astype(np.float32)
        return (self._float32_weights @ count_matrix).astype(float)

    def compute_shifts(self, influence: np.ndarray) -> np.ndarray:
        """Return each resample's change of a score, given its derivative `influence` by row weight."""
        return self.compute_means(influence - influence.mean()) * len(influence)

    @cached_property
    def _float32_weights(self) -> np.ndarray:
        return self.weights.astype(np.float32)
