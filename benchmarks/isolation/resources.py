"""Sampling the memory and the disk space that a server's processes use."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

from benchmarks.load.traffic import list_process_trees

MB = 10**6
SAMPLE_INTERVAL_SECONDS = 0.25
# Reading the PSS walks the page tables, so it is read only when the RSS passes its peak by this much.
RSS_STEP_MB = 10
STAT_BLOCK_BYTES = 512


@dataclass
class Usage:
    """Growth in MB: the peaks of memory and of temporary files, and the stored data that remains."""

    memory_mb: float = 0
    temporary_mb: float = 0
    stored_mb: float = 0


@contextmanager
def monitor_peak_usage(pid: int, temporary_directory: Path) -> Iterator[Usage]:
    """Yield a `Usage` with the peak growth of memory and temporary files for the process tree of `pid`."""
    usage, stop_event = Usage(), Event()

    def get_temporary_mb(processes: list[psutil.Process]) -> float:
        return (get_directory_bytes(temporary_directory) + _get_unlinked_file_bytes(processes)) / MB

    def update_peaks() -> None:
        peak_rss_mb, is_last_sample = 0.0, False
        while not is_last_sample:
            is_last_sample = stop_event.wait(SAMPLE_INTERVAL_SECONDS)
            processes = list_process_trees([pid])
            usage.temporary_mb = max(usage.temporary_mb, get_temporary_mb(processes) - initial_temporary_mb)
            rss_mb = _sum_mb(processes, _get_rss_bytes)
            if is_last_sample or rss_mb > peak_rss_mb + RSS_STEP_MB:
                peak_rss_mb = rss_mb
                usage.memory_mb = max(usage.memory_mb, _sum_mb(processes, _get_pss_bytes) - initial_pss_mb)

    initial_processes = list_process_trees([pid])
    initial_pss_mb = _sum_mb(initial_processes, _get_pss_bytes)
    initial_temporary_mb = get_temporary_mb(initial_processes)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(update_peaks)
        try:
            yield usage
        finally:
            stop_event.set()
            future.result()


def get_directory_bytes(directory: Path) -> int:
    """Return the disk space of the files under `directory`, which may be deleted meanwhile."""
    block_count = 0
    for parent, _, names in directory.walk():
        for name in names:
            with suppress(FileNotFoundError):
                block_count += (parent / name).lstat().st_blocks
    return block_count * STAT_BLOCK_BYTES


def _sum_mb(processes: Iterable[psutil.Process], get_bytes: Callable[[psutil.Process], int]) -> float:
    total_bytes = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # It has just exited.
            total_bytes += get_bytes(process)
    return total_bytes / MB


def _get_rss_bytes(process: psutil.Process) -> int:
    return process.memory_info().rss


def _get_pss_bytes(process: psutil.Process) -> int:
    return process.memory_full_info().pss


def _get_unlinked_file_bytes(processes: Iterable[psutil.Process]) -> int:
    """Return the disk space of the open files that have no name, which most temporary files are."""
    block_counts = {}
    for process in processes:
        with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    status = descriptor.stat()
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        block_counts[status.st_dev, status.st_ino] = status.st_blocks
    return sum(block_counts.values()) * STAT_BLOCK_BYTES
