"""Simulated predictions for any metric, on a population of rows from which test sets can be sampled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from mlcore import AnswerKey
from mlcore.metrics import Input, Metric, get_metric

CLASS_SHARES = (0.35, 0.25, 0.15, 0.15, 0.1)


def build_answer_key(truth: np.ndarray, metric: str | Metric, groups: np.ndarray | None = None) -> AnswerKey:
    """Return an answer key for `truth` in which every third row is public."""
    usage = ["Private" if row % 3 else "Public" for row in range(len(truth))]
    columns = {"id": range(len(truth)), "target": truth.tolist(), "Usage": usage}
    if groups is not None:
        columns["Group"] = groups.tolist()
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return AnswerKey.from_file("\n".join([",".join(columns), *lines]).encode(), metric)


@dataclass(frozen=True)
class SimulatedPopulation:
    """An answer key and each team's predictions.

    Teams differ slightly in skill. Much of their error is shared, and is correlated within a group.
    """

    key: AnswerKey
    predictions: list[np.ndarray]

    @classmethod
    def simulate(
        cls, metric: str | Metric, row_count: int, team_count: int, *, group_size: int = 1, seed: int = 0
    ) -> SimulatedPopulation:
        """Simulate `row_count` rows, in groups of mean size `group_size`, and `team_count` teams."""
        metric, rng = get_metric(metric), np.random.default_rng(seed)
        # Groups vary in size, from small to twice the mean.
        groups = np.repeat(np.arange(row_count), rng.integers(1, 2 * group_size, row_count))[:row_count]
        shares = np.array([0.7, 0.3] if metric.binary else CLASS_SHARES)
        column_count = 1 if metric.input is Input.NUMBERS else len(shares)

        def draw_noise() -> np.ndarray:
            return 0.7 * (
                rng.normal(size=(row_count, column_count))
                + rng.normal(size=(groups[-1] + 1, column_count))[groups]
            )

        if metric.input is Input.NUMBERS:
            signal = 20 + 2 * draw_noise()
            truth = signal[:, 0]
        else:
            truth = rng.choice(column_count, row_count, p=shares)
            signal = 2 * np.eye(column_count)[truth]
        shared_noise, key = draw_noise(), build_answer_key(truth, metric, groups if group_size > 1 else None)
        outputs = (
            signal + 0.7 * shared_noise + noise_scale * draw_noise()
            for noise_scale in np.linspace(0.6, 0.9, team_count)
        )
        return cls(key, [_convert_to_metric_input(key, output) for output in outputs])

    def sample_test_rows(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return the row indices of `count` random groups, or of `count` rows if there are no groups."""
        if self.key.groups is None:
            return rng.choice(len(self.key.truth), count, replace=False)
        groups = rng.choice(self.key.groups.max() + 1, count, replace=False)
        return np.flatnonzero(np.isin(self.key.groups, groups))


def _convert_to_metric_input(key: AnswerKey, output: np.ndarray) -> np.ndarray:
    match key.metric.input:
        case Input.NUMBERS:
            return output[:, 0]
        case Input.SCORES:
            return output[:, 1] - output[:, 0]
        case Input.PROBABILITIES:
            return softmax(output, axis=1)
        case Input.RANKED_LABELS:
            return np.argsort(-output, axis=1)[:, : key.metric.depth]
    return output.argmax(axis=1)
