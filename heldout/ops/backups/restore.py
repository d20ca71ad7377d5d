"""Restoring a backup into this installation's database and storage."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from math import ceil
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from competition.models import Submission, User
from heldout.models import Worker
from heldout.ops.backups.archive_format import (
    FILES_PREFIX,
    FORMAT_VERSION,
    MANIFEST_ENTRY,
    BackupError,
    MigrationKey,
    get_table_entry_name,
    list_archived_models,
    list_historical_models,
    list_stored_fields,
)
from heldout.ops.database import apply_migrations, require_database, update_planner_statistics
from heldout.ops.heartbeats import HEARTBEAT_TIMEOUT, list_live_workers

INSERT_BATCH_ROWS = 2000
# Saving a file mostly waits for `fsync` or for the object store.
FILE_THREAD_COUNT = 16


def restore_backup(path: Path, *, overwrite: bool) -> dict[str, Any]:
    """Replace the database with the backup at `path`, add its files to the storage, and return its manifest.

    The tables are replaced in one transaction. Raise BackupError, with the database unchanged, if the backup
    is unusable, if a worker is running, or if there are accounts and `overwrite` is false.
    """
    _check_restore_allowed(overwrite)
    try:
        with ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            _restore_files(archive)
            _restore_tables(archive, manifest)
    except BadZipFile, zlib.error, EOFError, KeyError, ValueError:
        raise BackupError(f"{path} is damaged, or is not a backup. The database was not changed.") from None
    except DatabaseError as error:
        raise BackupError(f"The database rejected the backup, and was not changed: {error}") from None
    apply_migrations()
    Worker.objects.all().delete()
    update_planner_statistics()
    return manifest


def _check_restore_allowed(overwrite: bool) -> None:
    require_database()
    table_names = connection.introspection.table_names()
    if Worker._meta.db_table in table_names and list_live_workers().exists():
        seconds = ceil(HEARTBEAT_TIMEOUT.total_seconds())
        raise BackupError(f"Heldout is running on this database. Stop it and wait {seconds} seconds.")
    if User._meta.db_table in table_names and User.objects.exists() and not overwrite:
        raise BackupError("This installation already has data. To replace all of it, add --overwrite.")


def _read_manifest(archive: ZipFile) -> dict[str, Any]:
    """Return the manifest, after checking that this release can read `archive` and that its CRCs match."""
    manifest = json.loads(archive.read(MANIFEST_ENTRY))
    known_migrations = MigrationLoader(None).graph.nodes
    if manifest["format"] > FORMAT_VERSION or any(
        tuple(key) not in known_migrations for key in manifest["migrations"]
    ):
        raise BackupError(f"This backup needs Heldout {manifest['heldout']} or a later release.")
    if archive.testzip():
        raise BadZipFile
    return manifest


def _restore_files(archive: ZipFile) -> None:
    entries = [entry for entry in archive.infolist() if entry.filename.startswith(FILES_PREFIX)]
    with ThreadPoolExecutor(FILE_THREAD_COUNT) as pool:
        list(pool.map(partial(_restore_file, archive), entries))


def _restore_file(archive: ZipFile, entry: ZipInfo) -> None:
    name = entry.filename.removeprefix(FILES_PREFIX)
    if default_storage.exists(name):
        # A name is never reused for other content, so only a truncated file must be replaced.
        if default_storage.size(name) == entry.file_size:
            return
        default_storage.delete(name)
    with archive.open(entry) as stream:
        content = File(stream)
        content.size = entry.file_size
        default_storage.save(name, content)


def _restore_tables(archive: ZipFile, manifest: dict[str, Any]) -> None:
    """Drop the tables, recreate them as of the migrations in `manifest`, and load the rows of `archive`."""
    migrations: list[MigrationKey] = [tuple(key) for key in manifest["migrations"]]
    with connection.constraint_checks_disabled(), transaction.atomic():
        _drop_project_tables()
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        ordered_keys = dict.fromkeys(key for target in migrations for key in graph.forwards_plan(target))
        executor.migrate(migrations, plan=[(graph.nodes[key], False) for key in ordered_keys])
        models = list_archived_models(executor.loader, migrations)
        if connection.vendor == "postgresql":
            # Foreign keys form cycles, and a migration may have set its constraint to IMMEDIATE.
            with connection.cursor() as cursor:
                cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for model in models:
            _restore_table(archive, model)
        Submission.objects.filter(pk__in=manifest.get("submissions_without_file", [])).update(file="")
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)


def _drop_project_tables() -> None:
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
    models: list[Any] = [*list_historical_models(loader, applied), MigrationRecorder.Migration]
    table_names = {model._meta.db_table for model in models} & set(connection.introspection.table_names())
    with connection.schema_editor() as editor:
        for table_name in table_names:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table_name)})


def _restore_table(archive: ZipFile, model: type[Model]) -> None:
    """Insert the rows of `model` with raw SQL, because `bulk_create` would overwrite `auto_now` fields."""
    quote_name = connection.ops.quote_name
    fields_by_name = {field.attname: field for field in list_stored_fields(model)}
    with archive.open(get_table_entry_name(model)) as entry, connection.cursor() as cursor:
        fields = [fields_by_name[name] for name in json.loads(entry.readline())]
        columns = ", ".join(quote_name(str(field.column)) for field in fields)
        placeholders = ", ".join(["%s"] * len(fields))
        statement = f"INSERT INTO {quote_name(model._meta.db_table)} ({columns}) VALUES ({placeholders})"
        database = cursor.db
        rows = (
            [
                field.get_db_prep_save(field.to_python(value), database)
                for field, value in zip(fields, json.loads(line), strict=True)
            ]
            for line in entry
        )
        for batch in batched(rows, INSERT_BATCH_ROWS, strict=False):
            cursor.executemany(statement, batch)
