"""Estimates the smallest difference in score that the test set can distinguish from chance.

It scores simulated models of equal skill, each of which predicts most rows correctly and guesses the rest.
The spread of their scores is the sampling noise, in the unit of any metric.
"""

import math
from collections.abc import Iterator

import numpy as np

from mlcore.exceptions import MetricFailed
from mlcore.metrics import Input
from mlcore.metrics.registry import BUILT_IN
from mlcore.review.answer_key_checks import get_split_rows
from mlcore.review.finding import Finding
from mlcore.scoring.answer_key import AnswerKey

# The share of rows that a simulated model guesses.
_WEAK_GUESSED_SHARE = 0.3
_STRONG_GUESSED_SHARE = 0.05
_SIMULATED_MODEL_COUNT = 100
_MAX_SIMULATED_ROWS = 5000


def estimate_detectable_difference(key: AnswerKey) -> Iterator[Finding]:
    """Yield the `resolution` finding for the final split, or `metric_failed` if the metric raises."""
    split, rows = list(get_split_rows(key).items())[-1]
    row_units = np.arange(len(rows))
    rng = np.random.default_rng(0)
    try:
        if key.metric.name not in BUILT_IN:
            key.score(key.build_sample_csv())  # Custom metrics often fail on constant predictions.
        weak_score, weak_gap = _simulate_scores(key, rows, row_units, _WEAK_GUESSED_SHARE, rng)
        group_gap = None
        if key.groups is not None:
            _, group_gap = _simulate_scores(key, rows, key.groups[rows], _WEAK_GUESSED_SHARE, rng)
        strong_score, strong_gap = _simulate_scores(key, rows, row_units, _STRONG_GUESSED_SHARE, rng)
    except MetricFailed as error:
        yield Finding("error", "metric_failed", str(error))
        return
    message = (
        f"On the {len(rows):,} {split} rows, two equally good models that score about "
        f"{_format_score(weak_score, weak_gap)} can differ by {_format_score(weak_gap, weak_gap)} by chance "
        f"(at 95% confidence), and two that score about {_format_score(strong_score, strong_gap)} "
        f"by {_format_score(strong_gap, strong_gap)}. Treat smaller differences as ties."
    )
    if group_gap is not None and group_gap > weak_gap:
        message += (
            " If models get whole groups right or wrong, the first difference grows to "
            f"{_format_score(group_gap, weak_gap)}."
        )
    yield Finding("info", "resolution", message)


def _format_score(value: float, gap: float) -> str:
    """Format `value` with the decimals that show `gap` to two significant digits."""
    decimal_count = max(0, 1 - math.floor(math.log10(gap))) if gap > 1e-9 else 3
    return f"{value:,.{decimal_count}f}"


def _simulate_scores(
    key: AnswerKey, rows: np.ndarray, units: np.ndarray, guessed_share: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the mean score on `rows`, and the difference that two models exceed by chance 5% of the time.

    Each model guesses `guessed_share` of the rows. Rows with equal `units` are guessed together.
    """
    units = np.unique(units, return_inverse=True)[1]
    unit_count = int(units.max()) + 1
    # A large split is subsampled by unit, and the spread is rescaled to the full number of units.
    sampled_count = min(unit_count, max(30, unit_count * _MAX_SIMULATED_ROWS // len(rows)))
    is_sampled = rng.permutation(unit_count)[units] < sampled_count
    rows, units = rows[is_sampled], np.unique(units[is_sampled], return_inverse=True)[1]
    truth = key.truth[rows]
    scores = []
    for _ in range(_SIMULATED_MODEL_COUNT):
        answers = truth.copy()
        is_guessed = (rng.random(sampled_count) < guessed_share)[units]
        answers[is_guessed] = rng.permutation(truth)[is_guessed]
        scores.append(key.compute_subset_score(_to_predictions(key, answers, guessed_share), rows))
    return float(np.mean(scores)), 1.96 * math.sqrt(2 * sampled_count / unit_count) * float(
        np.std(scores, ddof=1)
    )


def _to_predictions(key: AnswerKey, answers: np.ndarray, guessed_share: float) -> np.ndarray:
    """Convert `answers` to the form of the metric's `Input`."""
    if key.metric.input is Input.RANKED_LABELS:
        return answers[:, None]
    if key.metric.input is not Input.PROBABILITIES:
        return answers.astype(float) if key.metric.input is Input.SCORES else answers
    probabilities = np.full((len(answers), len(key.classes)), guessed_share / len(key.classes))
    probabilities[np.arange(len(answers)), answers] += 1 - guessed_share
    return probabilities if key.schema.has_class_columns else probabilities[:, 1]
