"""Creating a competition from one labelled table, which is split into data files and an answer key."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile

from competition.common.audit import record_audit_entry
from competition.common.exceptions import NotFoundError, translate_file_errors
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.storage import read_uploaded_table, save_with_rollback
from competition.datafiles.services import GENERATED_FILE_NAMES, save_data_file, stage_data_file
from competition.jobs.progress import report_progress
from competition.lifecycle.services import stage_competition
from competition.models import DataFile, TableSplit
from competition.scoring.answer_keys import ScoringOptions, require_known_metrics
from mlcore import splits

# The bounds of the test share and of the public share.
MIN_SHARE_PERCENT, MAX_SHARE_PERCENT = 1, 99


@dataclass(frozen=True)
class SplitOptions:
    """How to read and split a table. None requests detection, and an empty name means there is no such
    column.
    """

    target: str
    id_column: str | None = None
    group_column: str | None = None
    drop_columns: Sequence[str] = ()
    test_share: float = 0.4
    series_column: str | None = None
    time_column: str | None = None
    encoding: str | None = None
    has_header: bool | None = None


def suggest_column_roles(
    viewer: CourseViewer, table: File, encoding: str | None = None, has_header: bool | None = None
) -> splits.ColumnSuggestions:
    """Suggest the target, the metric and the column roles of `table`, or raise `InvalidFileError`."""
    viewer.require_instructor()
    with translate_file_errors("invalid_table"):
        return splits.suggest_columns(read_uploaded_table(table), encoding=encoding, has_header=has_header)


def create_competition_from_table(
    viewer: CourseViewer,
    slug: str | None,
    settings: Mapping[str, Any],
    table: File,
    split_options: SplitOptions,
    scoring: ScoringOptions,
) -> tuple[CompetitionViewer, list[str]]:
    """Split `table` and create a draft from it, as `create_competition` does.

    Return `viewer` as a viewer of the draft, and notes on how the table was read and split.
    """
    viewer.require_instructor()
    require_known_metrics(scoring)
    content = read_uploaded_table(table)
    files, scoring = split_table(content, split_options, scoring)
    with (
        save_with_rollback("solutions", ContentFile(content)) as table_path,
        stage_split(files, split_options, scoring) as staged,
        stage_competition(
            viewer, slug, {**settings, "id_map": staged.id_map_path}, ContentFile(files.solution), scoring
        ) as creator,
    ):
        TableSplit.objects.create(competition=creator.competition, table=table_path, **staged.split_fields)
        for data_file in staged.data_files:
            save_data_file(creator, data_file)
    return creator, files.notes


def split_table(
    content: bytes, split_options: SplitOptions, scoring: ScoringOptions
) -> tuple[splits.CompetitionFiles, ScoringOptions]:
    """Split the table in `content`. Return the files, and `scoring` with the classes of the training file."""
    report_progress("Splitting the table")
    with translate_file_errors("invalid_table"):
        files = splits.make_competition(
            content,
            metric=scoring.metric,
            public_share=scoring.public_share,
            # With a known seed, anyone who has the original table could reproduce the split.
            seed=secrets.randbits(32),
            **asdict(split_options),
        )
    # A training class of an earlier split may now occur only in the test rows, which it would reveal.
    kept_classes = set(scoring.extra_classes).difference(files.test_only_answers)
    return files, replace(scoring, extra_classes=sorted(kept_classes.union(files.classes)))


@dataclass(frozen=True)
class StagedSplit:
    """The files of a split, which are in storage and have no database rows yet."""

    id_map_path: str
    data_files: list[DataFile]
    split_fields: dict[str, Any]
    """Field values for `TableSplit`."""


@contextmanager
def stage_split(
    files: splits.CompetitionFiles, split_options: SplitOptions, scoring: ScoringOptions
) -> Iterator[StagedSplit]:
    """Store `files` except the answer key, and delete them if the block raises."""
    report_progress("Saving the files")
    train_name, test_name = GENERATED_FILE_NAMES
    with (
        save_with_rollback("solutions", ContentFile(files.id_map)) as id_map_path,
        save_with_rollback("solutions", ContentFile(files.test)) as test_path,
        stage_data_file(ContentFile(files.train, name=train_name)) as train,
        stage_data_file(ContentFile(files.test, name=test_name)) as test,
    ):
        split_fields = {
            "test_file": test_path,
            "options": {**asdict(split_options), "public_share": scoring.public_share},
            "column_names": files.column_names,
            "notes": files.notes,
        }
        yield StagedSplit(id_map_path, [train, test], split_fields)


def export_id_map(viewer: CompetitionViewer) -> str:
    """Return the path of the file that maps each id to its row in the table, and log the download.

    Together with the table, that file reveals the labels. Raise `NotFoundError` if there is none.
    """
    viewer.require_instructor()
    if not viewer.competition.id_map:
        raise NotFoundError("file")
    record_audit_entry(viewer, "export", "Downloaded the map from ids to the rows of the labelled table")
    return viewer.competition.id_map.name
