"""Every built-in metric stays within its bounds, and exact predictions get its perfect score."""

import numpy as np
import pytest

from competition.leaderboard.ranking import Ranking
from mlcore.metrics import BUILT_IN, Input

ROW_COUNT = 13


def encode_predictions(metric, values, class_count):
    if metric.input is Input.PROBABILITIES:
        return np.eye(class_count)[values]
    return values[:, None] if metric.input is Input.RANKED_LABELS else values


@pytest.mark.parametrize("metric", BUILT_IN.values(), ids=BUILT_IN)
def test_metric_bounds_contain_scores_and_identify_exact_predictions(metric):
    rng, class_count = np.random.default_rng(0), 2 if metric.binary else 3
    ranking = Ranking(metric.higher_is_better, 1, metric.perfect_score)
    for _ in range(20):
        truth = rng.permutation(np.arange(ROW_COUNT) % class_count)
        incorrect = (truth + rng.integers(1, class_count, ROW_COUNT)) % class_count
        if metric.input is Input.NUMBERS:
            truth, incorrect = rng.random((2, ROW_COUNT)) * 1e-9
        exact_score, incorrect_score = (
            metric.function(truth, encode_predictions(metric, values, class_count))
            for values in (truth, incorrect)
        )
        assert metric.is_within_bounds(incorrect_score)
        assert ranking.is_perfect(exact_score)
        assert metric.input is Input.CLUSTERS or not ranking.is_perfect(incorrect_score)
