"""Trains a baseline: searches for a recipe, fits it to all training data and predicts the test data."""

import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from mlcore.baselines.catalogue import MODELS
from mlcore.baselines.codegen import generate_pipeline_code
from mlcore.baselines.exceptions import Unsuitable
from mlcore.baselines.objective import Objective
from mlcore.baselines.recipe import Recipe, build
from mlcore.baselines.report import (
    DIAGNOSES,
    CandidateScore,
    TrainingReport,
    diagnose_fit,
    get_library_versions,
)
from mlcore.baselines.search import ProgressCallback, RecipeSearch
from mlcore.baselines.search_space import build_search_space, list_initial_candidates, make_log_target_stage
from mlcore.baselines.submissions import write_submission
from mlcore.datasets import Task
from mlcore.datasets.task import Samples, take_samples
from mlcore.metrics import Metric, get_metric
lazy from mlcore.baselines.networks import find_safe_augmentations, limit_torch_threads

MAX_THREADS = 8
MAX_TRAINING_SCORE_ROWS = 5000
PREDICTION_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class TrainedBaseline:
    """The result of `train`."""

    # Fitted to all the training data.
    pipeline: Pipeline
    report: TrainingReport
    _submission: bytes

    def submission_csv(self) -> bytes:
        """Return the predictions for the test data as a CSV submission."""
        return self._submission


def train(
    model: str,
    task: Task,
    *,
    metric: str | Metric | None = None,
    features: str = "auto",
    positive_class: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
) -> TrainedBaseline:
    """Tune and fit `model`, a key of MODELS, and predict the test data of `task`. Raises Unsuitable.

    The same arguments give the same result. The default `metric` is accuracy for classes and RMSE for
    numbers. `progress(fraction, message)` is called on the caller's thread, and an exception from it stops
    the training.
    """
    start_time = time.perf_counter()
    if model not in MODELS:
        raise Unsuitable(f"There is no model '{model}'. Choose from: {', '.join(MODELS)}.")
    objective = Objective(task, metric, positive_class)
    # Fail before training if the sample submission does not fit the metric.
    write_submission(replace(task, test_ids=[""]), objective, _make_constant_outputs(objective, 1))
    threads = threads or min(MAX_THREADS, joblib.cpu_count(only_physical_cores=True))
    report_progress = progress or (lambda fraction, message: None)
    search_share = 0.25 if model == "cnn" else 0.75
    with _limit_threads_and_warnings(model, threads):
        search = _search_recipes(
            model, task, objective, features, seed, threads, _scale_progress(report_progress, 0, search_share)
        )
        best_trial = search.best_trial
        pipeline = _fit_recipe(
            best_trial.recipe, task, objective, threads, _scale_progress(report_progress, search_share, 0.95)
        )
        report_progress(0.95, "Predicting")
        submission = write_submission(task, objective, _predict_in_batches(pipeline, task.X_test, objective))
        scored_rows = np.random.default_rng(seed).permutation(len(task.y))[:MAX_TRAINING_SCORE_ROWS]
        training_score = objective.compute_score(
            scored_rows, objective.predict_outputs(pipeline, take_samples(task.X, scored_rows))
        )
    constant_score = objective.compute_score(scored_rows, _make_constant_outputs(objective, len(scored_rows)))
    fit = (
        "constant"
        if model == "majority"
        else diagnose_fit(objective.metric, training_score, best_trial.score, constant_score)
    )
    notes = list(task.notes)
    if metric and get_metric(metric) is not objective.metric:
        notes.append(
            f"The search and these scores use {objective.metric.title} instead of the custom metric."
        )
    report = TrainingReport(
        model=model,
        description=str(best_trial.recipe),
        recipe=best_trial.recipe.as_dict(),
        code=generate_pipeline_code(pipeline),
        seed=seed,
        versions=get_library_versions(model),
        data=task.description,
        metric=objective.metric.name,
        training_score=training_score,
        validation_score=best_trial.score,
        validation_method=search.validation_method,
        fit=fit,
        diagnosis=DIAGNOSES[fit],
        seconds=round(time.perf_counter() - start_time, 2),
        candidates=[
            CandidateScore(str(trial.recipe), trial.score, trial is best_trial) for trial in search.trials
        ],
        notes=notes,
    )
    report_progress(1.0, "Done")
    return TrainedBaseline(pipeline, report, submission)


