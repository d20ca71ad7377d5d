"""Creating a backup while the site is running."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField, Model
from django.utils import timezone

from competition.common.deleted_files import open_file_if_present
from competition.common.zip_stream import ZipContent, write_zip
from competition.models import Submission
from heldout.ops.backups.archive_format import (
    FILES_PREFIX,
    FORMAT_VERSION,
    MANIFEST_ENTRY,
    BackupError,
    MigrationKey,
    get_table_entry_name,
    list_archived_models,
    list_stored_fields,
)
from heldout.ops.database import require_database
from heldout.private_files import replace_atomically


@dataclass
class BackupSummary:
    """What a backup contains."""

    row_counts: dict[str, int] = field(default_factory=dict)
    """By model label."""
    file_count: int = 0
    missing_files: set[str] = field(default_factory=set)
    """Files that a row refers to, but that are not in the storage."""

    @property
    def row_count(self) -> int:
        return sum(self.row_counts.values())


class MicrosecondJSONEncoder(DjangoJSONEncoder):
    """Keep microseconds, which Django's encoder truncates. Ties and deadlines depend on them."""

    def default(self, value: Any) -> Any:
        return value.isoformat() if isinstance(value, datetime | time) else super().default(value)


def create_backup(path: Path) -> BackupSummary:
    """Write a backup to `path`, atomically and readable only by its owner.

    Raise BackupError if the database is empty, or was migrated by a newer release.
    """
    require_database()
    with replace_atomically(path) as temporary_path:
        known_missing: set[str] = set()
        # A file can be deleted with its row after the snapshot, so start again if one is newly missing.
        while (summary := _write_archive(temporary_path)).missing_files - known_missing:
            known_missing |= summary.missing_files
    return summary


def _write_archive(path: Path) -> BackupSummary:
    summary = BackupSummary()
    # Closing the generator ends its snapshot if writing fails.
    with closing(_generate_members(summary)) as members:
        write_zip(path, members)
    return summary


def _generate_members(summary: BackupSummary) -> Generator[tuple[str, ZipContent]]:
    """Yield the tables, the stored files and the manifest, and count them in `summary`."""
    file_names: set[str] = set()
    with _open_snapshot():
        loader = MigrationLoader(connection)
        migrations = _list_applied_migrations(loader)
        for model in list_archived_models(loader, migrations):
            yield get_table_entry_name(model), _serialize_table(model, summary)
            file_names |= _list_file_names(model)
        submission_ids = dict(Submission.objects.values_list("file", "pk"))
    pruned_ids = []
    # A stored file is written before its row and is immutable, so it can be copied after the snapshot.
    for name in sorted(file_names):
        if blocks := open_file_if_present(name):
            yield FILES_PREFIX + name, blocks
            summary.file_count += 1
        elif Submission.objects.filter(pk=submission_ids.get(name, 0), charged=False, file="").exists():
            # Any student can have invalid files deleted, so starting again for them might never end.
            pruned_ids.append(submission_ids[name])
        else:
            summary.missing_files.add(name)
    manifest = {
        "format": FORMAT_VERSION,
        "heldout": version("heldout"),
        "taken_at": timezone.now().isoformat(),
        "migrations": migrations,
        "rows": summary.row_counts,
        "submissions_without_file": pruned_ids,
    }
    yield MANIFEST_ENTRY, json.dumps(manifest, indent=1).encode()


@contextmanager
def _open_snapshot() -> Iterator[None]:
    """Open a read-only transaction. On SQLite, `atomic` would take the write lock and block submissions."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _list_applied_migrations(loader: MigrationLoader) -> list[MigrationKey]:
    applied = set(loader.applied_migrations)
    if not applied:
        raise BackupError("The database contains no site. Check HELDOUT_DATA_DIR and DATABASE_URL.")
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    if applied - loader.graph.nodes.keys() - squashed:
        raise BackupError("A newer release of Heldout has migrated this database. Back up with that release.")
    return sorted(applied & loader.graph.nodes.keys())


def _serialize_table(model: type[Model], summary: BackupSummary) -> Iterator[bytes]:
    """Yield the lines of `model`'s entry, and then record its row count in `summary`."""
    column_names = [field.attname for field in list_stored_fields(model)]
    encode, row_count = MicrosecondJSONEncoder().encode, 0
    yield f"{encode(column_names)}\n".encode()
    for row in model._base_manager.order_by("pk").values_list(*column_names).iterator():
        yield f"{encode(row)}\n".encode()
        row_count += 1
    summary.row_counts[model._meta.label_lower] = row_count


def _list_file_names(model: type[Model]) -> set[str]:
    columns = [field.attname for field in list_stored_fields(model) if isinstance(field, FileField)]
    return {name for column in columns for name in model._base_manager.values_list(column, flat=True) if name}
