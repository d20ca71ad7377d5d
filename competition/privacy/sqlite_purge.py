"""Purge deleted rows from SQLite's files, where free pages and the write-ahead log still contain them."""

import logging
from pathlib import Path
from uuid import uuid4

from django.db import OperationalError, connection, transaction

logger = logging.getLogger(__name__)

# A checkpoint blocks writers while it waits for readers, such as a backup.
CHECKPOINT_TIMEOUT_MS = 1000


def request_database_purge() -> None:
    """Purge when the current transaction commits. A marker file makes the sweep retry until it succeeds."""
    if connection.vendor == "sqlite":
        Path(f"{connection.settings_dict['NAME']}.purge-{uuid4().hex}").touch()
        transaction.on_commit(run_pending_purge)


def run_pending_purge() -> None:
    """Rebuild the database file and truncate its write-ahead log, if a marker file exists."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    database_path = Path(connection.settings_dict["NAME"])
    markers = [
        path
        for path in database_path.parent.iterdir()
        if path.name.startswith(f"{database_path.name}.purge-")
    ]
    try:
        # Checkpointing first avoids a VACUUM on every sweep while a long read is in progress.
        if not markers or not _truncate_write_ahead_log():
            return
        # VACUUM takes the write lock, so it runs after each transaction that created one of `markers`.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        if _truncate_write_ahead_log():
            for marker in markers:
                marker.unlink(missing_ok=True)
    except OperationalError:
        logger.exception("Erased rows could not be purged from the database file. The next sweep retries.")


def _truncate_write_ahead_log() -> bool:
    """Checkpoint the write-ahead log and empty it. Return False if another connection prevented that."""
    with connection.cursor() as cursor:
        (previous_timeout_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_TIMEOUT_MS}")
        try:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {previous_timeout_ms}")
    return not is_busy
