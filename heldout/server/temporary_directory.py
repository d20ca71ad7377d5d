"""One temporary directory for all processes of `heldout serve` or `heldout worker`.

The supervisor holds a lock on it, which the kernel releases however the process ends. A directory without a
lock therefore belongs to a killed instance, even if that ran in another container.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.util import Finalize
from pathlib import Path
lazy import fcntl

PREFIX = "heldout-instance-"


@contextmanager
def use_instance_temporary_directory() -> Iterator[None]:
    """Delete the directories of killed instances, and give this process and its children a new one."""
    if sys.platform == "win32":
        yield
        return
    for directory in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        # It may be locked, belong to another user, or have just been deleted by another instance.
        with suppress(OSError), _lock_directory(directory):
            shutil.rmtree(directory)
    with _create_locked_directory() as directory:
        os.environ["TMPDIR"] = tempfile.tempdir = str(directory)
        # At exit, and after `multiprocessing` has deleted its own subdirectory, which has priority -100.
        Finalize(None, shutil.rmtree, [directory], {"ignore_errors": True}, exitpriority=-101)
        yield


@contextmanager
def _create_locked_directory() -> Iterator[Path]:
    # It gets `PREFIX` only once it is locked, or an instance that starts at the same time could delete it.
    directory = Path(tempfile.mkdtemp())
    with _lock_directory(directory):
        yield directory.rename(directory.with_name(PREFIX + directory.name))


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive lock on `directory`. Raise `BlockingIOError` if another process holds it."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
