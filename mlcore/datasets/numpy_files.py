"""Reads arrays from .npy and .npz files, without unpickling."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from mlcore.datasets.archives import open_member, open_zip
from mlcore.datasets.file_names import tokenise_name
from mlcore.datasets.limits import check_array_bytes
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.unpacking import ARCHIVE_ERRORS, list_members

MAX_ARRAYS = 100
_WORDS_BY_CONTENT = {
    "labels": {"y", "label", "labels", "target", "targets", "class", "classes"},
    "groups": {"group", "groups"},
    "ids": {"id", "ids"},
}


@dataclass(frozen=True)
class StoredArray:
    """An array of which only the header has been read."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    open: Callable[[], IO[bytes]]

    @property
    def content(self) -> str:
        """'labels', 'groups', 'ids' or 'samples', as inferred from name and shape, or '' if unknown."""
        if self.name == "arr_1" and len(self.shape) == 1:  # From np.savez(file, X, y).
            return "labels"
        matches = (
            content for content, words in _WORDS_BY_CONTENT.items() if words & tokenise_name(self.name)
        )
        return next(matches, "samples" if len(self.shape) > 1 else "")

    def read(self) -> np.ndarray:
        """Read the values. Raises InvalidFile if they are damaged."""
        with _translate_read_errors(), self.open() as file:
            return npy.read_array(file, allow_pickle=False)


@contextmanager
def open_arrays(path: Path) -> Iterator[list[StoredArray]]:
    """Yield the arrays in the .npy or .npz file at `path`. Any other file has none."""
    with path.open("rb") as file:
        signature = file.read(len(npy.MAGIC_PREFIX))
    if signature == npy.MAGIC_PREFIX:
        yield [_read_array_header("", lambda: path.open("rb"))]
    elif signature.startswith(b"PK\x03\x04"):
        with open_zip(path) as archive:
            yield _list_zipped_arrays(archive)
    else:
        yield []


def choose_array(arrays: list[StoredArray], content: str, part: str) -> StoredArray | None:
    """Return the array with `content` for `part`, 'train' or 'test'. Raises InvalidFile if several fit."""
    other_parts = {"train", "test", "val", "valid", "validation"} - {part}
    candidates = [array for array in arrays if array.content == content]
    if len(candidates) > 1 or any(part in tokenise_name(array.name) for array in arrays):
        candidates = [array for array in candidates if not other_parts & tokenise_name(array.name)]
    if len(candidates) > 1:
        names = format_quoted_list([array.name for array in candidates])
        raise InvalidFile.from_problem(
            "ambiguous_columns", f"Any of {names} could hold the {content}. Keep only one."
        )
    return candidates[0] if candidates else None


def _list_zipped_arrays(archive: zipfile.ZipFile) -> list[StoredArray]:
    members = [member for member in list_members(archive) if member.filename.endswith(".npy")]
    if len(members) > MAX_ARRAYS:
        raise make_unreadable_error(f"It holds {len(members):,} arrays. Stack the samples into one array.")
    return [
        _read_array_header(PurePosixPath(member.filename).stem, partial(open_member, archive, member))
        for member in members
    ]


def _read_array_header(name: str, open_file: Callable[[], IO[bytes]]) -> StoredArray:
    with _translate_read_errors(), open_file() as file:
        is_version_1 = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0)(file)
    if dtype.kind not in "biufUS":
        raise make_unreadable_error(
            f"Its type is '{dtype}', and only real numbers and text are read, because nothing is unpickled. "
            "Save it again after .astype(float), or .astype(str) for labels."
        )
    check_array_bytes(math.prod(shape) * max(1, dtype.itemsize))
    return StoredArray(name, shape, dtype, open_file)


@contextmanager
def _translate_read_errors() -> Iterator[None]:
    try:
        yield
    except InvalidFile:
        raise
    except (*ARCHIVE_ERRORS, TokenError, SyntaxError, TypeError) as error:
        raise make_unreadable_error("The array is damaged or incomplete. Save it again.") from error
