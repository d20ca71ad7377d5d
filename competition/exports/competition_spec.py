"""A competition's definition, without its people and submissions. Bundles and clones are built from one."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any, Protocol
from uuid import uuid4
from zoneinfo import ZoneInfo

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from competition.common.exceptions import ConflictError, NotFoundError, ServiceError
from competition.common.hooks import hooks
from competition.common.locking import lock_row
from competition.common.model_updates import save_changed_fields
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.slugs import generate_unique_slug
from competition.common.storage import DiskFullError, StorageUnavailableError, save_with_rollback
from competition.datafiles.services import add_data_file
from competition.exports.baseline_spec import export_baselines, import_baseline
from competition.exports.manifest import (
    DATA_DIRECTORY,
    TEXT_FILE_NAMES,
    BundleManifest,
    SettingsSpec,
    build_bundle_error,
    validate_manifest,
)
from competition.jobs.progress import running_job, track_progress
from competition.lifecycle.services import create_competition, delete_competition_with_files, delete_draft
from competition.models import Competition
from competition.notifications.reminders import get_reminder_hours, set_reminder_hours
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.data_checks import get_data_file_paths

# These settings record what happened in one term, so they do not apply to another.
TERM_SPECIFIC_SETTINGS = frozenset({"board_frozen_at", "board_hidden"})
# An unfinished draft is deleted after this long, so it must exceed the duration of any import.
IMPORT_TIMEOUT = timedelta(hours=6)
SOLUTION_PATH = "solution.csv"
ID_MAP_PATH = "ids.csv"

type DateShifter = Callable[[datetime], datetime]


class CompetitionSpec(Protocol):
    """A manifest, the competition's long texts by field name, and access to the files that the manifest
    names.
    """

    manifest: BundleManifest
    texts: dict[str, str]

    def open(self, path: str) -> AbstractContextManager[File]:
        """Open the file that the manifest names as `path`."""


@dataclass
class StoredCompetitionSpec:
    """The `CompetitionSpec` of a competition on this site, whose files are in storage."""

    manifest: BundleManifest
    texts: dict[str, str]
    files: dict[str, str]
    """The storage path for each path in the manifest."""

    @contextmanager
    def open(self, path: str) -> Iterator[File]:
        with default_storage.open(self.files[path]) as file:
            yield File(file, PurePosixPath(path).name)


def build_competition_spec(viewer: CompetitionViewer) -> StoredCompetitionSpec:
    """Return the spec of the viewer's competition, with its active answer key. Requires an instructor."""
    viewer.require_instructor()
    competition, solution = viewer.competition, viewer.competition.active_solution
    data_file_paths = get_data_file_paths(competition)
    files = {SOLUTION_PATH: solution.file.name}
    files |= {f"{DATA_DIRECTORY}/{name}": path for name, path in data_file_paths.items()}
    solution_fields = {
        "file": SOLUTION_PATH,
        "metric": solution.metric,
        "other_metrics": solution.other_metrics,
        "positive_class": solution.positive_class,
        "extra_classes": solution.extra_classes,
    }
    if competition.id_map:
        solution_fields["id_map"], files[ID_MAP_PATH] = ID_MAP_PATH, competition.id_map.name
    baselines, baseline_files = export_baselines(competition)
    values = {
        "slug": competition.slug,
        "time_zone": viewer.course.time_zone,
        "reminder_hours": get_reminder_hours(competition),
        "files": list(data_file_paths),
        "settings": {
            name: _localise_datetime(getattr(competition, name), viewer.course.zone)
            for name in SettingsSpec.model_fields
            if name not in TERM_SPECIFIC_SETTINGS
        },
        "solution": solution_fields,
        "baselines": baselines,
        **{name: section.dump_settings(competition) for name, section in hooks.bundle_sections.items()},
    }
    texts = {name: getattr(competition, name) for name in TEXT_FILE_NAMES}
    return StoredCompetitionSpec(validate_manifest(values), texts, files | baseline_files)


