"""Opens zip files without loading them into memory, within limits on entries and compression."""

import zipfile
from pathlib import Path
from typing import IO

from mlcore.datasets.limits import MAX_IMAGES, make_limit_error
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.unpacking import ARCHIVE_ERRORS

# A zip that was created on macOS has a second entry for each file.
MAX_ZIP_ENTRIES = 2 * MAX_IMAGES + 10_000
_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open the zip at `path`. Raises InvalidFile if it is damaged or exceeds MAX_ZIP_ENTRIES."""
    # ZipFile creates an object for each directory entry, so the entries are counted first.
    with path.open("rb") as file:
        if (
            sum(block.count(_DIRECTORY_ENTRY_SIGNATURE) for block in iter(lambda: file.read(2**22), b""))
            > MAX_ZIP_ENTRIES
        ):
            raise make_limit_error(f"more than {MAX_IMAGES:,} files")
    try:
        return zipfile.ZipFile(path)
    except ARCHIVE_ERRORS as error:
        raise make_unreadable_error("The archive is damaged or incomplete. Create it again.") from error


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Open `member` of `archive`. Raises InvalidFile if it is encrypted, or neither stored nor deflated."""
    # bzip2 and LZMA are many times slower to decompress.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise make_unreadable_error(
            "The zip has a password or an unusual compression. Pack it again as a plain zip."
        )
    return archive.open(member)
