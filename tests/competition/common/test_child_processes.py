"""A child process's link to the process that started it."""

import subprocess
import sys

import pytest

# Binds itself to the given process id, waits for two polls, then echoes stdin and blocks.
CHILD_SCRIPT = """
import shutil, sys, time
from competition.common.child_processes import PARENT_POLL_SECONDS, bind_to_parent
bind_to_parent(int(sys.argv[1]), clean_up=lambda: shutil.rmtree(sys.argv[2]))
time.sleep(2 * PARENT_POLL_SECONDS)
print(sys.stdin.read(), flush=True)
time.sleep(60)
"""


@pytest.fixture
def parent():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def test_bind_to_parent_cleans_up_and_exits_after_parent_without_reading_stdin(parent, tmp_path):
    (job_directory := tmp_path / "job").mkdir()
    command = [sys.executable, "-c", CHILD_SCRIPT, str(parent.pid), str(job_directory)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        child.stdin.write("unread")
        child.stdin.close()
        try:
            assert child.stdout.readline() == "unread\n"
            assert job_directory.exists()
        finally:
            parent.kill()
        assert child.wait(timeout=30) == 1
    assert not job_directory.exists()
