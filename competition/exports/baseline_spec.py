"""Converting a competition's baselines to and from the entries of a bundle's manifest."""

from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File

from competition.baselines.services import create_predictions_baseline, save_new_baseline
from competition.baselines.training.data_config import (
    DataConfig,
    require_config_files,
    resolve_data_config,
)
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.queue import wake_workers
from competition.exports.manifest import BaselineSpec, RecipeSpec
from competition.models import Baseline, Competition, EvaluationStatus, Lane
from competition.models.baselines import UNSUCCESSFUL_TRAINING_STATUSES, Training
from competition.scoring.data_checks import get_data_file_paths


def export_baselines(competition: Competition) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Return the fields of each baseline's `BaselineSpec`, and the storage path of each file that they name.

    A baseline is omitted if it has no threshold, no valid predictions and no usable recipe.
    """
    solution = competition.active_solution
    unscored = solution.evaluations.filter(status__in=[EvaluationStatus.INVALID, EvaluationStatus.FAILED])
    unscored_ids = set(unscored.values_list("submission", flat=True))
    data_file_paths = get_data_file_paths(competition)
    entries, files = [], {}
    for number, baseline in enumerate(competition.baselines.select_related("submission", "training"), 1):
        threshold = baseline.thresholds.get(solution.metric)
        sources: dict[str, Any] = {} if threshold is None else {"threshold": threshold}
        if (submission := baseline.submission) and submission.pk not in unscored_ids:
            sources["file"] = f"baselines/{number}{_get_safe_suffix(submission.file_name)}"
            files[sources["file"]] = submission.file.name
        training: Training | None = getattr(baseline, "training", None)
        if training and (sources or training.status not in UNSUCCESSFUL_TRAINING_STATUSES):
            recipe = {name: getattr(training, name) for name in ("model", "features", "seed", "data")}
            if DataConfig(**training.data).has_files_in(data_file_paths):
                sources["recipe"] = {**recipe, "disclosed": baseline.disclosed}
        if sources:
            entries.append({"name": baseline.name, "required": baseline.required, **sources})
    return entries, files


def import_baseline(viewer: CompetitionViewer, spec: BaselineSpec, predictions: File | None) -> None:
    """Create the baseline that `spec` describes, and queue the training of its recipe if it has one.

    `predictions` give its score until that training has succeeded.
    """
    competition = viewer.competition
    if predictions:
        baseline = create_predictions_baseline(viewer, spec.name, predictions, required=spec.required)
    else:
        # A threshold outside its metric's bounds is imported too. It blocks grades until it is corrected.
        thresholds = {} if spec.threshold is None else {competition.active_solution.metric: spec.threshold}
        baseline = Baseline(name=spec.name, required=spec.required, thresholds=thresholds)
        with lock_competition(competition):
            save_new_baseline(viewer, baseline)
    if spec.recipe:
        _queue_training(competition, baseline, spec.recipe)


def _queue_training(competition: Competition, baseline: Baseline, recipe: RecipeSpec) -> None:
    config = DataConfig(**recipe.data.model_dump()) if recipe.data else resolve_data_config(competition)
    require_config_files(config, list(get_data_file_paths(competition)))
    Training.objects.create(
        baseline=baseline, model=recipe.model, features=recipe.features, seed=recipe.seed, data=asdict(config)
    )
    baseline.disclosed = recipe.disclosed
    baseline.save(update_fields=["disclosed"])
    wake_workers(Lane.BACKGROUND)


def _get_safe_suffix(file_name: str) -> str:
    suffix = PurePosixPath(file_name).suffix
    return suffix if suffix[1:].isalnum() and len(suffix) < 10 else ""
