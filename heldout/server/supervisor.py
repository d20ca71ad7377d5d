"""The supervisor, which restarts child processes, limits their memory and ends them when it exits."""

import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name
from typing import Any

from competition.common.child_processes import bind_to_parent, is_over_memory_limit

logger = logging.getLogger(__name__)

# On Linux, children are forked from a process that has only imported `PRELOAD_MODULE`. They start at once,
# share its memory, and inherit no thread or database connection. Other platforms start a new interpreter.
process_context = (
    multiprocessing.get_context("forkserver")
    if sys.platform == "linux"
    else multiprocessing.get_context("spawn")
)
PRELOAD_MODULE = "heldout.server.preload"
POLL_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class ChildSpec:
    """How to start one supervised process."""

    target: str
    """The function to call, as "module:name"."""
    args: tuple[Any, ...] = ()
    max_memory_bytes: int | None = None
    """The limit on resident memory, above which the child is killed."""


def supervise_children(specs: Sequence[ChildSpec]) -> None:
    """Run a process for each of `specs`, and replace any that exits, until SIGTERM or SIGINT arrives."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    process_context.set_forkserver_preload([PRELOAD_MODULE])
    specs_by_process = {_start_child(spec): spec for spec in specs}
    try:
        while True:
            time.sleep(POLL_INTERVAL_SECONDS)
            for process, spec in list(specs_by_process.items()):
                if not process.is_alive():
                    logger.warning("%s exited with code %s. Restarting it.", process.name, process.exitcode)
                    del specs_by_process[process]
                    specs_by_process[_start_child(spec)] = spec
                elif spec.max_memory_bytes:
                    _enforce_memory_limit(process, spec.max_memory_bytes)
    except KeyboardInterrupt:
        pass
    finally:
        _kill_processes(list(specs_by_process))


def _start_child(spec: ChildSpec) -> BaseProcess:
    process = process_context.Process(target=_run_child, args=(spec, os.getpid()), name=spec.target)
    process.start()
    return process


def _enforce_memory_limit(process: BaseProcess, max_memory_bytes: int) -> None:
    if process.pid and is_over_memory_limit(process.pid, max_memory_bytes):
        logger.warning("%s uses over %s MB of memory. Killing it.", process.name, max_memory_bytes // 2**20)
        process.kill()


def _kill_processes(processes: list[BaseProcess]) -> None:
    """Kill `processes` and wait for them. Every child is crash-safe, so none needs a graceful shutdown."""
    for process in processes:
        process.kill()
    for process in processes:
        process.join()


def _run_child(spec: ChildSpec, supervisor_pid: int) -> None:
    # The supervisor replaces all children of a fork server that has died.
    for parent_pid in {supervisor_pid, os.getppid()}:
        bind_to_parent(parent_pid)
    import_module(PRELOAD_MODULE)
    target: Callable[..., None] = resolve_name(spec.target)
    target(*spec.args)