def _search_recipes(
    model: str,
    task: Task,
    objective: Objective,
    features: str,
    seed: int,
    thread_count: int,
    progress: ProgressCallback,
) -> RecipeSearch:
    """Evaluate the initial candidates and then each stage of the search space of `model`."""
    progress(0, "Preparing features")
    space = build_search_space(model, task, objective, features)
    base_recipe = Recipe(model, task.kind.value, objective.is_numeric, params=space.params, seed=seed)
    candidates = list_initial_candidates(base_recipe, task, objective, features)
    if model == "cnn":
        augmentations = find_safe_augmentations(
            np.asarray(task.X), objective.truth, task.groups, numeric=objective.is_numeric
        )
        candidates = [
            replace(recipe, params=recipe.params | {"augment": list(augmentations)}) for recipe in candidates
        ]
        progress(0, "Validating")
    search = RecipeSearch(task.X, task.groups, objective, space, candidates, thread_count)
    stages = [make_log_target_stage(objective), *space.stages]
    search.evaluate_candidates(search.initial_candidates, _scale_progress(progress, 0, 0.4))
    for stage_index, stage in enumerate(stages):
        best_recipe = replace(search.best_trial.recipe, adjustment={})
        start, end = (0.4 + 0.6 * index / len(stages) for index in (stage_index, stage_index + 1))
        search.evaluate_candidates(
            stage(best_recipe, search.count_features(best_recipe)), _scale_progress(progress, start, end)
        )
    return search


def _fit_recipe(
    recipe: Recipe, task: Task, objective: Objective, thread_count: int, progress: ProgressCallback
) -> Pipeline:
    message = f"Training {recipe}"
    progress(0, message)
    fit_params = (
        {"model__progress": lambda fraction: progress(fraction, message)}
        if MODELS[recipe.model].needs_pytorch
        else {}
    )
    with joblib.parallel_config(backend="threading", n_jobs=thread_count):
        return build(recipe).fit(task.X, objective.y, **fit_params)


def _predict_in_batches(pipeline: Pipeline, X: Samples, objective: Objective) -> np.ndarray:
    batches = np.array_split(np.arange(len(X)), len(X) // PREDICTION_BATCH_ROWS + 1)
    return np.concatenate([objective.predict_outputs(pipeline, take_samples(X, rows)) for rows in batches])


def _make_constant_outputs(objective: Objective, row_count: int) -> np.ndarray:
    """Return the mean target or the class frequencies, repeated `row_count` times."""
    row = objective.y.mean(axis=0) if objective.is_numeric else objective.prior
    return np.repeat([row], row_count, axis=0)


def _scale_progress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return a callback that maps fractions from 0 to 1 onto the range `start` to `end` of `progress`."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)


@contextmanager
def _limit_threads_and_warnings(model: str, thread_count: int) -> Iterator[None]:
    """Limit the threads of all numeric libraries, and suppress warnings about poor fits.

    A poor fit needs no warning, because its validation score shows it.
    """
    with ExitStack() as stack:
        if MODELS[model].needs_pytorch:
            # An MLP's matrices are too small to gain from several threads.
            thread_count = thread_count if model == "cnn" else 1
            stack.enter_context(limit_torch_threads(thread_count))
        stack.enter_context(threadpool_limits(thread_count))
        stack.enter_context(warnings.catch_warnings(action="ignore", category=ConvergenceWarning))
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.filterwarnings("ignore", "Only one sample available")
        yield
