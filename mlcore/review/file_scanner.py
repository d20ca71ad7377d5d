"""Finds the tables in data files, including those inside archives, workbooks and arrays."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

import numpy as np

from mlcore.datasets.file_names import find_path_part
from mlcore.exceptions import InvalidFile
from mlcore.review.json_tables import read_json_table
from mlcore.review.scanned_table import DIGEST_COLUMN, ScannedTable, make_string_column, make_table
from mlcore.tables import MAX_BYTES, ReadHints, TableLimits, arrays, read_table
from mlcore.tables.unpacking import ARCHIVE_ERRORS, GZIP_SIGNATURE, ZIP_SIGNATURES, is_workbook, list_members
from mlcore.tables.workbook_reader import XLS_SIGNATURE, convert_sheets_to_csv

# For each file name, a function that opens the file as seekable.
type FileOpeners = Mapping[str, Callable[[], IO[bytes]]]

_MAX_NESTING_DEPTH = 3
_MAX_SCANNED_BYTES = 8 * MAX_BYTES
_BINARY_TABLE_SIGNATURES = (b"PAR1", b"\xff\xfe", b"\xfe\xff")
_CODECS_BY_SIGNATURE = {GZIP_SIGNATURE: gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
# 7z, RAR, Zstandard, HDF5, Feather, SQLite and pickle protocols 4 and 5.
_UNSUPPORTED_SIGNATURES = (
    b"7z\xbc\xaf",
    b"Rar!",
    b"\x28\xb5\x2f\xfd",
    b"\x89HDF",
    b"ARROW1",
    b"SQLite format",
    b"\x80\x04\x95",
    b"\x80\x05\x95",
)
_MAX_ARRAY_COLUMNS = 100
_MIN_LISTED_FILES = 10


class FileScanner:
    """An iterable of the tables in `data_files`.

    After an iteration, `unread_paths` lists the files and archive members that may hold tables but could not
    be read.
    """

    def __init__(self, data_files: FileOpeners, read_hints: ReadHints) -> None:
        self.data_files = data_files
        self.read_hints = read_hints
        self.unread_paths: list[str] = []
        self._remaining_bytes = _MAX_SCANNED_BYTES

    def __iter__(self) -> Iterator[ScannedTable]:
        """Read the files again on each iteration, so that only one table is in memory at a time."""
        self.unread_paths, self._remaining_bytes = [], _MAX_SCANNED_BYTES
        for name, open_file in self.data_files.items():
            with open_file() as file:
                yield from self._try_scan_file(name, file, 0)

    def _try_scan_file(self, name: str, file: IO[bytes], depth: int) -> Iterator[ScannedTable]:
        try:
            yield from self._scan_file(name, file, depth)
        except (*ARCHIVE_ERRORS, tarfile.TarError):
            self.unread_paths.append(name)

    def _scan_file(self, name: str, file: IO[bytes], depth: int) -> Iterator[ScannedTable]:
        """Yield the tables in `file`, whose format is detected from its first bytes."""
        header = file.read(512)
        file.seek(0)
        if depth > _MAX_NESTING_DEPTH or self._remaining_bytes < 0:
            self.unread_paths.append(name)
        elif codecs := [
            codec for signature, codec in _CODECS_BY_SIGNATURE.items() if header.startswith(signature)
        ]:
            with codecs[0].open(file) as decompressed:
                yield from self._try_scan_file(name, decompressed, depth + 1)
        elif header.startswith(ZIP_SIGNATURES):
            yield from self._scan_zip(name, self._load_into_memory(file) if depth else file, depth)
        elif header[257:262] == b"ustar":
            yield from self._scan_tar(name, file, depth)
        elif header.startswith(XLS_SIGNATURE):
            yield from self._scan_workbook(name, file, depth)
        elif header.startswith(b"\x93NUMPY"):
            yield from self._scan_array(name, file)
        elif header.startswith(_UNSUPPORTED_SIGNATURES):
            self.unread_paths.append(name)
        elif b"\0" not in header or header.startswith(_BINARY_TABLE_SIGNATURES):
            yield from self._scan_table(name, self._load_into_memory(file).read())

    def _load_into_memory(self, file: IO[bytes]) -> IO[bytes]:
        file.seek(0)
        content = file.read(MAX_BYTES + 1)
        self._remaining_bytes -= len(content)
        TableLimits().check_size(len(content))
        return io.BytesIO(content)

    def _scan_table(self, name: str, content: bytes) -> Iterator[ScannedTable]:
        try:
            table = read_json_table(content) or read_table(content, self.read_hints)
        except InvalidFile as error:
            # Text that is not a table, such as a README or a notebook, needs no warning.
            if error.problems[0].code == "too_large" or name.lower().endswith((".csv", ".tsv")):
                raise
        else:
            yield ScannedTable(name, "table", table, len(table), find_path_part(name.split("/")))

    def _scan_zip(self, name: str, file: IO[bytes], depth: int) -> Iterator[ScannedTable]:
        with zipfile.ZipFile(file) as archive:
            if is_workbook(archive):
                yield from self._scan_workbook(name, file, depth)
                return
            members = list_members(archive)
            digests = {member.filename: f"{member.CRC}:{member.file_size}" for member in members}
            yield from _iter_listings(name, digests)
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    self.unread_paths.append(f"{name}/{member.filename}")
                    continue
                with archive.open(member) as member_file:
                    yield from self._try_scan_file(f"{name}/{member.filename}", member_file, depth + 1)

    def _scan_tar(self, name: str, file: IO[bytes], depth: int) -> Iterator[ScannedTable]:
        digests = {}
        with tarfile.open(fileobj=file, mode="r|") as archive:
            for member in archive:
                if member.isfile() and (member_file := archive.extractfile(member)):
                    self._remaining_bytes -= member.size
                    if member.size > MAX_BYTES or self._remaining_bytes < 0:
                        raise tarfile.TarError("The member exceeds MAX_BYTES or the remaining scan budget.")
                    content = member_file.read()
                    digests[member.name] = f"{zlib.crc32(content)}:{member.size}"
                    yield from self._try_scan_file(f"{name}/{member.name}", io.BytesIO(content), depth + 1)
        yield from _iter_listings(name, digests)

    def _scan_workbook(self, name: str, file: IO[bytes], depth: int) -> Iterator[ScannedTable]:
        content = self._load_into_memory(file).read()
        for sheet, text in convert_sheets_to_csv(content, TableLimits(), include_hidden=True).items():
            yield from self._try_scan_file(f"{name}/{sheet}", io.BytesIO(text), depth)

    def _scan_array(self, name: str, file: IO[bytes]) -> Iterator[ScannedTable]:
        version = np.lib.format.read_magic(file)
        read_header = (
            np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        )
        shape, is_fortran_order, dtype = read_header(file)
        if not shape or not (byte_count := math.prod(shape) * dtype.itemsize):
            return
        columns: dict[str, arrays.Column] = {}
        if byte_count > MAX_BYTES or dtype.hasobject or dtype.names:
            self.unread_paths.append(name)
        else:
            self._remaining_bytes -= byte_count
            values = np.frombuffer(file.read(byte_count), dtype).reshape(
                shape, order="F" if is_fortran_order else "C"
            )
            columns = _convert_array(values.reshape(shape[0], -1))
        yield ScannedTable(name, "array", make_table(columns), shape[0], find_path_part(name.split("/")))


def _convert_array(matrix: np.ndarray) -> dict[str, arrays.Column]:
    """Return the columns of `matrix`, or a digest of each row if it is wide."""
    is_numeric = matrix.dtype.kind in "iuf"
    if matrix.shape[1] > _MAX_ARRAY_COLUMNS:
        rows = (row.astype(np.float32) if is_numeric else row for row in matrix)
        digests = [f"#{hashlib.sha256(row.tobytes()).hexdigest()[:16]}" for row in rows]
        return {DIGEST_COLUMN: make_string_column(digests)}
    names = [""] if matrix.shape[1] == 1 else [f"column_{index + 1}" for index in range(matrix.shape[1])]
    return {
        name: arrays.from_numpy(values.astype(float))
        if is_numeric
        else make_string_column(values.astype(str).tolist())
        for name, values in zip(names, matrix.T, strict=True)
    }


def _iter_listings(name: str, digests: Mapping[str, str]) -> Iterator[ScannedTable]:
    """Yield a listing of the archive `name` for each part, from the `digests` of its members by path.

    A path such as cat/17.jpg reveals a label just as a table does.
    """
    paths_by_part = defaultdict(list)
    for path in digests:
        paths_by_part[find_path_part(f"{name}/{path}".split("/"))].append(path)
    for part, member_names in paths_by_part.items():
        if len(member_names) >= _MIN_LISTED_FILES:
            paths = [PurePosixPath(member_name) for member_name in member_names]
            columns = {
                "file": [path.name for path in paths],
                "stem": [path.stem for path in paths],
                "path": member_names,
                "folder": [path.parent.name for path in paths],
                DIGEST_COLUMN: [digests[member_name] for member_name in member_names],
            }
            table = make_table(
                {column_name: make_string_column(cells) for column_name, cells in columns.items()}
            )
            yield ScannedTable(name, "listing", table, len(paths), part)
