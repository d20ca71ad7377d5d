"""The schema of a bundle's `competition.toml`, as `docs/bundles.md` describes it. Field names are public."""

import tomllib
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Self

import pydantic
import tomli_w
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from competition.common.dates import MAX_YEAR, MIN_YEAR
from competition.common.exceptions import InvalidFileError
from competition.models import Reminder
from competition.models.courses import list_time_zones
from competition.scoring.answer_keys import MAX_OTHER_METRICS
from mlcore import Problem
from mlcore.baselines.catalogue import FEATURES, MODELS
from mlcore.datasets import LAYOUTS

FORMAT_VERSION = 1
MANIFEST_NAME = "competition.toml"
TEXT_FILE_NAMES = {"description": "description.md", "rules": "rules.md"}
DATA_DIRECTORY = "data"
MAX_MANIFEST_BYTES = 2**19
MAX_DOTS_PER_LINE = 64
MAX_DATA_FILES = 500
MAX_BASELINES = 100
MAX_PROBLEM_COUNT, MAX_PROBLEM_LENGTH = 10, 1000


def build_bundle_error(*messages: str) -> InvalidFileError:
    """Return an `invalid_bundle` error with a problem for each of `messages`, up to the limits above."""
    truncated = (message[:MAX_PROBLEM_LENGTH] for message in messages[:MAX_PROBLEM_COUNT])
    return InvalidFileError("invalid_bundle", [Problem("invalid_bundle", message) for message in truncated])


def _validate_no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it contains a NUL character")
    return text


def _validate_path(path: str) -> str:
    if not path.isprintable() or "\\" in path or any(not part.strip(". ") for part in path.split("/")):
        raise ValueError("give a plain path inside the bundle, such as baselines/knn.csv")
    return path


def _validate_file_name(name: str) -> str:
    if "/" in name:
        raise ValueError(
            f"give the name of a file in {DATA_DIRECTORY}/ without a directory, such as train.csv"
        )
    return name


def _validate_year(timestamp: datetime) -> datetime:
    if not MIN_YEAR <= timestamp.year <= MAX_YEAR:
        raise ValueError(f"give a date between the years {MIN_YEAR} and {MAX_YEAR}")
    return timestamp


def _validate_time_zone(name: str) -> str:
    if name not in list_time_zones():
        raise ValueError("give a time zone such as Europe/Helsinki")
    return name


def _make_choice_validator(names: Collection[str]) -> AfterValidator:
    def validate_choice(name: str) -> str:
        if name not in names:
            raise ValueError(f"choose from {', '.join(filter(None, names))}")
        return name

    return AfterValidator(validate_choice)


