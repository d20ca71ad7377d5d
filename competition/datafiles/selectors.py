"""Reading a competition's data files, for a viewer who has access to them."""

from django.db.models import QuerySet
from django.utils import timezone

from competition.common.answer_key_cache import get_answer_key
from competition.common.deadlines import require_opened
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.jobs.computations import computation
from competition.jobs.files import JobFile, save_job_file
from competition.models import Competition, DataFile, Solution, TableSplit

SAMPLE_SUBMISSION_NAME = "sample_submission.csv"


def list_data_files(viewer: CompetitionViewer) -> QuerySet[DataFile]:
    """Return the data files that staff have added, after `require_data_access`."""
    require_data_access(viewer)
    return viewer.competition.files.all()


def get_data_file(viewer: CompetitionViewer, name: str) -> DataFile:
    """Return the data file `name`, or raise NotFoundError."""
    if file := list_data_files(viewer).filter(name=name).first():
        return file
    raise NotFoundError("file")


def get_sample_submission(viewer: CompetitionViewer) -> JobFile:
    """Return a valid submission that reveals no label. A data file with its name overrides it."""
    require_data_access(viewer)
    return _build_sample_submission.get_result(viewer, viewer.competition.active_solution)


@computation("Writing the sample submission")
def _build_sample_submission(solution: Solution) -> JobFile:
    return save_job_file(get_answer_key(solution).build_sample_csv())


def require_data_access(viewer: CompetitionViewer) -> None:
    """Raise ServiceError for a student before the competition opens, or before they accept its rules."""
    if not viewer.is_staff:
        require_opened(viewer.competition, timezone.now())
        viewer.require_rules_accepted()


def get_table_split_paths(competition: Competition) -> list[str]:
    """Return the storage paths of the labelled table and of its test rows, if `competition` has them."""
    return list(
        TableSplit.objects.filter(competition=competition).values_list("table", "test_file").first() or ()
    )


def list_downloadable_files(viewer: CompetitionViewer) -> list[DataFile]:
    """Return the data files, and an unsaved row for the generated sample submission if it is served."""
    files = list(list_data_files(viewer))
    if all(file.name != SAMPLE_SUBMISSION_NAME for file in files):
        size, created_at = get_sample_submission(viewer).size, viewer.competition.active_solution.created_at
        files.append(DataFile(name=SAMPLE_SUBMISSION_NAME, size=size, created_at=created_at))
    return files
