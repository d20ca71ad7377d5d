"""Cross-validated search over recipes. It receives the training data and never the test data."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mlcore.baselines.catalogue import MODELS
from mlcore.baselines.exceptions import Unsuitable
from mlcore.baselines.objective import Objective
from mlcore.baselines.recipe import Recipe, build
from mlcore.baselines.search_space import SearchSpace
from mlcore.baselines.validation import Fold, folds
from mlcore.datasets.task import Samples, take_samples

# Called with the completed fraction, from 0 to 1, and a message for the user.
type ProgressCallback = Callable[[float, str], None]

# Large data is searched on a random sample of about this many values, within the two limits on rows.
SEARCH_VALUE_COUNT = 5_000_000
MIN_SEARCH_ROWS = 2_500
MAX_SEARCH_ROWS = 20_000
# The fixed cost of a row, in features.
ROW_OVERHEAD = 50
# PCA reduces more features than this to REDUCED_FEATURE_COUNT, because LDA's cost is cubic in their number.
MAX_FEATURE_COUNT = 1500
REDUCED_FEATURE_COUNT = 200


@dataclass(frozen=True)
class SearchTrial:
    """A recipe with its best adjustment, and its cross-validated score."""

    recipe: Recipe
    score: float


class RecipeSearch:
    """Scores recipes on fixed folds, and collects the results in `trials`.

    `initial_candidates` holds `candidates`, with PCA added to those that have too many features. Their cost
    determines how many rows and folds are used. The constructor raises Unsuitable if no fold has two classes.
    """

    def __init__(
        self,
        X: Samples,
        groups: np.ndarray | None,
        objective: Objective,
        space: SearchSpace,
        candidates: list[Recipe],
        thread_count: int,
    ) -> None:
        self.objective = objective
        self.space = space
        self.thread_count = thread_count
        self.trials: list[SearchTrial] = []
        self._feature_cache: dict[str, Samples] = {}
        # The preprocessed training and validation samples, by preprocessing key and fold index.
        self._fold_cache: dict[tuple[str, int], tuple[Any, Any]] = {}

        seed = candidates[0].seed
        shuffled_rows = np.random.default_rng(seed).permutation(len(X))
        self._probe_samples = take_samples(X, shuffled_rows[:1000])
        feature_counts = [self.count_features(recipe) for recipe in candidates]
        self.initial_candidates = list(map(_limit_feature_count, candidates, feature_counts, strict=True))
        row_cost = _estimate_row_cost(self.initial_candidates, feature_counts)

        row_count = int(np.clip(SEARCH_VALUE_COUNT / row_cost, MIN_SEARCH_ROWS, MAX_SEARCH_ROWS))
        if row_count >= len(X):
            self.rows, self.X = np.arange(len(X)), X
        else:
            self.rows = self._sample_rows(shuffled_rows, row_count)
            self.X = take_samples(X, self.rows)

        groups = None if groups is None or len(np.unique(groups[self.rows])) < 2 else groups[self.rows]
        all_folds = folds(objective.truth[self.rows], groups, numeric=objective.is_numeric, seed=seed)
        if not all_folds:
            raise Unsuitable(
                "The groups cannot be split into folds that have two classes. Train without the groups."
            )
        self.folds = self._limit_folds(all_folds, space.max_cost / row_cost, by_group=groups is not None)
        self._validation_rows = self.rows[np.concatenate([rows for _, rows in self.folds])]
        self.validation_method = _describe_validation(
            self.folds,
            len(all_folds),
            len(X),
            by_group=groups is not None,
            has_short_fits=bool(space.search_params),
        )

    @property
    def best_trial(self) -> SearchTrial:
        return max(self.trials, key=lambda trial: self.objective.get_sort_score(trial.score))

    def count_features(self, recipe: Recipe) -> int:
        """Estimate the number of features that the model of `recipe` receives."""
        if recipe.uses_raw_samples:
            return 0
        samples = self._probe_samples if recipe.data == "table" else self._probe_samples[:1]
        feature_count = build(recipe)["features"].fit_transform(samples).shape[1]
        return min(feature_count, recipe.components or feature_count)

    def evaluate_candidates(self, candidates: list[Recipe], progress: ProgressCallback) -> None:
        """Cross-validate each of `candidates` that has not been tried, and append it to `trials`."""
        tried_recipes = [replace(trial.recipe, adjustment={}) for trial in self.trials]
        candidates = [recipe for recipe in candidates if recipe not in tried_recipes]
        for recipe in candidates:
            self._cache_features(recipe)
        jobs = [(recipe, fold_index) for recipe in candidates for fold_index in range(len(self.folds))]
        fold_outputs = []
        results = self._run_jobs(jobs, progress)
        for completed_count, ((recipe, _), outputs) in enumerate(zip(jobs, results, strict=True), 1):
            fold_outputs.append(outputs)
            if len(fold_outputs) == len(self.folds):
                self.trials.append(self._score_recipe(recipe, np.concatenate(fold_outputs)))
                fold_outputs = []
            progress(completed_count / len(jobs), f"Trying {recipe}")
        # Later stages vary only the best recipe, so the other preprocessed folds are released.
        best_key = _get_preprocessing_key(self.best_trial.recipe)
        self._fold_cache = {key: value for key, value in self._fold_cache.items() if key[0] == best_key}

    def _sample_rows(self, shuffled_rows: np.ndarray, row_count: int) -> np.ndarray:
        """Return the first `row_count` of `shuffled_rows` and the first five of each class, sorted."""
        if self.objective.is_numeric:
            return np.sort(shuffled_rows[:row_count])
        codes = self.objective.truth[shuffled_rows]
        class_rows = [shuffled_rows[codes == code][:5] for code in range(len(self.objective.classes))]
        return np.unique(np.concatenate([shuffled_rows[:row_count], *class_rows]))

    def _limit_folds(self, all_folds: list[Fold], row_budget: float, *, by_group: bool) -> list[Fold]:
        """Drop folds or training rows, so that all fits of one recipe process about `row_budget` rows."""
        if not by_group:
            return all_folds[: max(1, int(min(row_budget / len(self.rows), len(all_folds))))]
        # Scores vary widely between groups, so every fold is kept, with fewer training rows.
        return [
            (self._subsample_fold(train_rows, row_budget / len(all_folds)), validation_rows)
            for train_rows, validation_rows in all_folds
        ]

    def _subsample_fold(self, train_rows: np.ndarray, row_count: float) -> np.ndarray:
        row_count = max(row_count, MIN_SEARCH_ROWS / 5)
        if row_count >= len(train_rows):
            return train_rows
        shuffled_rows = np.random.default_rng(0).permutation(self.rows[train_rows])
        return np.searchsorted(self.rows, self._sample_rows(shuffled_rows, int(row_count)))

    def _run_jobs(self, jobs: list[tuple[Recipe, int]], progress: ProgressCallback) -> Iterator[np.ndarray]:
        """Yield the validation outputs of each of `jobs`, a recipe and a fold index, in order."""

        def report_job_progress(job_index: int, fraction: float) -> None:
            progress((job_index + fraction) / len(jobs), f"Trying {jobs[job_index][0]}")

        if not self.space.is_thread_safe:
            for job_index, job in enumerate(jobs):
                # A single fit of a network is slow enough to report its own progress.
                is_network = MODELS[job[0].model].needs_pytorch
                fit_params = {"progress": partial(report_job_progress, job_index)} if is_network else {}
                yield self._fit_fold(job, **fit_params)
            return
        # Single-threaded fits in parallel are faster than threaded fits, and independent of the core count.
        with threadpool_limits(1):
            pool = ThreadPoolExecutor(
                self.thread_count, initializer=threadpool_limits, initargs=(1, "openmp")
            )
            try:
                yield from pool.map(self._fit_fold, jobs)
            finally:
                pool.shutdown(cancel_futures=True)

    def _cache_features(self, recipe: Recipe) -> None:
        """Extract the features of signals or images once, because they do not depend on the fold."""
        key = _get_features_key(recipe)
        if key not in self._feature_cache and recipe.data != "table" and not recipe.uses_raw_samples:
            self._feature_cache[key] = build(recipe)["features"].transform(self.X)

    def _fit_fold(self, job: tuple[Recipe, int], **fit_params: Any) -> np.ndarray:
        """Fit a recipe to the training rows of a fold, and return its outputs for the validation rows."""
        recipe, fold_index = job
        fold = self.folds[fold_index]
        pipeline = build(replace(recipe, params=recipe.params | self.space.search_params))
        y = self.objective.y[self.rows[fold[0]]]
        key = (_get_preprocessing_key(recipe), fold_index)
        if key not in self._fold_cache:
            features = self._feature_cache.get(_get_features_key(recipe))
            samples, steps = (self.X, pipeline[:-1]) if features is None else (features, pipeline[1:-1])
            X_train, X_validation = (take_samples(samples, rows) for rows in fold)
            if len(steps):
                X_train, X_validation = steps.fit_transform(X_train, y), steps.transform(X_validation)
            self._fold_cache[key] = X_train, X_validation
        X_train, X_validation = self._fold_cache[key]
        return self.objective.predict_outputs(pipeline[-1].fit(X_train, y, **fit_params), X_validation)

    def _score_recipe(self, recipe: Recipe, outputs: np.ndarray) -> SearchTrial:
        objective, rows = self.objective, self._validation_rows
        adjustment = {} if recipe.model == "majority" else objective.find_best_adjustment(rows, outputs)
        score = objective.compute_score(rows, objective.apply_adjustment(outputs, adjustment))
        return SearchTrial(replace(recipe, adjustment=adjustment), score)


def _limit_feature_count(recipe: Recipe, feature_count: int) -> Recipe:
    """Return `recipe`, with PCA if `feature_count` exceeds MAX_FEATURE_COUNT."""
    # In a wide table a few columns often matter most, and these models select them cheaply without PCA.
    selects_features = recipe.data == "table" and recipe.model in ("linear", "svm", "tree", "forest")
    if feature_count > MAX_FEATURE_COUNT and not selects_features:
        return replace(recipe, components=REDUCED_FEATURE_COUNT)
    return recipe


def _estimate_row_cost(recipes: list[Recipe], feature_counts: list[int]) -> float:
    """Return the mean cost of fitting `recipes` to one row, in features."""
    costs = [
        min(feature_count, MAX_FEATURE_COUNT) if recipe.components else feature_count
        for recipe, feature_count in zip(recipes, feature_counts, strict=True)
    ]
    return float(np.mean(costs)) + ROW_OVERHEAD


def _get_features_key(recipe: Recipe) -> str:
    return json.dumps([recipe.features, recipe.feature_params])


def _get_preprocessing_key(recipe: Recipe) -> str:
    return json.dumps([_get_features_key(recipe), recipe.components, recipe.discriminants])


def _describe_validation(
    used_folds: list[Fold], fold_count: int, sample_count: int, *, by_group: bool, has_short_fits: bool
) -> str:
    """Return the report's `validation_method`. `fold_count` includes the folds that were skipped."""
    is_complete = len(used_folds) == fold_count
    method = (
        f"{fold_count}-fold cross-validation" if is_complete else f"{len(used_folds)} of {fold_count} folds"
    )
    row_count = round(np.mean([len(train_rows) for train_rows, _ in used_folds]))
    training = "shortened training" if has_short_fits else "training"
    grouping = " by group" if by_group else ""
    return f"{method}{grouping}, with {training} on {row_count:,} of the {sample_count:,} samples"
