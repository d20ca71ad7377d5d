"""Which models can be trained for a competition, and which to suggest."""

from typing import NamedTuple

from competition.baselines.training.data_config import (
    DataConfig,
    inspect_data_file,
    list_data_config_inputs,
    resolve_data_config,
    suggest_data_config,
)
from competition.common.exceptions import ServiceError
from competition.common.permissions import CompetitionViewer
from competition.common.storage import DiskFullError, StorageUnavailableError
from competition.jobs.computations import computation
from competition.models import Competition
from competition.models.baselines import UNSUCCESSFUL_TRAINING_STATUSES, Training
from mlcore.baselines.catalogue import MODELS, require_pytorch
from mlcore.baselines.exceptions import Unsuitable
from mlcore.metrics import Input


class TrainingSuggestion(NamedTuple):
    """The default choices for training baselines."""

    data_config: DataConfig
    models: list[str]
    config_error: str
    """Why `data_config` cannot be used as it is, or an empty string."""


def suggest_training(viewer: CompetitionViewer) -> TrainingSuggestion:
    """Suggest a data configuration, and those standard models for it that are not queued or trained yet."""
    return _compute_suggestion.get_result(viewer, viewer.competition)


@computation("Reading the training data", version=list_data_config_inputs)
def _compute_suggestion(competition: Competition) -> TrainingSuggestion:
    config = suggest_data_config(competition)
    config_error, is_table = "", True
    try:
        is_table = not config.train or inspect_data_file(competition, config.train).kind == "table"
        resolve_data_config(competition)
    except StorageUnavailableError, DiskFullError:
        raise
    except ServiceError as error:
        config_error = error.detail
    standard_models = {"majority", "lda", "knn", "linear", "forest" if is_table else "cnn"}
    trainings = Training.objects.filter(baseline__competition=competition)
    existing = trainings.exclude(status__in=UNSUCCESSFUL_TRAINING_STATUSES).values_list("model", flat=True)
    return TrainingSuggestion(config, list(standard_models - set(existing)), config_error)


def get_unsupported_reason(competition: Competition, model: str) -> str:
    """Return why `model` cannot be trained for `competition`, or an empty string. No data file is read."""
    if model not in MODELS:
        return f"There is no such model. Choose from: {', '.join(MODELS)}."
    if MODELS[model].classes_only and competition.metric.input is Input.NUMBERS:
        return (
            f"{MODELS[model].title} is a classifier, and {competition.metric.title} is a regression metric."
        )
    try:
        if MODELS[model].needs_pytorch:
            require_pytorch()
    except Unsuitable as error:
        return str(error)
    return ""
