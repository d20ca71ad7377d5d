"""Connecting to the database, migrating it and updating its statistics."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK_ID = int.from_bytes(b"heldout")


def require_database() -> None:
    """Connect to the database, or exit with the driver's error message."""
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise SystemExit(f"The database cannot be opened: {error}") from None


def apply_migrations() -> None:
    """Apply pending migrations and create the cache table."""
    require_database()
    with _hold_migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        call_command("createcachetable", verbosity=0)


def update_planner_statistics() -> None:
    """Run ANALYZE on PostgreSQL, whose query plans after a bulk load are poor until autovacuum runs."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")


@contextmanager
def _hold_migration_lock() -> Iterator[None]:
    """Hold an advisory lock on PostgreSQL, so that only one machine migrates at a time."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK_ID])
