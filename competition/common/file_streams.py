"""Reading stored files in blocks, from disk or from S3, with no temporary copy."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, cast

from django.core.files.storage import FileSystemStorage, default_storage

if TYPE_CHECKING:
    from competition.common.s3_storage import StreamingS3Storage

BLOCK_BYTES = 2**18


class FileMetadata(NamedTuple):
    """The properties of a stored file that a download's headers need."""

    size: int
    modified_at: datetime


def get_s3_storage() -> StreamingS3Storage | None:
    """Return the default storage, or None if files are stored on disk."""
    return (
        None
        if isinstance(default_storage, FileSystemStorage)
        else cast("StreamingS3Storage", default_storage)
    )


def get_file_metadata(path: str) -> FileMetadata:
    """Return the metadata of the file at the storage `path`."""
    if s3_storage := get_s3_storage():
        return s3_storage.get_metadata(path)
    return FileMetadata(default_storage.size(path), default_storage.get_modified_time(path))


def read_file_blocks(path: str) -> Iterator[bytes]:
    """Yield the file at the storage `path` in blocks of at most `BLOCK_BYTES`."""
    if s3_storage := get_s3_storage():
        yield from s3_storage.read_blocks(path)
        return
    with default_storage.open(path) as file:
        yield from file.chunks(BLOCK_BYTES)
