"""Validating and storing answer keys. Each `Solution` row is one version of a competition's answer key."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.core.files import File
from django.core.files.base import ContentFile
from django.db.models import Max

from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import InvalidFileError, ServiceError, translate_file_errors
from competition.common.locking import lock_competition
from competition.common.storage import read_uploaded_table, save_with_rollback
from competition.jobs.progress import report_progress
from competition.models import Competition, Solution
from competition.scoring.rescoring import start_rescoring
from mlcore.classes import UNKNOWN
from mlcore.metrics import Input, get_all_metrics
from mlcore.scoring.solution_file import read_solution
from mlcore.splits import ensure_usage
from mlcore.tables import write_csv
from mlcore.tables.numbers import convert_decimal_commas

MAX_OTHER_METRICS = 50


def decode_solution_file(upload: File, encoding: str | None) -> tuple[File, list[str]]:
    """Return `upload` as a file that can be read without `encoding`, and the notes on how it was read.

    Raise InvalidFileError if it cannot be parsed.
    """
    with translate_file_errors("invalid_solution"):
        solution_table = read_solution(read_uploaded_table(upload), encoding)
    table = solution_table.table
    if not encoding:
        return upload, table.notes
    columns = [
        convert_decimal_commas(table, index) if index in solution_table.targets else column
        for index, column in enumerate(table.columns)
    ]
    return ContentFile(write_csv(table.names, columns), name=upload.name), table.notes


@dataclass(frozen=True)
class ScoringOptions:
    """How an answer key is read and scored."""

    metric: str
    other_metrics: Sequence[str] = ()
    positive_class: str = ""
    extra_classes: Sequence[str] = ()
    public_share: float = 0.3
    """Used only for a file that has no `Usage` column."""
    is_imported: bool = False
    """Whether the answer key was accepted earlier. Lists or weights then block publishing, not saving."""

    @classmethod
    def from_solution(cls, solution: Solution) -> ScoringOptions:
        """Return the options with which `solution` was saved."""
        return cls(solution.metric, solution.other_metrics, solution.positive_class, solution.extra_classes)


@contextmanager
def stage_solution(file: File, scoring: ScoringOptions) -> Iterator[Solution]:
    """Store and validate `file`, and yield its unsaved `Solution`. The file is deleted if the block raises.

    Raise ServiceError if a metric is unknown, or if `file` is not a valid answer key for `scoring`.
    """
    require_known_metrics(scoring)
    report_progress("Reading the answer key")
    with translate_file_errors("invalid_solution"):
        content = ensure_usage(read_uploaded_table(file), scoring.metric, public_share=scoring.public_share)
    with save_with_rollback("solutions", ContentFile(content)) as path:
        yield _build_solution(path, scoring)


def require_known_metrics(scoring: ScoringOptions) -> None:
    """Raise ServiceError `unknown_metric` if `scoring` names a metric that is not installed."""
    for name in (scoring.metric, *scoring.other_metrics):
        if name not in get_all_metrics():
            raise ServiceError(
                "unknown_metric", f"There is no metric “{name}”. Choose from: {', '.join(get_all_metrics())}."
            )


def save_solution(competition: Competition, solution: Solution, reason: str = "") -> Solution:
    """Save a staged `solution` with the next version number, without activating it."""
    with lock_competition(competition):
        solution.competition, solution.reason = competition, reason
        solution.number = (competition.solutions.aggregate(last=Max("number"))["last"] or 0) + 1
        solution.save()
    return solution


def add_solution_classes(competition: Competition, classes: Sequence[str]) -> None:
    """Make `classes` valid predictions, by rescoring with a new version that shares the latest one's file.

    Do nothing if the metric does not allow more classes, or if they would change teams' scores.
    """
    latest = get_latest_solution(competition)
    answer_key = get_answer_key(latest)
    # A metric with a column for each class, or with ordered classes, depends on the set of classes.
    changes_scores = answer_key.metric.input == Input.PROBABILITIES or answer_key.metric.ordinal
    if changes_scores and competition.submissions.exclude(team=None).exists():
        return
    if new_classes := [label for label in classes if answer_key.schema.classes.get_code(label) == UNKNOWN]:
        scoring = replace(
            ScoringOptions.from_solution(latest),
            extra_classes=[*latest.extra_classes, *new_classes],
            is_imported=True,
        )
        try:
            solution = _build_solution(latest.file.name, scoring)
        except InvalidFileError:
            return  # A binary metric cannot take a third class.
        start_rescoring(
            competition, save_solution(competition, solution, "Added the classes of the training labels.")
        )


def get_latest_solution(competition: Competition) -> Solution:
    """Return the solution that a rescoring is about to activate, or else the active one."""
    return competition.next_solution or competition.active_solution


def _build_solution(path: str, scoring: ScoringOptions) -> Solution:
    """Compile the answer key stored at `path`, and return its unsaved `Solution`."""
    solution = Solution(
        file=path,
        metric=scoring.metric,
        other_metrics=[name for name in scoring.other_metrics if name != scoring.metric],
        positive_class=scoring.positive_class,
        extra_classes=list(scoring.extra_classes),
    )
    with translate_file_errors("invalid_solution"):
        answer_key = get_answer_key(solution, is_imported=scoring.is_imported)
    if not answer_key.n_public or not answer_key.n_private:
        raise ServiceError(
            "invalid_solution", "The Usage column must mark some rows Public and some Private."
        )
    solution.public_rows, solution.private_rows = answer_key.n_public, answer_key.n_private
    solution.format_help, solution.max_upload_bytes = (
        answer_key.format_help(),
        answer_key.schema.read_hints.limits.size,
    )
    return solution
