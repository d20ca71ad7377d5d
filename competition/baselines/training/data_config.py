"""Which of a competition's data files a baseline is trained on, and how they are read."""

import shutil
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.storage import FileSystemStorage, default_storage

from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import ConflictError, ServiceError, translate_file_errors
from competition.models import Competition
from competition.models.baselines import Training, TrainingStatus
from competition.scoring.data_checks import get_data_file_paths
from mlcore.formatting import format_quoted_list, quote_value
lazy from mlcore.datasets import LAYOUTS, guess_roles
lazy from mlcore.datasets.inspection import FileSummary, inspect_file
lazy from mlcore.datasets.messages import prefix_errors

FILE_ROLES = {"train": "training data", "labels": "labels", "groups": "groups", "test": "test data"}


@dataclass(frozen=True)
class DataConfig:
    """Arguments of `load_task`, with data files given by name. An empty value is unused or unknown.

    It is stored in `Training.data`, so the field names must not change.
    """

    train: str = ""
    labels: str = ""
    groups: str = ""
    test: str = ""
    target: list[str] = field(default_factory=list)
    group_column: str = ""
    layout: str = ""

    @property
    def files(self) -> dict[str, str]:
        """The name of the data file for each role that has one."""
        return {role: name for role in FILE_ROLES if (name := getattr(self, role))}

    @property
    def options(self) -> dict[str, Any]:
        """The non-empty arguments other than files."""
        return {name: value for name, value in asdict(self).items() if value and name not in FILE_ROLES}

    def has_files_in(self, file_names: Container[str]) -> bool:
        """Return whether every file of this configuration is one of `file_names`."""
        return all(name in file_names for name in self.files.values())


def list_data_config_inputs(competition: Competition) -> list[object]:
    """Return everything that a suggested or resolved configuration depends on, without reading a file."""
    trainings = Training.objects.filter(baseline__competition=competition).order_by("pk")
    training_rows = list(trainings.values_list("pk", "status", "planned_at", "data"))
    return [competition.solution_id, get_data_file_paths(competition), training_rows]


def suggest_data_config(competition: Competition) -> DataConfig:
    """Return the configuration of the last finished training, with roles guessed for newer files.

    Guess all roles if there is no such training, or if one of its files has been deleted.
    """
    return _suggest_config(competition, None)[0]


def resolve_data_config(
    competition: Competition,
    overrides: Mapping[str, Any] = frozendict(),
    *,
    previous_training: Training | None = None,
) -> DataConfig:
    """Return the suggested configuration with `overrides` applied, validated against the data files.

    The suggestion starts from `previous_training` if it is given. Raise ServiceError if a file is missing
    or unreadable, or if the layout of an array is unknown or ambiguous.
    """
    suggestion, is_validated = _suggest_config(competition, previous_training)
    if is_validated and not overrides:
        return suggestion
    config = replace(suggestion, **overrides)
    if (config.train, config.labels) != (suggestion.train, suggestion.labels):
        # The suggested columns and layout describe other files.
        config = replace(config, **{"target": [], "group_column": "", "layout": "", **overrides})
    require_config_files(config, list(get_data_file_paths(competition)))
    if config.layout and config.layout not in LAYOUTS:
        raise ServiceError("unknown_layout", f"Choose a layout from: {', '.join(LAYOUTS)}.")
    if not config.layout and (question := inspect_data_file(competition, config.train).layout_question):
        raise ServiceError("ambiguous_shape", question)
    label_file = inspect_data_file(competition, config.labels or config.train)
    return replace(config, target=config.target or label_file.targets)


def require_config_files(config: DataConfig, file_names: list[str]) -> None:
    """Raise ServiceError unless `config` names training and test data, and only files in `file_names`."""
    if not file_names:
        raise ConflictError(
            "no_data", "Add the data files first. A baseline is trained on the files that students download."
        )
    choices = format_quoted_list(file_names)
    for role in ("train", "test"):
        if role not in config.files:
            raise ServiceError(
                "unknown_role", f"Select the file with the {FILE_ROLES[role]} (“{role}”): {choices}."
            )
    for name in config.files.values():
        if name not in file_names:
            raise ServiceError(
                "unknown_file", f"{quote_value(name)} is not one of the data files: {choices}."
            )


def inspect_data_file(competition: Competition, name: str) -> FileSummary:
    """Return the kind and the columns of the data file `name`. Raise InvalidFileError if it is unreadable."""
    targets = tuple(get_answer_key(competition.active_solution).target_columns)
    storage_path = get_data_file_paths(competition)[name]
    with translate_file_errors("invalid_data"), prefix_errors(name):
        return _inspect_file_cached(storage_path, targets)


def get_local_path(storage_path: str, copy_directory: Path) -> Path:
    """Return the file system path of a stored file. A remote file is first copied to `copy_directory`."""
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(storage_path))
    if not (path := copy_directory / Path(storage_path).name).exists():
        with default_storage.open(storage_path) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return path


def _suggest_config(competition: Competition, previous_training: Training | None) -> tuple[DataConfig, bool]:
    """Return the suggested configuration, and whether it was validated against the current data files."""
    trained = Training.objects.filter(baseline__competition=competition, status=TrainingStatus.TRAINED)
    training = previous_training or trained.order_by("planned_at").last()
    if training is None:
        return DataConfig(**_guess_file_roles(competition)), False
    config = DataConfig(**training.data)
    if not config.has_files_in(get_data_file_paths(competition)):
        return DataConfig(**_guess_file_roles(competition)), False
    new_names = set(
        competition.files.filter(created_at__gt=training.planned_at).values_list("name", flat=True)
    )
    if not new_names:
        return config, True
    new_roles = {role: name for role, name in _guess_file_roles(competition).items() if name in new_names}
    roles: dict[str, Any] = new_roles | config.files
    return replace(config, **roles), False


def _guess_file_roles(competition: Competition) -> dict[str, Any]:
    answer_key = get_answer_key(competition.active_solution)
    files = tuple(get_data_file_paths(competition).items())
    return _guess_roles_cached(files, tuple(answer_key.target_columns), answer_key.id_column)


# A stored file never changes, so these caches need no invalidation.


@lru_cache(maxsize=64)
def _guess_roles_cached(
    files: tuple[tuple[str, str], ...], targets: tuple[str, ...], id_column: str
) -> dict[str, str]:
    with TemporaryDirectory() as directory:
        paths = {name: get_local_path(storage_path, Path(directory)) for name, storage_path in files}
        return guess_roles(paths, targets, id_column)


@lru_cache(maxsize=64)
def _inspect_file_cached(storage_path: str, targets: tuple[str, ...]) -> FileSummary:
    with TemporaryDirectory() as directory:
        return inspect_file(get_local_path(storage_path, Path(directory)), targets)
