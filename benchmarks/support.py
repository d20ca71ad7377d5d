"""Timing, output and set-up that several benchmarks share."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from heldout.environment import set_up_django

SERVICE_VARIABLES = (
    "DATABASE_URL",
    "REDIS_URL",
    "HELDOUT_PUBLIC_URL",
    "HELDOUT_S3_BUCKET",
    "HELDOUT_SMTP_HOST",
)


@contextmanager
def open_temporary_installation() -> Iterator[None]:
    """Set up Django on an empty SQLite database in a temporary directory, with no external service."""
    with TemporaryDirectory() as data_directory:
        os.environ["HELDOUT_DATA_DIR"] = data_directory
        for name in SERVICE_VARIABLES:
            os.environ.pop(name, None)
        set_up_django(migrate=True)
        yield


def measure_cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    """Return the CPU time of this process during `function(*arguments)`."""
    started_at = time.process_time()
    function(*arguments)
    return time.process_time() - started_at


def print_table_row(*cells: object) -> None:
    """Print `cells` as a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_selected_parts(parts: Mapping[str, Callable[[], None]]) -> None:
    """Run the `parts` that the command line names, or all of them."""
    for name in sys.argv[1:] or parts:
        print(f"== {name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})")
        parts[name]()
