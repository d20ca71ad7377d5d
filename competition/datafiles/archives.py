"""The zip of all data files of a competition, built once for each set of files."""

import hashlib
from tempfile import TemporaryFile

from django.core.files import File

from competition.common.answer_key_cache import get_answer_key
from competition.common.locking import lock_row
from competition.common.permissions import CompetitionViewer
from competition.common.storage import delete_files_on_commit, save_with_rollback
from competition.common.zip_stream import ZipContent, write_zip
from competition.datafiles.selectors import SAMPLE_SUBMISSION_NAME, require_data_access
from competition.jobs.computations import computation
from competition.models import Competition, DataFile


def get_or_build_data_archive(viewer: CompetitionViewer) -> str:
    """Return the storage path of a zip of the data files and the sample submission."""
    require_data_access(viewer)
    competition = viewer.competition
    if competition.archive_contents != _compute_digest(competition):
        _build_archive.get_result(viewer, competition)
        competition.refresh_from_db()
    return competition.archive.name


def _compute_digest(competition: Competition, files: list[DataFile] | None = None) -> str:
    files = list(competition.files.all()) if files is None else files
    row_ids = [competition.solution_id, *(file.pk for file in files)]
    return hashlib.sha256(repr(row_ids).encode()).hexdigest()


@computation("Writing the zip of the data files", version=_compute_digest)
def _build_archive(competition: Competition) -> None:
    """Replace the archive of `competition` if it is outdated. It outlives the job, to keep its ETag."""
    files = list(competition.files.all())
    if competition.archive_contents == (digest := _compute_digest(competition, files)):
        return
    members: dict[str, ZipContent] = {file.name: file.file.name for file in files}
    if SAMPLE_SUBMISSION_NAME not in members:
        members[SAMPLE_SUBMISSION_NAME] = get_answer_key(competition.active_solution).build_sample_csv()
    with TemporaryFile() as archive:
        # A request is waiting for this, and most large data files are compressed already.
        write_zip(archive, members.items(), compress=False)
        with save_with_rollback("archives", File(archive)) as path, lock_row(competition):
            delete_files_on_commit([competition.archive.name])
            competition.archive, competition.archive_contents = path, digest
            competition.save(update_fields=["archive", "archive_contents"])
