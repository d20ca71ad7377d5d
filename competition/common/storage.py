"""Private file storage. No stored file has a URL: views serve files after a permission check."""

import errno
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote
from uuid import uuid4

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import InterfaceError, OperationalError, transaction

from competition.common.exceptions import PayloadTooLargeError, ServiceError
from mlcore.tables import MAX_BYTES

logger = logging.getLogger(__name__)

# Disk space reserved for the database, so that users can still sign in and read their scores.
RESERVED_BYTES = 32 * 2**20
SYNC_INTERVAL_BYTES = 4 * 2**20
MAX_FILE_NAME_LENGTH = 200
JOURNAL_ENTRY_PREFIX = "saved-"

# If set, each file's name is recorded in this storage directory before the file is saved. A process that is
# killed cannot roll back, and its journal tells another one what to delete.
journal_directory: ContextVar[str | None] = ContextVar("journal_directory", default=None)


class DiskFullError(ServiceError):
    """Storing a file would leave less than `RESERVED_BYTES` free."""

    status = 507

    def __init__(self) -> None:
        super().__init__(
            "disk_full", "The server's disk is full, so nothing was saved or counted. Tell the course staff."
        )


class StorageUnavailableError(ServiceError):
    """The file system or the object store failed."""

    status = 503

    def __init__(self) -> None:
        super().__init__(
            "storage_unavailable", "The server cannot reach its file storage. Try again shortly."
        )


def is_disk_full_error(error: BaseException | None) -> bool:
    """Return whether `error` is that of a write to a full disk."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def translate_disk_full_error() -> Iterator[None]:
    """Reraise the error of a write to a full disk, such as that of temporary files, as `DiskFullError`."""
    try:
        yield
    except OSError as error:
        if not is_disk_full_error(error):
            raise
        logger.error("A file could not be written, because its disk is full.")
        raise DiskFullError from None


class _IncrementallySyncedFile(File):
    """Content whose copy at `path` is flushed to the disk while it is written.

    One `fsync` of a large file would delay those of all submissions and commits until it ends.
    """

    def __init__(self, content: File, path: str) -> None:
        super().__init__(content)
        self._path = path

    def chunks(self, chunk_size: int | None = None) -> Iterator[bytes]:
        for chunk in super().chunks(SYNC_INTERVAL_BYTES):
            yield chunk
            _sync_file(self._path)


def _sync_file(path: str) -> None:
    with Path(path).open("rb+") as file:
        os.fsync(file.fileno())


class DurableStorage(FileSystemStorage):
    """File storage that calls `fsync`, so that an acknowledged upload survives a power failure."""

    def get_free_bytes(self) -> int:
        """Return the disk space that is available for files, which excludes `RESERVED_BYTES`."""
        directory = Path(self.location)
        usage = shutil.disk_usage(directory if directory.exists() else directory.parent)
        return max(0, usage.free - RESERVED_BYTES)

    def _save(self, name: str, content: File) -> str:
        if content.size > self.get_free_bytes():
            logger.error("The disk is full. A file of %s bytes was rejected.", content.size)
            raise DiskFullError
        if content.size > SYNC_INTERVAL_BYTES:
            content = _IncrementallySyncedFile(content, self.path(name))
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            _sync_file(self.path(name))
        except OSError:
            self.delete(name)
            raise
        return name


@contextmanager
def save_with_rollback(directory: str, content: File) -> Iterator[str]:
    """Save `content` under a random name in `directory` and yield that name. Delete it if the block raises.

    Raise `DiskFullError` or `StorageUnavailableError` if it cannot be saved.
    """
    name = f"{directory}/{uuid4().hex}"
    try:
        if journal := journal_directory.get():
            default_storage.save(f"{journal}/{JOURNAL_ENTRY_PREFIX}{quote(name, safe='')}", ContentFile(b""))
        name = default_storage.save(name, content)
    except ServiceError:
        raise
    except Exception as error:
        logger.exception("A file could not be stored")
        raise StorageUnavailableError from error
    try:
        yield name
    except OperationalError, InterfaceError:
        # The connection may have failed just after the commit, in which case a row refers to this file.
        raise
    except BaseException:
        default_storage.delete(name)
        raise


def parse_journal_entry(entry: str) -> str | None:
    """Return the stored file that `entry` in a `journal_directory` records, or None for any other entry."""
    return (
        unquote(entry.removeprefix(JOURNAL_ENTRY_PREFIX)) if entry.startswith(JOURNAL_ENTRY_PREFIX) else None
    )


def read_stored_file(name: str) -> bytes:
    """Return the content of the file `name`. Raise `FileNotFoundError` or `StorageUnavailableError`."""
    try:
        with default_storage.open(name) as file:
            return file.read()
    except FileNotFoundError, MemoryError:
        raise
    except Exception as error:
        raise StorageUnavailableError from error


def delete_files_on_commit(names: Iterable[str]) -> None:
    """Delete the files `names` after the commit, so that a rollback never leaves a row without its file."""
    names_to_delete = set(filter(None, names))

    def delete_files() -> None:
        for name in names_to_delete:
            default_storage.delete(name)

    transaction.on_commit(delete_files, robust=True)


def read_uploaded_table(upload: File) -> bytes:
    """Return the content of `upload`. Raise `PayloadTooLargeError` if it is too large for a table."""
    if upload.size > MAX_BYTES:
        raise PayloadTooLargeError(MAX_BYTES)
    return b"".join(upload.chunks())


def get_upload_name(upload: File) -> str:
    """Return the client's name for `upload`, without directories and cut to its last characters."""
    file_name = PurePosixPath((upload.name or "").replace("\\", "/")).name
    return file_name[-MAX_FILE_NAME_LENGTH:] or "upload"
