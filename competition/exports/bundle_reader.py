"""Reading an untrusted bundle. No member is ever extracted under a name that the zip gives."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_END
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, cast
from unicodedata import normalize
from zipfile import ZipFile, ZipInfo

from django.conf import settings
from django.core.files import File

from competition.common.exceptions import translate_file_errors
from competition.exports.manifest import (
    MANIFEST_NAME,
    MAX_MANIFEST_BYTES,
    TEXT_FILE_NAMES,
    build_bundle_error,
    parse_manifest,
)
from competition.models import Competition
from mlcore import InvalidFile
from mlcore.tables.unpacking import ARCHIVE_ERRORS
lazy from mlcore.datasets.archives import open_member

MIB = 2**20
MAX_DIRECTORY_BYTES = MIB
CHUNK_BYTES = MIB // 4
MAX_UTF8_BYTES_PER_CHARACTER = 4
# Higher than deflate level 1, which `zip_stream` writes, can reach.
MAX_COMPRESSION_RATIO = 250
# A bundle may unpack to this size whatever its compression ratio.
RATIO_EXEMPT_BYTES = 64 * MIB


class _BoundedReader:
    """A file that limits each read, and so the size of the zip's central directory.

    `zipfile` reads that directory in one call, and creates an object for each entry.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.seek, self.tell, self.seekable, self._read = file.seek, file.tell, file.seekable, file.read

    def read(self, size: int = MAX_DIRECTORY_BYTES) -> bytes:
        if size > MAX_DIRECTORY_BYTES:
            raise build_bundle_error(
                "The zip lists too many files. Put a dataset of many files into its own zip."
            )
        return self._read(size)


class BundleReader:
    """The `CompetitionSpec` in the bundle `file`. Every method raises InvalidFileError if the bundle is
    invalid.
    """

    def __init__(self, file: IO[bytes]) -> None:
        zip_size = file.seek(0, SEEK_END)
        with _translate_archive_errors():
            self._archive = ZipFile(_BoundedReader(file))
        self._members = _index_members(self._archive.infolist())
        self.manifest = parse_manifest(self._read_text(MANIFEST_NAME, MAX_MANIFEST_BYTES))
        self.texts = {
            name: self._read_text_field(name, path)
            for name, path in TEXT_FILE_NAMES.items()
            if path in self._members
        }
        self._require_within_limits(self.manifest.list_paths(), zip_size)

    @contextmanager
    def open(self, path: str) -> Iterator[File]:
        """Yield a temporary copy of the member `path`, so that damage is detected before it is parsed."""
        with TemporaryFile() as copy:
            for chunk in self._read_chunks(path):
                copy.write(chunk)
            copy.flush()
            copy.seek(0)
            file = File(copy, PurePosixPath(path).name)
            file.size = self._get_member(path).file_size
            yield file

    def _read_chunks(self, path: str) -> Iterator[bytes]:
        """Yield the member `path`. `zipfile` stops at the declared size, and verifies the checksum there."""
        member = self._get_member(path)
        with _translate_archive_errors(), open_member(self._archive, member) as source:
            while chunk := source.read(CHUNK_BYTES):
                yield chunk
            if source.tell() != member.file_size:
                raise EOFError

    def _get_member(self, path: str) -> ZipInfo:
        if member := self._members.get(normalize("NFC", path)):
            return member
        raise build_bundle_error(f"{MANIFEST_NAME} names “{path}”, but the zip has no such file.")

    def _read_text(self, path: str, max_bytes: int) -> str:
        if self._get_member(path).file_size > max_bytes:
            raise build_bundle_error(f"{path} is larger than {max_bytes // 1024} KB.")
        try:
            return b"".join(self._read_chunks(path)).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise build_bundle_error(f"{path} is not in UTF-8. Save it again in that encoding.") from None

    def _read_text_field(self, name: str, path: str) -> str:
        """Return the member `path` as a value for the field `name` of `Competition`."""
        max_length = cast(int, Competition._meta.get_field(name).max_length)  # type: ignore[union-attr]
        text = self._read_text(path, MAX_UTF8_BYTES_PER_CHARACTER * max_length)
        if len(text) > max_length or "\0" in text:
            raise build_bundle_error(f"{path} must be plain text of at most {max_length:,} characters.")
        return text

    def _require_within_limits(self, paths: list[str], zip_size: int) -> None:
        if repeated := [path for path, count in Counter(paths).items() if count > 1]:
            raise build_bundle_error(f"{MANIFEST_NAME} names “{repeated[0]}” twice.")
        sizes = {path: self._get_member(path).file_size for path in paths}
        if too_large := [path for path, size in sizes.items() if size > settings.MAX_DATA_FILE_BYTES]:
            raise build_bundle_error(
                f"“{too_large[0]}” is over the limit of {settings.MAX_DATA_FILE_BYTES // MIB} MB."
            )
        if sum(sizes.values()) > max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * zip_size):
            raise build_bundle_error(
                f"The zip unpacks to over {MAX_COMPRESSION_RATIO} times its size. "
                "Create it with less compression."
            )


def _index_members(members: list[ZipInfo]) -> dict[str, ZipInfo]:
    """Return `members` by their path relative to the manifest, which may be in a directory of the zip."""
    by_path = {normalize("NFC", member.filename.replace("\\", "/")): member for member in members}
    if MANIFEST_NAME in by_path:
        return by_path
    roots = [path.removesuffix(MANIFEST_NAME) for path in by_path if path.endswith(f"/{MANIFEST_NAME}")]
    if len(roots) != 1:
        raise build_bundle_error(
            f"A bundle is a zip with one {MANIFEST_NAME} in it, and this zip has {len(roots)}."
        )
    return {
        path.removeprefix(roots[0]): member for path, member in by_path.items() if path.startswith(roots[0])
    }


@contextmanager
def _translate_archive_errors() -> Iterator[None]:
    with translate_file_errors("invalid_bundle"):
        try:
            yield
        except InvalidFile:
            raise
        except ARCHIVE_ERRORS:
            raise build_bundle_error("The file is not a zip, or it is damaged or truncated.") from None
