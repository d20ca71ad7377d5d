"""Execution of a parser in a child process, with limits on time and memory.

calamine allocates a sheet's whole bounding rectangle, and Arrow decompresses a Parquet page to whatever size
its header states. Either can request gigabytes for a file of a few kilobytes, and abort the process.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from mlcore.exceptions import InvalidFile
from mlcore.tables.errors import make_too_large_error
from mlcore.tables.limits import MIB, TableLimits

# Shorter than the time limit of a scoring worker.
TIMEOUT_SECONDS = 40
# An uncaught exception, SIGHUP, SIGINT, SIGKILL and SIGTERM, none of which shows that the file is invalid.
_FAILURE_STATUSES = (1, -1, -2, -9, -15)


def run_parser[Result](
    parser: Callable[[bytes, TableLimits], Result], data: bytes, limits: TableLimits
) -> Result:
    """Return `parser(data, limits)`, computed in a child process. Raises `InvalidFile`."""
    max_memory_bytes = 1024 * MIB + 3 * limits.size
    # With lazy imports, the child loads only the libraries that `parser` uses.
    command = [sys.executable, "-P", "-S", "-X", "lazy_imports=all", "-m", __name__, str(max_memory_bytes)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # Arrow's default allocator reserves memory that would count against the limit.
    environment["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    call = pickle.dumps((parser, data, limits))
    try:
        child = subprocess.run(
            command, input=call, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise make_too_large_error(f"takes more than {TIMEOUT_SECONDS} seconds to open") from None
    if child.returncode in _FAILURE_STATUSES:
        raise RuntimeError(f"The parser exited with status {child.returncode}: {child.stderr!r}")
    if child.returncode:
        raise make_too_large_error(f"takes more than {max_memory_bytes // MIB:,} MB of memory to open")
    if isinstance(result := pickle.loads(child.stdout), InvalidFile):
        raise result
    return result


def _serve_call(max_memory_bytes: int) -> None:
    """Run the call that is pickled on standard input. Exit with status 2, or abort, when out of memory."""
    # Arrow is not written for lazy imports. NumPy is optional for it, and takes as long to import.
    sys.set_lazy_imports_filter(lambda importer, name, fromlist: not str(importer).startswith("pyarrow"))
    sys.modules["numpy"] = None  # type: ignore[assignment]
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # The limit on CPU time ends a child whose parent was killed before the timeout.
        resource_limits = {resource.RLIMIT_DATA: max_memory_bytes, resource.RLIMIT_CPU: TIMEOUT_SECONDS + 5}
        for kind, limit in resource_limits.items():
            with suppress(ValueError):  # The inherited hard limit is lower.
                resource.setrlimit(kind, (limit, limit))
    parser, data, limits = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(parser(data, limits), sys.stdout.buffer)
    except InvalidFile as error:
        pickle.dump(error, sys.stdout.buffer)
    except MemoryError:
        sys.exit(2)


if __name__ == "__main__":
    _serve_call(int(sys.argv[1]))
