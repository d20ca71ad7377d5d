"""Submissions and reports whose stored file has been deleted. Their rows stay, with an empty `file`."""

from collections.abc import Iterator
from itertools import chain

from django.db.models.fields.files import FieldFile

from competition.common.exceptions import ServiceError
from competition.common.file_streams import read_file_blocks


class FileDeletedError(ServiceError):
    """The action needs a file that has been deleted."""

    status = 410

    def __init__(self) -> None:
        super().__init__("file_deleted", "The file has been deleted from the server.")


def require_stored_path(file: FieldFile) -> str:
    """Return the storage path of `file`. Raise `FileDeletedError` if it has been deleted."""
    if not file.name:
        raise FileDeletedError
    return file.name


def open_file_if_present(path: str) -> Iterator[bytes] | None:
    """Open the file at the storage `path` and return its blocks, or None if it does not exist."""
    blocks = read_file_blocks(path)
    try:
        return chain([next(blocks, b"")], blocks)
    except FileNotFoundError:
        return None
