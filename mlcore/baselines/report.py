"""The training report of a baseline. Its field names are the keys of stored reports."""

import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from mlcore.baselines.catalogue import MODELS
from mlcore.metrics import Metric

# Skill is a score rescaled so that a constant prediction has 0 and a perfect one has 1.
MAX_SKILL_GAP = 0.2
MIN_TRAINING_SKILL = 0.4

DIAGNOSES = {
    "constant": "It ignores the features, so its score is what a constant prediction achieves.",
    "overfitting": "It overfits: its training score is much better than its validation score.",
    "underfitting": "It underfits: even its training score is little better than a constant prediction's. "
    "The model may be too simple, or the data noisy.",
    "balanced": "It fits well: its validation score is close to its training score.",
}


@dataclass(frozen=True)
class CandidateScore:
    """A recipe that the search tried, with its validation score."""

    description: str
    score: float
    chosen: bool


@dataclass(frozen=True)
class TrainingReport:
    """How a baseline was trained, and how it scored on the training data."""

    model: str
    # The recipe as text, and as the dictionary that `build` accepts.
    description: str
    recipe: dict[str, Any]
    # The result of `generate_pipeline_code`.
    code: dict[str, Any]
    seed: int
    versions: dict[str, str]
    data: str
    metric: str
    training_score: float
    validation_score: float
    validation_method: str
    # A key of DIAGNOSES, and its value.
    fit: str
    diagnosis: str
    seconds: float
    # In the order in which they were tried.
    candidates: list[CandidateScore]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """Return the report as JSON-serialisable data."""
        return asdict(self)


def diagnose_fit(
    metric: Metric, training_score: float, validation_score: float, constant_score: float
) -> str:
    """Return "overfitting", "underfitting" or "balanced". `constant_score` is a constant prediction's."""
    perfect_score = 1.0 if metric.higher_is_better else 0.0
    score_range = (perfect_score - constant_score) or 1
    training_skill = (training_score - constant_score) / score_range
    validation_skill = (validation_score - constant_score) / score_range
    if training_skill - validation_skill > MAX_SKILL_GAP:
        return "overfitting"
    return "underfitting" if training_skill < MIN_TRAINING_SKILL else "balanced"


def get_library_versions(model: str) -> dict[str, str]:
    """Return the versions of Python and of the packages that affect the result of `model`."""
    packages = ["heldout", "numpy", "scipy", "pandas", "scikit-learn"]
    if MODELS[model].needs_pytorch:
        packages.append("torch")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
