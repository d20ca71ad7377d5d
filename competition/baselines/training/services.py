"""Requesting, repeating and cancelling the training of baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

from django.utils import timezone

from competition.baselines.selectors import get_baseline
from competition.baselines.services import save_new_baseline
from competition.baselines.training.data_config import DataConfig, resolve_data_config
from competition.baselines.training.selectors import get_unsupported_reason
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.queue import wake_workers
from competition.models import Baseline, Competition, Lane
from competition.models.baselines import (
    UNFINISHED_TRAINING_STATUSES,
    UNSUCCESSFUL_TRAINING_STATUSES,
    Training,
    TrainingStatus,
)
from mlcore.baselines.catalogue import FEATURES, MODELS

MAX_SEED = 2**31 - 1
FEATURE_NAME_SUFFIXES = {"raw": "raw values", "mean_std": "means and deviations", "spectral": "spectra"}


def create_model_baselines(
    viewer: CompetitionViewer,
    models: Sequence[str],
    *,
    data: Mapping[str, Any] | None = None,
    features: str = "auto",
    seed: int = 0,
    **baseline_fields: Any,
) -> list[Baseline]:
    """Create a baseline for each of `models`, and queue its training.

    `data` overrides fields of the suggested `DataConfig`. `baseline_fields` are fields of each `Baseline`.
    Raise ServiceError if a model is unsupported or the data configuration cannot work.
    """
    viewer.require_instructor()
    if features not in FEATURES:
        raise ServiceError("unknown_features", f"Choose features from: {', '.join(FEATURES)}.")
    for model in models:
        _require_supported_model(viewer.competition, model)
    config = resolve_data_config(viewer.competition, data or {})
    with lock_competition(viewer.competition):
        wake_workers(Lane.BACKGROUND)
        return [
            _create_model_baseline(viewer, model, config, features, seed, baseline_fields) for model in models
        ]


def retrain_baseline(viewer: CompetitionViewer, baseline_id: int) -> None:
    """Queue a baseline's training again, with the current data files and metric.

    The baseline keeps its score until the training has finished. Raise ConflictError if it is already queued
    or training.
    """
    viewer.require_instructor()
    training = _get_training(viewer, baseline_id)
    _require_supported_model(viewer.competition, training.model)
    config = resolve_data_config(viewer.competition, previous_training=training)
    with lock_competition(viewer.competition):
        finished = Training.objects.filter(pk=training.pk).exclude(status__in=UNFINISHED_TRAINING_STATUSES)
        reset_fields = {"status": TrainingStatus.QUEUED, "interruptions": 0, "progress": 0, "message": ""}
        if not finished.update(data=asdict(config), planned_at=timezone.now(), **reset_fields):
            raise ConflictError("still_training", f"“{training.baseline}” is already being trained.")
        record_audit_entry(viewer, "baseline", f"Trained the baseline “{training.baseline}” again")
        wake_workers(Lane.BACKGROUND)


def cancel_training(viewer: CompetitionViewer, baseline_id: int) -> None:
    """Cancel a baseline's unfinished training, or raise ConflictError.

    The worker kills the child process when it next tries to renew its lease.
    """
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        training = _get_training(viewer, baseline_id)
        unfinished = Training.objects.filter(pk=training.pk, status__in=UNFINISHED_TRAINING_STATUSES)
        if not unfinished.update(status=TrainingStatus.CANCELLED, lease_until=None, message=""):
            raise ConflictError("not_training", f"“{training.baseline}” is not being trained.")
        record_audit_entry(viewer, "baseline", f"Cancelled the training of “{training.baseline}”")


def _require_supported_model(competition: Competition, model: str) -> None:
    if reason := get_unsupported_reason(competition, model):
        raise ServiceError("unsuitable_model", reason)


def _create_model_baseline(
    viewer: CompetitionViewer,
    model: str,
    config: DataConfig,
    features: str,
    seed: int,
    baseline_fields: Mapping[str, Any],
) -> Baseline:
    """Create a baseline and its training, or return that of an identical request that is unfinished."""
    if model in ("majority", "cnn"):
        features = "auto"  # These models extract no features.
    training_fields = {"model": model, "features": features, "seed": seed, "data": asdict(config)}
    unfinished = Training.objects.filter(
        baseline__competition=viewer.competition, status__in=UNFINISHED_TRAINING_STATUSES, **training_fields
    )
    if not any(baseline_fields.values()) and (duplicate := unfinished.first()):
        return duplicate.baseline
    baseline = Baseline(**baseline_fields)
    baseline.name = baseline.name or _claim_default_name(viewer.competition, model, features)
    save_new_baseline(viewer, baseline)
    Training.objects.create(baseline=baseline, **training_fields)
    return baseline


def _claim_default_name(competition: Competition, model: str, features: str) -> str:
    """Return an unused baseline name that is based on the title of `model`.

    An optional baseline with that name and no predictions is deleted if its training failed or was cancelled,
    so that a corrected request replaces it.
    """
    base_name = MODELS[model].title
    if features != "auto":
        base_name += f" on {FEATURE_NAME_SUFFIXES.get(features, features.upper())}"
    competition.baselines.filter(
        name=base_name, required=False, submission=None, training__status__in=UNSUCCESSFUL_TRAINING_STATUSES
    ).delete()
    used_names = set(competition.baselines.values_list("name", flat=True))
    names = (f"{base_name} {number}" if number > 1 else base_name for number in count(1))
    return next(name for name in names if name not in used_names)


def _get_training(viewer: CompetitionViewer, baseline_id: int) -> Training:
    baseline = get_baseline(viewer, baseline_id)
    if training := getattr(baseline, "training", None):
        return training
    raise ConflictError(
        "not_a_model",
        f"“{baseline}” is not a trained model. It comes from a predictions file or a threshold.",
    )
