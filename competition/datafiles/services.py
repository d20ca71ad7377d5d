"""Adding, replacing and deleting data files."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from competition.common import storage
from competition.common.answer_key_cache import get_answer_key
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, PayloadTooLargeError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.storage import delete_files_on_commit, save_with_rollback
from competition.datafiles.selectors import get_data_file
from competition.models import Competition, DataFile
from competition.scoring.answer_keys import add_solution_classes, get_latest_solution
from competition.scoring.data_checks import accept_finding, lock_after_check, require_safe_data_file
from mlcore.review import Finding, read_training_classes

# The data files that are generated from a labelled table.
GENERATED_FILE_NAMES = ("train.csv", "test.csv")


class DuplicateFileNameError(ConflictError):
    """The competition has a data file with the same name and different content."""

    def __init__(self, name: str) -> None:
        super().__init__("file_exists", f"A file named “{name}” already exists. Confirm to replace it.")


def add_data_file(
    viewer: CompetitionViewer,
    upload: File,
    *,
    replace: bool | None = None,
    accept_findings: bool = False,
    reject_unchecked: bool = False,
) -> DataFile:
    """Add `upload` as a data file, and make the classes of its training labels valid predictions.

    In a published competition, raise ConflictError if the file leaks labels or does not match the answer key.
    `accept_findings` accepts those of its errors that are acceptable. With `reject_unchecked`, a file whose
    content cannot be checked also requires `accept_findings`.

    Raise DuplicateFileNameError if a different file has the same name, unless `replace` is true. If `replace`
    is None, raise it only for a file that was generated from a labelled table.
    """
    viewer.require_instructor()
    competition = viewer.competition
    with stage_data_file(upload) as file:
        accepted_findings: list[Finding] = []
        classes: list[str] = []

        def check_file() -> None:
            solution = get_latest_solution(competition)
            accepted_findings[:] = require_safe_data_file(
                competition, solution, file, accept_findings, reject_unchecked
            )
            can_replace = not _is_generated(competition, file.name) if replace is None else replace
            if not can_replace:
                _require_no_other_file(competition, file)
            with default_storage.open(file.file.name) as content:
                classes[:] = read_training_classes(get_answer_key(solution), content)

        with lock_after_check(competition, check_file):
            competition.accepted_findings.filter(subject=file.name).delete()
            save_data_file(viewer, file)
            add_solution_classes(competition, classes)
            for finding in accepted_findings:
                accept_finding(viewer, finding.code, finding.subject)
    return file


@contextmanager
def stage_data_file(upload: File) -> Iterator[DataFile]:
    """Store `upload` and yield its unsaved row. The stored file is deleted if the block raises.

    Raise ServiceError if the file is too large or its name is unusable.
    """
    name = storage.get_upload_name(upload)
    if upload.size > settings.MAX_DATA_FILE_BYTES:
        raise PayloadTooLargeError(settings.MAX_DATA_FILE_BYTES)
    if not name.isprintable() or not name.strip(". "):
        raise ServiceError("bad_name", "Give the file a plain name, such as train.csv.")
    with save_with_rollback("data", upload) as path:
        yield DataFile(name=name, file=path, size=upload.size)


def save_data_file(viewer: CompetitionViewer, file: DataFile) -> None:
    """Save a row from `stage_data_file`, replacing any with its name. The caller must hold the competition
    lock.
    """
    replaced = viewer.competition.files.filter(name=file.name).first()
    if replaced:
        _delete_with_stored_file(replaced)
    file.competition, file.created_at = viewer.competition, timezone.now()
    file.save()
    record_audit_entry(viewer, "file", f"{'Replaced' if replaced else 'Added'} the file {file.name}")


def delete_data_file(viewer: CompetitionViewer, name: str) -> None:
    """Delete the data file `name` and the accepted findings about it, or raise NotFoundError."""
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        _delete_with_stored_file(get_data_file(viewer, name))
        viewer.competition.accepted_findings.filter(subject=name).delete()
        record_audit_entry(viewer, "file", f"Deleted the file {name}")


def _is_generated(competition: Competition, name: str) -> bool:
    return bool(competition.id_map) and name in GENERATED_FILE_NAMES


def _require_no_other_file(competition: Competition, file: DataFile) -> None:
    """Raise DuplicateFileNameError if a stored file has the name of `file` and different content."""
    existing = competition.files.filter(name=file.name).first()
    if existing and (existing.size != file.size or _compute_digest(existing) != _compute_digest(file)):
        raise DuplicateFileNameError(file.name)


def _compute_digest(file: DataFile) -> bytes:
    with default_storage.open(file.file.name) as content:
        return hashlib.file_digest(content, "sha256").digest()


def _delete_with_stored_file(file: DataFile) -> None:
    delete_files_on_commit([file.file.name])
    file.delete()