ShortText = Annotated[str, Field(max_length=200), AfterValidator(_validate_no_nul)]
BundlePath = Annotated[ShortText, AfterValidator(_validate_path)]
Timestamp = Annotated[AwareDatetime, AfterValidator(_validate_year)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class ManifestTable(BaseModel):
    """A TOML table that rejects unknown keys. If a misspelt limit were ignored, there would be no limit."""

    model_config = ConfigDict(extra="forbid", strict=True)


class SettingsSpec(ManifestTable):
    """The competition's settings. An omitted one gets the default of a new competition."""

    title: ShortText
    open_to_outsiders: bool | None = None
    opens_at: Timestamp | None = None
    team_deadline: Timestamp | None = None
    deadline: Timestamp
    grace_minutes: Count | None = None
    late_days: Count | None = None
    daily_limit: Count | None = None
    total_limit: Count | None = None
    max_team_size: Count | None = None
    teams_from_groups: bool | None = None
    final_picks: Count | None = None
    score_digits: Count | None = None
    board_frozen_at: Timestamp | None = None
    board_hidden: bool | None = None


class SolutionSpec(ManifestTable):
    """The answer key and how it is scored."""

    file: BundlePath
    metric: ShortText
    other_metrics: list[ShortText] = Field(default=[], max_length=MAX_OTHER_METRICS)
    positive_class: ShortText = ""
    extra_classes: list[ShortText] = []
    id_map: BundlePath | None = None


class DataConfigSpec(ManifestTable):
    """The fields of a training's `DataConfig`."""

    train: ShortText
    labels: ShortText = ""
    groups: ShortText = ""
    test: ShortText
    target: list[ShortText] = []
    group_column: ShortText = ""
    layout: Annotated[str, _make_choice_validator(["", *LAYOUTS])] = ""


class RecipeSpec(ManifestTable):
    """What to train. A bundle never has a training report, because that contains code which students run."""

    model: Annotated[str, _make_choice_validator(MODELS)]
    features: Annotated[str, _make_choice_validator(FEATURES)] = "auto"
    seed: Count = 0
    disclosed: bool = False
    data: DataConfigSpec | None = None


class BaselineSpec(ManifestTable):
    """A baseline: a threshold, or one or both of a predictions file and a recipe."""

    name: ShortText
    required: bool = False
    file: BundlePath | None = None
    threshold: FiniteFloat | None = None
    recipe: RecipeSpec | None = None

    @model_validator(mode="after")
    def _validate_sources(self) -> Self:
        if (self.file is None and self.recipe is None) == (self.threshold is None):
            raise ValueError("give a file, a recipe or both, or else a threshold")
        return self


class BundleManifest(ManifestTable):
    """The top-level table. Each section in `hooks.bundle_sections` needs a field here."""

    format: int = FORMAT_VERSION
    slug: ShortText = ""
    time_zone: Annotated[str, AfterValidator(_validate_time_zone)] | None = None
    reminder_hours: Annotated[Count, Field(le=Reminder.MAX_HOURS)] | None = None
    files: list[Annotated[BundlePath, AfterValidator(_validate_file_name)]] = Field(
        default=[], max_length=MAX_DATA_FILES
    )
    settings: SettingsSpec
    solution: SolutionSpec
    baselines: list[BaselineSpec] = Field(default=[], max_length=MAX_BASELINES)
    grading: dict[str, Any] | None = None

    def list_paths(self) -> list[str]:
        """Return the paths of the files that the bundle must contain."""
        other_paths = [
            self.solution.file,
            self.solution.id_map,
            *(baseline.file for baseline in self.baselines),
        ]
        return [*(f"{DATA_DIRECTORY}/{name}" for name in self.files), *filter(None, other_paths)]


def dump_manifest(manifest: BundleManifest) -> bytes:
    """Return `manifest` as TOML."""
    return tomli_w.dumps(manifest.model_dump(exclude_none=True)).encode()


def parse_manifest(text: str) -> BundleManifest:
    """Parse and validate the TOML `text`, or raise InvalidFileError."""
    # The memory that tomllib needs is quadratic in the number of parts of a dotted key.
    if any(line.count(".") > MAX_DOTS_PER_LINE for line in text.split("\n")):
        raise build_bundle_error(
            f"A line of {MANIFEST_NAME} has more than {MAX_DOTS_PER_LINE} dots. "
            "Put long texts in separate files."
        )
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        raise build_bundle_error(f"{MANIFEST_NAME} is not valid TOML: {str(error)[:200]}") from None
    except RecursionError:
        raise build_bundle_error(f"{MANIFEST_NAME} is nested too deeply.") from None
    if values.get("format") != FORMAT_VERSION:
        raise build_bundle_error(
            f"{MANIFEST_NAME} must say “format = {FORMAT_VERSION}”. "
            "A bundle of a later format needs a newer Heldout."
        )
    return validate_manifest(values)


def validate_manifest(values: dict[str, Any]) -> BundleManifest:
    """Return the manifest with `values`, or raise InvalidFileError with a problem for each invalid key."""
    try:
        return BundleManifest.model_validate(values)
    except pydantic.ValidationError as error:
        errors = error.errors(include_input=False)
        raise build_bundle_error(
            *(_format_problem(detail["loc"], detail["msg"]) for detail in errors)
        ) from None


def _format_problem(location: tuple[int | str, ...], message: str) -> str:
    key = ".".join(str(part + 1) if isinstance(part, int) else part[:40] for part in location)
    return f"In {MANIFEST_NAME}, at {key}: {message.removeprefix('Value error, ')}."
