"""Changing the data of a draft: dropping a column, and splitting its labelled table again."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

from django.core.files.base import ContentFile

from competition.baselines.services import delete_baseline_submission
from competition.baselines.training.data_config import DataConfig
from competition.common import storage
from competition.common.answer_key_cache import get_answer_key
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConfirmCallback, ConflictError, ServiceError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.queue import wake_workers
from competition.common.storage import delete_files_on_commit
from competition.corrections.services import require_latest_version
from competition.datafiles.services import GENERATED_FILE_NAMES, save_data_file, stage_data_file
from competition.lifecycle.labelled_tables import SplitOptions, split_table, stage_split
from competition.lifecycle.selectors import has_student_work
from competition.models import Competition, Lane, Solution, TableSplit
from competition.models.baselines import UNSUCCESSFUL_TRAINING_STATUSES, Training, TrainingStatus
from competition.scoring.answer_keys import ScoringOptions, get_latest_solution, save_solution, stage_solution
from competition.scoring.data_checks import get_data_file_paths
from competition.scoring.rescoring import start_rescoring
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.splits import remove_column
from mlcore.tables import MAX_BYTES


def get_table_split(viewer: CompetitionViewer) -> TableSplit:
    """Return how the competition's table was split. Raise `ConflictError` if it has no stored table."""
    viewer.require_instructor()
    if split := TableSplit.objects.filter(competition=viewer.competition).first():
        return split
    raise ConflictError("no_table", "This competition has no labelled table, so it cannot be split again.")


def drop_column(viewer: CompetitionViewer, name: str) -> list[str]:
    """Remove the column `name` from the draft's CSV files, and return the names of the changed files.

    Rows and ids are unchanged. Raise `ServiceError` if `name` is the id or a target, or if no file has it.
    """
    viewer.require_instructor()
    _require_draft(competition := viewer.competition)
    answer_key = get_answer_key(get_latest_solution(competition))
    if name in (answer_key.id_column, *answer_key.target_columns):
        raise ServiceError(
            "column_needed", f"{quote_value(name)} is the id or the target, so it cannot be dropped."
        )
    paths = get_data_file_paths(competition)
    with ExitStack() as stack:
        rewritten_files = [
            stack.enter_context(stage_data_file(ContentFile(content, name=file.name)))
            for file in competition.files.filter(name__iendswith=".csv", size__lte=MAX_BYTES)
            if (content := remove_column(storage.read_stored_file(file.file.name), name))
        ]
        if not rewritten_files:
            raise ServiceError(
                "unknown_column", f"No CSV file among the data files has a column {quote_value(name)}."
            )
        with lock_competition(competition):
            _require_unchanged_draft(competition, paths)
            for data_file in rewritten_files:
                save_data_file(viewer, data_file)
            split = TableSplit.objects.filter(competition=competition).first()
            if split and name in split.column_names:
                split.options["drop_columns"] = [*split.options["drop_columns"], name]
                split.save(update_fields=["options"])
            _retrain_baselines(competition)
            record_audit_entry(viewer, "file", f"Dropped the column “{name}”")
    return [data_file.name for data_file in rewritten_files]


def redo_split(
    viewer: CompetitionViewer, changes: Mapping[str, Any], *, confirm: ConfirmCallback
) -> TableSplit:
    """Split the draft's table again, with `changes` to the stored options.

    The answer key, the id map and both generated files are replaced, and trained baselines are retrained.
    `confirm` is called if work would be lost, or if students may have the earlier files.
    """
    split = get_table_split(viewer)
    _require_draft(competition := viewer.competition)
    _confirm_new_split(competition, confirm)
    paths, previous_solution = get_data_file_paths(competition), get_latest_solution(competition)
    options = {**split.options, **changes}
    scoring = replace(
        ScoringOptions.from_solution(previous_solution), public_share=options.pop("public_share")
    )
    split_options = SplitOptions(**options)
    files, scoring = split_table(storage.read_stored_file(split.table.name), split_options, scoring)
    with (
        stage_split(files, split_options, scoring) as staged,
        stage_solution(ContentFile(files.solution), scoring) as solution,
        lock_competition(competition),
    ):
        _require_unchanged_draft(competition, paths)
        require_latest_version(competition, previous_solution.number)
        _confirm_new_split(competition, confirm)
        delete_files_on_commit([competition.id_map.name, split.test_file.name])
        competition.id_map = staged.id_map_path
        competition.save(update_fields=["id_map"])
        TableSplit.objects.filter(pk=split.pk).update(**staged.split_fields)
        for data_file in staged.data_files:
            save_data_file(viewer, data_file)
        train_name, test_name = GENERATED_FILE_NAMES
        data_config = DataConfig(
            train=train_name, test=test_name, target=get_answer_key(solution).target_columns
        )
        _retrain_baselines(competition, data=asdict(data_config))
        _replace_solutions(competition, solution)
        record_audit_entry(viewer, "solution", "Split the labelled table again")
    return get_table_split(viewer)


def _require_draft(competition: Competition) -> None:
    if competition.published_at or has_student_work(competition):
        raise ConflictError("published", "Only the data of a draft can be changed in this way.")


def _require_unchanged_draft(competition: Competition, paths: Mapping[str, str]) -> None:
    """Raise `ConflictError` unless `competition` is still a draft and its data files are still `paths`."""
    _require_draft(competition)
    if get_data_file_paths(competition) != paths:
        raise ConflictError(
            "files_changed", "Someone changed the data files in the meantime. Review them and try again."
        )


def _confirm_new_split(competition: Competition, confirm: ConfirmCallback) -> None:
    uploaded_baselines = competition.baselines.filter(training=None).exclude(submission=None)
    if names := list(uploaded_baselines.values_list("name", flat=True)):
        confirm(
            "removes_baselines",
            f"The predictions of {format_quoted_list(names)} are for the current test rows, so they will be "
            "deleted.",
        )
    if competition.audit_entries.filter(action="publish").exists():
        confirm(
            "was_published",
            "This draft was published before. Students who downloaded its training file then have answers to "
            "the new test rows.",
        )


def _retrain_baselines(competition: Competition, **changes: Any) -> None:
    """Delete the outdated scores of trained baselines, and requeue their trainings with `changes`."""
    trainings = Training.objects.filter(baseline__competition=competition)
    for training in trainings.select_related("baseline__submission"):
        delete_baseline_submission(training.baseline)
    queued_fields = {
        "status": TrainingStatus.QUEUED,
        "interruptions": 0,
        "progress": 0,
        "message": "",
        **changes,
    }
    if trainings.exclude(status__in=UNSUCCESSFUL_TRAINING_STATUSES).update(**queued_fields):
        wake_workers(Lane.BACKGROUND)


def _replace_solutions(competition: Competition, solution: Solution) -> None:
    """Activate `solution`, and delete the answer keys and predictions that refer to the earlier ids."""
    competition.baselines.filter(training=None).exclude(submission=None).delete()
    delete_files_on_commit(competition.submissions.values_list("file", flat=True))
    competition.submissions.all().delete()
    start_rescoring(competition, save_solution(competition, solution))
    earlier_solutions = competition.solutions.exclude(pk=solution.pk)
    delete_files_on_commit(earlier_solutions.values_list("file", flat=True))
    earlier_solutions.delete()
