"""Scoring of every submission on the same resamples, so that their differences are paired."""

import math

import numpy as np
lazy from scipy.special import stdtrit

from mlcore.scoring.answer_key import AnswerKey
from mlcore.uncertainty.rank_metrics import RANK_METRICS
from mlcore.uncertainty.resamples import Resamples
from mlcore.uncertainty.sum_metrics import CLASS_COUNT_METRICS, SUM_METRICS

MAX_BLOCKS, MAX_JACKKNIFE_BLOCKS, MIN_GROUPS = 1000, 40, 5
MAX_FAST_PATH_CLASSES = 200


class TooFewGroupsError(ValueError):
    """The split has fewer than `MIN_GROUPS` groups, or rows if it has no groups."""


class Bootstrap:
    """Draws `resamples` resamples of the row indices `rows` of `key`, by group if it has groups.

    `level` is the confidence level. The same `seed` gives the same intervals. Raises `TooFewGroupsError`.
    """

    def __init__(
        self, key: AnswerKey, rows: np.ndarray, *, resamples: int = 1000, level: float = 0.95, seed: int = 0
    ) -> None:
        self.key, self.rows, self.truth = key, rows, key.truth[rows]
        units = rows if key.groups is None else key.groups[rows]
        self.unit_count = len(np.unique(units))
        if self.unit_count < MIN_GROUPS:
            unit_name = "rows" if key.groups is None else "groups"
            raise TooFewGroupsError(
                f"Intervals need at least {MIN_GROUPS} {unit_name}, and this split has {self.unit_count}."
            )
        name = key.metric.name
        has_too_many_classes = name in CLASS_COUNT_METRICS and len(key.classes) > MAX_FAST_PATH_CLASSES
        self._fast_path = None if has_too_many_classes else (SUM_METRICS | RANK_METRICS).get(name)
        max_blocks = MAX_BLOCKS if self._fast_path else MAX_JACKKNIFE_BLOCKS
        self.resamples = Resamples(units, max_blocks, resamples, np.random.default_rng(seed))
        # With few blocks, bootstrap intervals are too narrow, so the critical value is from Student's t.
        block_count = max(self.resamples.effective_block_count, 2)
        self.critical_value = math.sqrt(block_count / (block_count - 1)) * float(
            stdtrit(block_count - 1, (1 + level) / 2)
        )

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Return the score of `values`, from `AnswerKey.read`, followed by its score on each resample."""
        predicted = values.take(self.rows, axis=0)
        score = self.key.compute_subset_score(predicted, self.rows)
        if self._fast_path:
            scores = self._fast_path(self.truth, predicted, self.resamples)
        else:
            scores = score + (self.resamples.weights - 1) @ self._compute_jackknife_influence(predicted)
        # The first element must equal the leaderboard's score exactly.
        scores[0] = score
        return scores

    def repeat_score(self, score: float) -> np.ndarray:
        """Return the equivalent of `scores` for a threshold `score`, which resampling does not change."""
        return np.full(len(self.resamples.weights), score)

    def _compute_jackknife_influence(self, predicted: np.ndarray) -> np.ndarray:
        """Estimate each block's influence on any metric from the score with that block left out."""
        block_count = self.resamples.block_count
        subsets = (np.flatnonzero(self.resamples.row_blocks != block) for block in range(block_count))
        scores = np.array(
            [
                self.key.compute_subset_score(predicted.take(subset, axis=0), self.rows[subset])
                for subset in subsets
            ]
        )
        return (scores.mean() - scores) * (block_count - 1) / block_count
