"""Classes drawn from a pool of trained models, with planted copies, and counts of their flags."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.simulation.model_pool import ModelPool
from benchmarks.simulation.population import build_answer_key
from mlcore import AnswerKey
from mlcore.similarity import PredictionFile, find_copies

# The share of teams that submit a stock model's file and nothing else.
STOCK_SHARE = 0.4
# Indices into `ModelPool.stock`. The starter script's model, at index 0, is not a baseline.
BASELINE_INDICES = (1, 2)
FINAL_SUBMISSION_COUNT = 2
TEAMS_PER_COPY = 8

Disguise = Callable[[AnswerKey, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
"""Takes the key, the copied predictions, another model's predictions and a generator."""


def change_random_rows(
    share: float, key: AnswerKey, values: np.ndarray, _: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give `share` of the rows another class, or another row's numbers."""
    values, rows = values.copy(), rng.choice(len(values), int(share * len(values)), replace=False)
    if key.schema.expects_numbers:
        values[rows] = values[rng.integers(len(values), size=len(rows))]
    else:
        values[rows] = (values[rows] + rng.integers(1, len(key.classes), len(rows))) % len(key.classes)
    return values


def blend_rows(_: AnswerKey, values: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Take the answers of `other` on 2% of the rows, chosen among those where the two differ."""
    differing = np.flatnonzero((values != other).reshape(len(values), -1).any(axis=1))
    values, rows = values.copy(), rng.permutation(differing)[: len(values) // 50]
    values[rows] = other[rows]
    return values


def add_noise(_: AnswerKey, values: np.ndarray, __: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move every number by up to 2%."""
    values = values * rng.uniform(0.98, 1.02, values.shape)
    return values / values.sum(axis=1, keepdims=True) if values.ndim == 2 else values


RANDOM_EDITS: dict[str, Disguise] = {
    f"{share:.1%}": partial(change_random_rows, share) for share in (0, 0.005, 0.012, 0.02)
}


@dataclass(frozen=True)
class SimulatedClass:
    files: list[PredictionFile]
    """Oldest first. A file's id is its index here and in `contents`."""
    contents: list[np.ndarray]
    copies: dict[int, tuple[int, str]]
    """The source team and the disguise, by copying team."""
    leader: int
    """The team with the best custom model."""


class ClassSimulator:
    """Draws classes from `pool`, with predictions in the form that `metric` takes."""

    def __init__(self, pool: ModelPool, metric: str, *, staff_submit_stock: bool = False) -> None:
        self.key = build_answer_key(pool.truth, metric)
        self.stock, self.custom = (
            list(map(self._convert_to_metric_input, models)) for models in (pool.stock, pool.custom)
        )
        baselines = [self.stock[index] for index in BASELINE_INDICES]
        self.baseline_sort_scores = list(map(self._compute_sort_score, baselines))
        sample = self.key.read(self.key.build_sample_csv()).values
        self.references = [sample, *(self.stock if staff_submit_stock else baselines)]

    def draw_class(self, team_count: int, disguises: dict[str, Disguise], seed: int) -> SimulatedClass:
        """One team in eight copies a custom model's best file. With an even `seed`, one copies the leader."""
        rng, copy_count = np.random.default_rng([team_count, seed]), team_count // TEAMS_PER_COPY
        unused = iter(rng.permutation(len(self.custom)))
        honest_count, submissions, best_submissions = team_count - copy_count, [], {}
        for team in range(honest_count):
            if team >= copy_count and rng.random() < STOCK_SHARE:
                submissions.append((rng.random(), team, self._draw_stock(rng)))
                continue
            models = [self.custom[next(unused)] for _ in range(1 + (rng.random() < 1 / 3))]
            sequence = [self._draw_stock(rng)] * (rng.random() < 0.5) + sorted(
                models, key=self._compute_sort_score
            )
            submissions += zip(
                np.sort(rng.random(len(sequence))), [team] * len(sequence), sequence, strict=True
            )
            best_submissions[team] = submissions[-1]
        leader = max(best_submissions, key=lambda team: self._compute_sort_score(best_submissions[team][2]))
        sources = sorted(rng.permutation(list(best_submissions)), key=lambda team: seed % 2 or team != leader)
        copies = {}
        for copier, source in enumerate(map(int, sources[:copy_count]), start=honest_count):
            source_time, _, values = best_submissions[source]
            name, time = str(rng.choice(list(disguises))), rng.uniform(source_time, 1)
            if rng.random() < 0.5:
                submissions.append((rng.uniform(0, time), copier, self._draw_stock(rng)))
            values = disguises[name](self.key, values, self.custom[next(unused)], rng)
            if self.key.schema.expects_numbers and rng.random() < 0.5:
                values = self.key.read(self.key.to_csv(values.round(rng.integers(3, 7)))).values
            submissions.append((time, copier, values))
            copies[copier] = source, name
        submissions = [
            (team, values) for _, team, values in sorted(submissions, key=lambda submission: submission[0])
        ]
        contents = [*self.references, *(values for _, values in submissions)]
        return SimulatedClass(self._describe_files(submissions, rng), contents, copies, leader)

    def count_flags(self, team_count: int, disguises: dict[str, Disguise], seeds: range) -> Counter[str]:
        """Count planted and caught copies, and honest teams and those in any pair that was not planted."""
        counts: Counter[str] = Counter()
        for seed in seeds:
            drawn = self.draw_class(team_count, disguises, seed)
            report = find_copies(self.key, drawn.files, lambda file, drawn=drawn: drawn.contents[file.id])
            pairs = {frozenset((match.first.team, match.second.team)): match for match in report.matches}
            for copier, (source, name) in drawn.copies.items():
                is_caught = pairs.pop(frozenset((copier, source)), None) is not None
                for group in ("all", name, *["leader"] * (source == drawn.leader)):
                    counts.update({f"planted {group}": 1, f"caught {group}": is_caught})
            flagged = {team for pair in pairs for team in pair} - drawn.copies.keys()
            identical_teams = {team for pair, match in pairs.items() if match.identical for team in pair}
            counts.update(
                honest=team_count - len(drawn.copies),
                false=len(flagged),
                identical=len(flagged & identical_teams),
            )
        return counts

    def _convert_to_metric_input(self, predicted: np.ndarray) -> np.ndarray:
        if not self.key.schema.expects_numbers:
            return predicted.argmax(axis=1)
        return predicted[:, 1] if self.key.positive_class else predicted

    def _compute_sort_score(self, values: np.ndarray) -> float:
        """Return the public score, negated if lower is better."""
        score = self.key.compute_score(values, self.key.public_rows)
        return score if self.key.metric.higher_is_better else -score

    def _draw_stock(self, rng: np.random.Generator) -> np.ndarray:
        popularity = 1 / np.arange(1, len(self.stock) + 1)
        return self.stock[rng.choice(len(self.stock), p=popularity / popularity.sum())]

    def _describe_files(
        self, submissions: list[tuple[int, np.ndarray]], rng: np.random.Generator
    ) -> list[PredictionFile]:
        """Describe the references and `submissions` as the server does."""
        files = [PredictionFile(index, None) for index in range(len(self.references))]
        sort_scores = [self._compute_sort_score(values) for _, values in submissions]
        for index, (team, values) in enumerate(submissions):
            team_indices = [other for other, (other_team, _) in enumerate(submissions) if other_team == team]
            better_indices = [other for other in team_indices if sort_scores[other] > sort_scores[index]]
            file = PredictionFile(
                len(files),
                team,
                is_counted=len(better_indices) < FINAL_SUBMISSION_COUNT,
                is_superseded=any(other > index for other in better_indices),
                beats_baselines=sort_scores[index] > max(self.baseline_sort_scores),
                beats_any_baseline=sort_scores[index] > min(self.baseline_sort_scores),
                # Half of the other files come from an edited starter script, which keeps its description.
                claims_starter=values is self.stock[0] or rng.random() < 0.5,
            )
            files.append(file)
        return files
