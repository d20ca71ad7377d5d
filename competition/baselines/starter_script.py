"""Generating the starter script, with which a student downloads the data, fits a model and submits."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from competition.baselines.selectors import BaselineSummary, list_baseline_summaries
from competition.baselines.training.data_config import (
    DataConfig,
    list_data_config_inputs,
    resolve_data_config,
)
from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import ConflictError, NotFoundError, ServiceError
from competition.common.permissions import CompetitionViewer
from competition.common.storage import DiskFullError, StorageUnavailableError
from competition.datafiles.selectors import SAMPLE_SUBMISSION_NAME, require_data_access
from competition.jobs.computations import computation
from competition.models import Competition
from competition.models.baselines import Training
from mlcore import AnswerKey
from mlcore.baselines.catalogue import FALLBACK_METRICS
from mlcore.metrics import Input
from mlcore.metrics.registry import BUILT_IN

STARTER_SUBMISSION_DESCRIPTION = "Starter script"
REQUIRED_IMPORTS = {
    "heldout": ["Client"],
    "mlcore.baselines": ["fit", "submission_csv", "validate"],
    "mlcore.datasets": ["load_task"],
    "sklearn.pipeline": ["make_pipeline"],
}


class TaskDescription(NamedTuple):
    """The parts of the script that come from the data files and the answer key."""

    data_config: DataConfig
    scoring_items: str
    default_model_code: dict[str, Any]


def list_disclosed_baselines(viewer: CompetitionViewer) -> list[BaselineSummary]:
    """Return the baselines whose recipe students may see, weakest first."""
    require_data_access(viewer)
    return [baseline for baseline in list_baseline_summaries(viewer.as_student()) if baseline.report]


def render_starter_script(viewer: CompetitionViewer, site_url: str, baseline_id: int | None = None) -> str:
    """Return a script that fits the disclosed baseline `baseline_id`.

    By default it fits the weakest disclosed baseline, or a linear model if there is none. Raise NotFoundError
    if `baseline_id` is not disclosed, and ConflictError if the roles of the data files are unknown.
    """
    competition, baseline = viewer.competition, _find_disclosed_baseline(viewer, baseline_id)
    if not (task := _describe_task.get_result(viewer, competition, baseline.id if baseline else None)):
        raise ConflictError(
            "no_starter", "There is no starter script until the staff have trained a baseline on these files."
        )
    code = baseline.report["code"] if baseline and baseline.report else task.default_model_code
    description = STARTER_SUBMISSION_DESCRIPTION + (f": {baseline.name}" if baseline else "")
    context = {
        "import_blocks": _format_import_blocks(REQUIRED_IMPORTS, code["imports"]),
        "slug": _format_literal(competition.slug),
        "site_url": _format_literal(site_url),
        "scoring": task.scoring_items,
        "load_arguments": _format_load_arguments(task.data_config),
        "steps": code["steps"],
        "description": _format_literal(description),
    }
    return render_to_string("competition/baselines/starter.py.txt", context)


def get_starter_file_name(viewer: CompetitionViewer) -> str:
    """Return the name under which the starter script is downloaded."""
    return f"{viewer.competition.slug}-starter.py"


@computation(
    "Writing the starter script", version=lambda competition, _: list_data_config_inputs(competition)
)
def _describe_task(competition: Competition, baseline_id: int | None) -> TaskDescription | None:
    """Return None if the roles of the data files are unknown."""
    answer_key = get_answer_key(competition.active_solution)
    training = Training.objects.filter(baseline=baseline_id).first() if baseline_id else None
    try:
        config = resolve_data_config(competition, previous_training=training)
    except StorageUnavailableError, DiskFullError:
        raise
    except ServiceError:
        return None
    return TaskDescription(config, _format_scoring_items(answer_key), _build_default_model_code(answer_key))


def _find_disclosed_baseline(viewer: CompetitionViewer, baseline_id: int | None) -> BaselineSummary | None:
    for baseline in list_disclosed_baselines(viewer):
        if baseline_id in (None, baseline.id):
            return baseline
    if baseline_id is not None:
        raise NotFoundError("disclosed baseline")
    return None


def _format_scoring_items(answer_key: AnswerKey) -> str:
    """Return the source code of the items of the script's `SCORING` dictionary."""
    metric = answer_key.metric
    # A custom metric is not installed on students' machines.
    scoring = {"metric": metric.name if metric.name in BUILT_IN else FALLBACK_METRICS[metric.input]}
    if answer_key.positive_class:
        scoring["positive_class"] = answer_key.positive_class
    return ", ".join(f'"{name}": {_format_literal(value)}' for name, value in scoring.items())


def _format_load_arguments(config: DataConfig) -> dict[str, str]:
    """Return the source code of each argument of the script's `load_task` call."""
    files = config.files | {"sample": SAMPLE_SUBMISSION_NAME}
    paths = {role: f"data_directory / {_format_literal(name)}" for role, name in files.items()}
    return paths | {name: _format_literal(value) for name, value in config.options.items()}


def _build_default_model_code(answer_key: AnswerKey) -> dict[str, Any]:
    """Return the steps and imports of a linear model, in the form of a training report's `code`."""
    is_multi_label = answer_key.metric.input is Input.SCORES and len(answer_key.target_columns) > 1
    model = "PolynomialRidge" if answer_key.metric.input is Input.NUMBERS or is_multi_label else "LDA"
    features = '{"table": TableEncoder(), "signal": MeanDeviation(), "image": HOG(colour=True)}[task.kind]'
    return {
        "steps": [features, "StandardScaler()", f"{model}()"],
        "imports": {
            "mlcore.baselines": [model],
            "mlcore.features": ["HOG", "MeanDeviation", "TableEncoder"],
            "sklearn.preprocessing": ["StandardScaler"],
        },
    }


def _format_import_blocks(*imports: dict[str, list[str]]) -> list[list[str]]:
    """Merge `imports` and return their statements in two blocks: other libraries first, then Heldout."""
    names: dict[str, list[str]] = defaultdict(list)
    for names_by_module in imports:
        for module, module_names in names_by_module.items():
            names[module] += module_names
    blocks: list[list[str]] = [[], []]
    for module in sorted(names):
        is_heldout = module.startswith(("heldout", "mlcore"))
        blocks[is_heldout].append(f"from {module} import {', '.join(sorted(names[module]))}")
    return blocks


def _format_literal(value: str | list[str]) -> str:
    """Return `value` as a Python literal.

    All user-supplied text enters the script through this function, and never in a comment, which a newline
    would end.
    """
    if isinstance(value, list):
        return f"[{', '.join(map(_format_literal, value))}]"
    return repr(value) if '"' in value else f'"{repr(value)[1:-1]}"'
