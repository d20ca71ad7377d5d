"""Atomic writing of files that contain answer keys."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary file that only its owner can read, and move it to `path` if the block succeeds."""
    with TemporaryDirectory(dir=path.parent, prefix=".heldout-") as directory:
        temporary_path = Path(directory) / path.name
        temporary_path.touch(mode=0o600)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
