"""Row locks. To prevent deadlocks, take them in this order: course, competition, team, submission."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from threading import Lock
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files import locks
from django.db import connection, transaction
from django.db.models import QuerySet

from competition.common.compiled_queries import precompile_update
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.models import Competition, Course

WRITE_LOCK_FILE_NAME = "write.lock"

_write_thread_lock = Lock()


@contextmanager
def lock_row(row: Course | Competition) -> Iterator[None]:
    """Open a transaction, lock `row` and reload it. Raise `NotFoundError` if it has been deleted."""
    model: Any = type(row)
    with write_transaction():
        try:
            row.refresh_from_db(from_queryset=model.objects.select_for_update(no_key=True))
        except model.DoesNotExist:
            raise NotFoundError(model.__name__.lower()) from None
        yield


def lock_scope(viewer: CourseViewer) -> AbstractContextManager[None]:
    """Lock the competition of `viewer`, or its course if it has none."""
    if isinstance(viewer, CompetitionViewer):
        return lock_competition(viewer.competition)
    return lock_row(viewer.course)


@contextmanager
def lock_competition(competition: Competition) -> Iterator[None]:
    """Open a transaction, lock the row of `competition` and reload it.

    Assign a new `board_version`, which invalidates cached leaderboards; that update is also what takes the
    lock. Take it before any team or submission lock. Raise `NotFoundError` if `competition` has been deleted.
    """
    with write_transaction():
        renew_board_version(competition.pk)
        try:
            competition.refresh_from_db()
        except Competition.DoesNotExist:
            raise NotFoundError("competition") from None
        yield
        competition.board_version = renew_board_version(competition.pk)


def renew_board_version(competition_id: int) -> UUID:
    """Assign and return a random `board_version`, which invalidates the competition's cached standings."""
    version = uuid4()
    _update_competition(competition_id, board_version=version)
    return version


@contextmanager
def write_transaction() -> Iterator[None]:
    """Open a transaction that many threads and processes run at once.

    SQLite has one writer at a time, and the others poll for its lock, with pauses of up to 100 ms during
    which the lock is often free. These transactions first wait for a file lock, which wakes them at once.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with ExitStack() as held_locks:
        # With one waiter for each process, processes alternate, and web threads cannot outnumber the workers.
        held_locks.enter_context(_write_thread_lock)
        lock_file = held_locks.enter_context(
            (settings.DATA_DIR / WRITE_LOCK_FILE_NAME).open("ab", buffering=0)
        )
        locks.lock(lock_file, locks.LOCK_EX)
        with transaction.atomic():
            # This releases both locks before the block's own callbacks run.
            transaction.on_commit(held_locks.close)
            yield


def share_sqlite_commit() -> AbstractContextManager[None]:
    """On SQLite, run the block's transactions as one, which waits for the lock and the disk only once.

    On PostgreSQL they stay separate, because holding their row locks together could invert the lock order.
    """
    return write_transaction() if connection.vendor == "sqlite" else nullcontext()


@precompile_update
def _update_competition(competition_id: int) -> QuerySet[Competition]:
    return Competition.objects.filter(pk=competition_id)
