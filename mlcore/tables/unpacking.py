"""Reading of a source and extraction of its single table from gzip and zip archives, within limits."""

import gzip
import io
import lzma
import os
import re
import struct
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list
from mlcore.tables.errors import make_too_large_error, make_unreadable_error
from mlcore.tables.limits import MIB, TableLimits

Source = str | os.PathLike[str] | bytes | IO[bytes]

ZIP_SIGNATURES, GZIP_SIGNATURE = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b"
MAX_ARCHIVE_DEPTH = 2
MAX_ZIP_MEMBERS = 1000
# `gzip` takes tens of microseconds for each member, even an empty one.
MAX_GZIP_MEMBERS = 100_000
# A workbook's XML is many times larger than its values, so it has its own limit.
_WORKBOOK_XML_LIMITS = TableLimits(size=2048 * MIB)
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_TOO_MANY_MEMBERS = f"holds more than {MAX_ZIP_MEMBERS:,} files"
ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    OverflowError,
)

_UNSUPPORTED_FORMATS = [
    (rb'\s*\{\s*"(cells|nbformat\w*|metadata)"\s*:', "a Jupyter notebook. Upload the table it writes"),
    (rb'\s*(\[\s*)?\{\s*"', "JSON. Save the table as CSV"),
    (rb"(?i)\s*<(!doctype|html|\?xml)", "a web page. Download the raw file that the page shows"),
    (rb"(import \w+[\w., ]*|from [\w.]+ import .*)\r?\n", "a Python program. Upload the table it writes"),
    (rb"\x93NUMPY", "a NumPy array, which has no column names. Save the table as CSV"),
    (rb"ARROW1|\x89HDF|MATLAB \d", "in a binary format that is not supported. Save the table as CSV"),
    (rb"\x80[\x02-\x05]", "a Python pickle. Save the table as CSV"),
    (rb"%PDF-|\{\\rtf", "a document. Save the table as plain CSV"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image. Upload the table as CSV"),
    (rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]", "an archive of a kind "
     "that is not supported. Use zip or gzip, or upload the table unpacked"),
    (rb"version https://git-lfs", "a Git LFS pointer. Fetch the real file with `git lfs pull`"),
]  # fmt: skip


class _BoundedReadBuffer(io.BytesIO):
    """Rejects reads over 1 MiB, which bounds the central directory that `zipfile` reads and parses."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MIB:
            raise make_too_large_error(_TOO_MANY_MEMBERS)
        return super().read(size)


def read_source(source: Source, limits: TableLimits) -> bytes:
    """Return the content of `source` from its start. Raises `InvalidFile` if it exceeds `limits`."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return read_source(file, limits)
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    if not stream.seekable():
        return _read_stream(stream, limits, unpacked=False)
    limits.check_size(stream.seek(0, os.SEEK_END) or stream.tell())
    stream.seek(0)
    return stream.read()


def unpack_archives(data: bytes, limits: TableLimits) -> bytes:
    """Return the content of `data` after removing any gzip and zip layers. Raises `InvalidFile`.

    A workbook is also a zip, and is returned unchanged.
    """
    try:
        for _ in range(MAX_ARCHIVE_DEPTH + 1):
            if data.startswith(GZIP_SIGNATURE):
                if data.count(GZIP_SIGNATURE + b"\x08") > MAX_GZIP_MEMBERS:
                    raise make_too_large_error(f"has more than {MAX_GZIP_MEMBERS:,} gzip members")
                data = _read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)), limits)
            elif data.startswith(ZIP_SIGNATURES) and (member := _extract_member(data, limits)) is not None:
                data = member
            else:
                _reject_unsupported_formats(data)
                return data
    except InvalidFile:
        raise
    except ARCHIVE_ERRORS as error:
        raise make_unreadable_error(
            "The archive is damaged or was cut short. Create the archive again."
        ) from error
    raise make_unreadable_error("The file has too many nested archives. Upload the table itself.")


def list_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return the files in `archive`, without hidden files and those that macOS and Windows add."""

    def is_system_file(path: PurePosixPath) -> bool:
        is_hidden = any(part.startswith((".", "__MACOSX")) and part != ".." for part in path.parts)
        return is_hidden or path.name.lower() in {"", "thumbs.db", "desktop.ini"}

    files = [member for member in archive.infolist() if not member.filename.endswith("/")]
    return [member for member in files if not is_system_file(PurePosixPath(member.filename))]


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Return whether `archive` is an xlsx, xlsb or ods workbook."""
    names = set(archive.namelist())
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or {"mimetype", "content.xml"} <= names


def _extract_member(data: bytes, limits: TableLimits) -> bytes | None:
    """Return the content of the only file in the zip `data`, or None if `data` is a workbook."""
    archive = zipfile.ZipFile(_BoundedReadBuffer(data))
    if len(archive.infolist()) > MAX_ZIP_MEMBERS:
        raise make_too_large_error(_TOO_MANY_MEMBERS)
    members = list_members(archive)
    if is_workbook(archive):
        _WORKBOOK_XML_LIMITS.check_size(sum(member.file_size for member in members), unpacked=True)
        return None
    if len(members) != 1:
        names = format_quoted_list([member.filename for member in members], 5) or "no file"
        raise make_unreadable_error(f"The zip must hold one table and nothing else, but it holds {names}.")
    if members[0].flag_bits & 1:
        raise make_unreadable_error("The zip is protected by a password. Upload it without one.")
    if members[0].compress_type not in _COMPRESSION_METHODS:
        raise make_unreadable_error(
            "The zip uses an unusual compression. Use the standard one (deflate), or none."
        )
    limits.check_size(members[0].file_size, unpacked=True)
    return _read_stream(archive.open(members[0]), limits)


def _read_stream(stream: IO[bytes] | gzip.GzipFile, limits: TableLimits, *, unpacked: bool = True) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(MIB)):
        limits.check_size(content.tell(), unpacked=unpacked)
    return content.getvalue()


def _reject_unsupported_formats(data: bytes) -> None:
    for pattern, advice in _UNSUPPORTED_FORMATS:
        if re.match(pattern, data[:512]):
            raise make_unreadable_error(f"The file is {advice}.")
