"""The number of decimals with which scores are displayed, given their order of magnitude."""

import math

import numpy as np

from mlcore.metrics import BUILT_IN
from mlcore.scoring.answer_key import AnswerKey

DEFAULT_DECIMALS = 5
MAX_DECIMALS = 30


def get_score_decimals(score: float) -> int:
    """Return the decimals that show five significant digits of `score`, and at least `DEFAULT_DECIMALS`."""
    if not 0 < abs(score) < 1:
        return DEFAULT_DECIMALS
    return min(DEFAULT_DECIMALS - 1 - math.floor(math.log10(abs(score))), MAX_DECIMALS)


def estimate_error_decimals(key: AnswerKey) -> int:
    """Return the decimals for the error metrics of `key`, whose targets must be numbers.

    An error has the target's unit, so its magnitude is estimated by predicting the mean target.
    """
    error_metrics = [
        metric
        for metric in (key.metric, *key.other_metrics)
        if metric.name in BUILT_IN and not metric.higher_is_better
    ]
    targets = key.truth[np.concatenate([key.public_rows, key.private_rows])]
    if not np.ptp(targets, axis=0).any():
        return DEFAULT_DECIMALS
    predictions = np.broadcast_to(targets.mean(axis=0), targets.shape)
    scores = (metric.function(targets, predictions) for metric in error_metrics)
    return max(map(get_score_decimals, scores), default=DEFAULT_DECIMALS)