def create_draft_from_spec(
    viewer: CourseViewer,
    spec: CompetitionSpec,
    slug: str = "",
    title: str = "",
    deadline: datetime | None = None,
) -> CompetitionViewer:
    """Create a draft from `spec` with the same validation as the pages, and return the user's viewer of it.

    `slug` and `title` override those of `spec`, and a new `deadline` shifts all other dates. The draft is
    hidden, under a temporary slug, until all of its parts are stored. Raise ConflictError if `slug` is in
    use, and InvalidFileError if a part of `spec` is rejected.
    """
    viewer.require_instructor()
    _require_unused_slug(slug)
    manifest, solution = spec.manifest, spec.manifest.solution
    shift_date = _make_date_shifter(manifest, deadline, viewer.course.zone)
    spec_settings = manifest.settings.model_dump(
        exclude_none=True, exclude=set(TERM_SPECIFIC_SETTINGS) if deadline else None
    )
    settings = {
        name: shift_date(value) if isinstance(value, datetime) else value
        for name, value in spec_settings.items()
    }
    settings |= {**spec.texts, "title": title or manifest.settings.title}
    settings["import_expires_at"] = timezone.now() + _get_import_timeout()
    scoring = ScoringOptions(
        solution.metric,
        solution.other_metrics,
        solution.positive_class,
        solution.extra_classes,
        is_imported=True,
    )
    with spec.open(solution.file) as file, _locate_errors(solution.file, field_location="the settings"):
        draft_viewer = create_competition(viewer, f"import-{uuid4().hex}", settings, file, scoring)
    competition = draft_viewer.competition
    # This is not one transaction, because on SQLite that would block all submissions while files are copied.
    try:
        _import_related_objects(draft_viewer, spec, shift_date)
        with lock_row(competition), _locate_errors("the settings"):
            slug = slug or generate_unique_slug(
                Competition, title or manifest.slug or manifest.settings.title
            )
            save_changed_fields(competition, {"slug": slug, "import_expires_at": None})
    except BaseException:
        delete_draft(draft_viewer)
        raise
    return draft_viewer


def delete_abandoned_imports() -> None:
    """Delete each hidden draft, with its files, whose import has not finished in time."""
    for competition in Competition.objects.filter(import_expires_at__lt=timezone.now()):
        with suppress(NotFoundError), lock_row(competition):
            if competition.import_expires_at:
                delete_competition_with_files(competition)


def _get_import_timeout() -> timedelta:
    """Return the time after which an import has certainly ended. A command has no time limit of its own."""
    job = running_job.get()
    return job.max_duration if job else IMPORT_TIMEOUT


def _require_unused_slug(slug: str) -> None:
    if slug and Competition.objects.filter(slug=slug).exists():
        raise ConflictError("slug_taken", f"A competition with the short name “{slug}” already exists.")


def _import_related_objects(
    viewer: CompetitionViewer, spec: CompetitionSpec, shift_date: DateShifter
) -> None:
    """Add the registered sections, reminder, id map, data files and baselines of `spec` to the draft."""
    manifest, competition = spec.manifest, viewer.competition
    for name, section in hooks.bundle_sections.items():
        if (data := getattr(manifest, name)) is not None:
            with _locate_errors(section.title):
                section.load_settings(viewer, data, shift_date)
    if manifest.reminder_hours is not None:
        set_reminder_hours(viewer, manifest.reminder_hours)
    if manifest.solution.id_map:
        with spec.open(manifest.solution.id_map) as file, save_with_rollback("solutions", file) as path:
            competition.id_map = path
            competition.save(update_fields=["id_map"])
    for name in track_progress("Adding the data files", manifest.files):
        with spec.open(f"{DATA_DIRECTORY}/{name}") as file, _locate_errors(name):
            add_data_file(viewer, file)
    for baseline in manifest.baselines:
        with (
            spec.open(baseline.file) if baseline.file else nullcontext() as predictions,
            _locate_errors(f"the baseline “{baseline.name}”"),
        ):
            import_baseline(viewer, baseline, predictions)


@contextmanager
def _locate_errors(location: str, field_location: str = "") -> Iterator[None]:
    """Reraise a rejection in the block as a bundle error that names `location`, the part being imported.

    For a `ValidationError`, `field_location` replaces `location` if it is given. Storage errors pass through.
    """
    try:
        yield
    except DiskFullError, StorageUnavailableError:
        raise
    except ServiceError as error:
        raise build_bundle_error(f"In {location}: {error.detail}") from None
    except ValidationError as error:
        problems = []
        for field, messages in ValidationError(error.update_error_dict({})).message_dict.items():
            field_suffix = "" if field == NON_FIELD_ERRORS else f", at {field}"
            problems.append(f"In {field_location or location}{field_suffix}: {' '.join(messages)}")
        raise build_bundle_error(*problems) from None


def _make_date_shifter(manifest: BundleManifest, deadline: datetime | None, zone: ZoneInfo) -> DateShifter:
    """Return a function that gives a date of `manifest` the same wall-clock offset from `deadline` in `zone`.

    A time of 23:59 thus stays 23:59 across a daylight saving change. Without `deadline`, no date changes.
    """
    old_zone = ZoneInfo(manifest.time_zone) if manifest.time_zone else zone
    old_deadline = manifest.settings.deadline

    def shift_date(timestamp: datetime) -> datetime:
        if deadline is None:
            return timestamp.astimezone(UTC)
        if timestamp == old_deadline:
            return deadline
        # Python's arithmetic on datetimes of one zone uses wall-clock time.
        offset = timestamp.astimezone(old_zone) - old_deadline.astimezone(old_zone)
        return (deadline.astimezone(zone) + offset).astimezone(UTC)

    return shift_date


def _localise_datetime(value: Any, zone: ZoneInfo) -> Any:
    return value.astimezone(zone) if isinstance(value, datetime) else value
