"""Child processes under time and memory limits, which never outlive their parent.

Children import this module before Django is set up, or without Django, so it imports none.
"""

import faulthandler
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import psutil

CHILD_POLL_SECONDS = 0.05
PARENT_POLL_SECONDS = 0.2
LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
STDERR_DESCRIPTOR = 2


class ProcessTimeoutError(Exception):
    """A child process was killed because it exceeded its time limit."""


class ProcessMemoryError(Exception):
    """A child process was killed because it exceeded its memory limit."""


def run_module_with_limits(
    module_name: str,
    arguments: Sequence[str],
    *,
    environment: Mapping[str, str],
    timeout_seconds: float,
    max_memory_bytes: int,
    on_poll: Callable[[], None],
) -> int:
    """Run `python -m module_name PARENT_PID *arguments` and return its exit code.

    `environment` is added to that of this process. `on_poll` is called every `CHILD_POLL_SECONDS`, and may
    raise to cancel the child. Raise ProcessTimeoutError or ProcessMemoryError if the child exceeds a limit.
    The child is killed after any exception.
    """
    # Not `multiprocessing`, because a Celery worker may not have such children.
    command = [sys.executable, "-P", "-m", module_name, str(os.getpid()), *arguments]
    child_environment = {**os.environ, **environment, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, env=child_environment) as child:
        deadline_monotonic = time.monotonic() + timeout_seconds
        try:
            while child.poll() is None:
                time.sleep(CHILD_POLL_SECONDS)
                on_poll()
                if time.monotonic() > deadline_monotonic:
                    raise ProcessTimeoutError
                if is_over_memory_limit(child.pid, max_memory_bytes):
                    raise ProcessMemoryError
        finally:
            child.kill()
        return child.returncode


def is_over_memory_limit(pid: int, max_memory_bytes: int) -> bool:
    """Return whether the resident memory of process `pid` exceeds `max_memory_bytes`.

    A limit on address space would also count memory that libraries only reserve.
    """
    try:
        return psutil.Process(pid).memory_info().rss > max_memory_bytes
    except psutil.NoSuchProcess:
        return False


@contextmanager
def exit_on_timeout(timeout_seconds: float) -> Iterator[None]:
    """Print a traceback and exit this process if the block exceeds `timeout_seconds`, even in native code.

    A process has one such timer, so blocks must not nest or overlap.
    """
    faulthandler.dump_traceback_later(timeout_seconds, exit=True, file=STDERR_DESCRIPTOR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def bind_to_parent(parent_pid: int, clean_up: Callable[[], None] = lambda: None) -> None:
    """Make this process call `clean_up` and exit with status 1 once process `parent_pid` has ended.

    It also ignores SIGINT: Ctrl-C reaches the whole process group, and only the parent should act on it.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_after_parent, args=[parent_pid, clean_up], daemon=True).start()


def lower_process_priority() -> None:
    """Give this process a low CPU priority, and make it the first choice of Linux's out-of-memory killer."""
    with suppress(psutil.AccessDenied):  # Its priority is already lower.
        psutil.Process().nice(LOW_PRIORITY)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _exit_after_parent(parent_pid: int, clean_up: Callable[[], None]) -> None:
    # This polls, because on Windows a thread that blocks on a stdin pipe deadlocks the import of NumPy.
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_POLL_SECONDS)
    clean_up()
    os._exit(1)
