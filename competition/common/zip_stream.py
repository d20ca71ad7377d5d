"""Writing zip archives in bounded memory: to a response stream, to a file or to bytes.

Members carry a fixed date, so the same members always give the same bytes.
"""

from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZIP_STORED, ZipFile

from competition.common.file_streams import BLOCK_BYTES, read_file_blocks

COMPRESSED_SUFFIXES = (
    *(".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
    *(".parquet", ".npz", ".xlsx", ".png", ".jpg", ".pdf"),
)

type ZipContent = bytes | str | Iterator[bytes]
"""The bytes themselves, the storage path of a file, or an iterator of chunks."""
type ZipMembers = Iterable[tuple[str, ZipContent]]
"""Pairs of a member's name and content. Each content is consumed before the next pair is requested."""


class _UnseekableBuffer:
    """A write-only file without `seek`, so that `zipfile` never rewrites bytes that were already sent."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def write(self, data: bytes) -> int:
        self._pending += data
        return len(data)

    def flush(self) -> None:
        pass

    close = flush

    def drain(self, min_bytes: int = 1) -> Iterator[bytes]:
        """Yield the pending bytes and discard them, if there are at least `min_bytes`."""
        if len(self._pending) >= min_bytes:
            yield bytes(self._pending)
            self._pending.clear()


def stream_zip(members: ZipMembers) -> Iterator[bytes]:
    """Yield a zip of `members` in chunks while it is written, so that it is never whole in memory."""
    buffer = _UnseekableBuffer()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for _ in _write_members(archive, members):
            yield from buffer.drain(BLOCK_BYTES)
    yield from buffer.drain()


def write_zip(destination: Path | IO[bytes], members: ZipMembers, *, compress: bool = True) -> None:
    """Write a zip of `members` to `destination`. A file object is left open, at its end."""
    with ZipFile(destination, "w", ZIP_DEFLATED if compress else ZIP_STORED) as archive:
        for _ in _write_members(archive, members):
            pass


def build_zip(members: ZipMembers) -> bytes:
    """Return a zip of `members`, which must be small enough to hold in memory."""
    write_zip(buffer := BytesIO(), members)
    return buffer.getvalue()


def _write_members(archive: ZipFile, members: ZipMembers) -> Iterator[None]:
    """Add `members` to `archive`, yielding after each chunk."""
    for name, content in members:
        archive.compresslevel = 0 if name.lower().endswith(COMPRESSED_SUFFIXES) else 1
        is_small = isinstance(content, bytes) and len(content) < ZIP64_LIMIT // 2
        with archive.open(name, "w", force_zip64=not is_small) as member:
            for chunk in _read_chunks(content):
                member.write(chunk)
                yield


def _read_chunks(content: ZipContent) -> Iterator[bytes]:
    if isinstance(content, bytes):
        return (content[start : start + BLOCK_BYTES] for start in range(0, len(content), BLOCK_BYTES))
    return read_file_blocks(content) if isinstance(content, str) else content
