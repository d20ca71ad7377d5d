"""The cleanup of temporary files after an instance is killed."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

INSTANCE_PROGRAM = """
import subprocess, sys
from heldout.server.temporary_directory import use_instance_temporary_directory
with use_instance_temporary_directory():
    subprocess.run([sys.executable, "-c", "import tempfile; print(tempfile.mkstemp()[1])"])
    sys.stdin.read()
"""


@contextmanager
def run_instance(temporary_root):
    """Yield a process that acts as a supervisor, and the path of a file that its child has left."""
    with subprocess.Popen(
        [sys.executable, "-c", INSTANCE_PROGRAM],
        env=os.environ | {"TMPDIR": str(temporary_root)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process, Path(process.stdout.readline().strip())


def test_start_deletes_files_of_killed_instance_only(tmp_path):
    with run_instance(tmp_path) as (_, live_file):
        with run_instance(tmp_path) as (killed_process, abandoned_file):
            killed_process.kill()
        assert abandoned_file.exists()
        with run_instance(tmp_path):
            assert (live_file.exists(), abandoned_file.exists()) == (True, False)
    assert list(tmp_path.iterdir()) == []
