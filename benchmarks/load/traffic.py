"""Generating load on a loopback server with wrk, which uses little of the CPU that the two share."""

import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from tempfile import NamedTemporaryFile

import psutil
import requests

from tests.support.site import find_free_port, wait_until

CONNECTION_COUNT = 16

# Cycles through the values of one header, so that the requests come from many students.
WRK_SCRIPT = """
local values, index = {{{values}}}, 0
local body = {body}
request = function()
  index = index % #values + 1
  return wrk.format(body and "POST" or "GET", nil, {{["{header}"] = values[index], {content_type}}}, body)
end
"""


@dataclass(frozen=True)
class Throughput:
    """The requests that a server handled in `seconds`, and the CPU time that it used."""

    request_count: int
    seconds: float
    cpu_seconds: float

    @property
    def requests_per_second(self) -> float:
        return self.request_count / self.seconds

    @property
    def cpu_ms_per_request(self) -> float:
        return 1000 * self.cpu_seconds / self.request_count


def list_process_trees(pids: Iterable[int]) -> list[psutil.Process]:
    """Return the processes `pids` and all their descendants."""
    parents = [psutil.Process(pid) for pid in pids]
    return parents + [child for parent in parents for child in parent.children(recursive=True)]


def get_cpu_seconds(pids: Iterable[int]) -> float:
    """Return the CPU time of the process trees of `pids`, including children that have exited."""
    total = 0.0
    for process in list_process_trees(pids):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def get_memory_mb(pids: Iterable[int]) -> float:
    """Return the proportional set size of the process trees of `pids`, which counts shared pages once."""
    return sum(process.memory_full_info().pss for process in list_process_trees(pids)) / 2**20


def run_wrk(
    url: str,
    pids: list[int],
    seconds: int,
    header: str,
    values: Iterable[str],
    file_content: bytes | None = None,
) -> Throughput:
    """Request `url` for `seconds`, cycling `header` through `values`. POST `file_content` if it is given.

    Raise RuntimeError if any response is an error.
    """
    body, content_type = "nil", ""
    if file_content:
        form_body = (
            b'--X\r\nContent-Disposition: form-data; name="file"; filename="p.csv"\r\n\r\n'
            + file_content
            + b"\r\n--X--\r\n"
        )
        body = '"' + "".join(f"\\{byte:03d}" for byte in form_body) + '"'
        content_type = '["Content-Type"] = "multipart/form-data; boundary=X"'
    quoted_values = ",".join(f'"{value}"' for value in values)
    with NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(
            WRK_SCRIPT.format(values=quoted_values, body=body, header=header, content_type=content_type)
        )
        script.flush()
        cpu_seconds_before = get_cpu_seconds(pids)
        options = ["-t1", f"-c{CONNECTION_COUNT}", f"-d{seconds}s", "--timeout=30s", "-s", script.name]
        output = subprocess.run(["wrk", *options, url], capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output or not (totals := re.search(r"(\d+) requests in ([\d.]+)s", output)):
        raise RuntimeError(f"Some requests to {url} failed:\n{output}")
    return Throughput(int(totals[1]), float(totals[2]), get_cpu_seconds(pids) - cpu_seconds_before)


def measure_bare_view(seconds: int) -> Throughput:
    """Return the throughput of `benchmarks.load.bare` under two gunicorn workers."""
    port = find_free_port()
    url = f"http://127.0.0.1:{port}/"

    def is_ready() -> bool:
        with suppress(requests.RequestException):
            return requests.get(url, timeout=5).ok
        return False

    options = ["--workers=2", f"--bind=127.0.0.1:{port}", "--log-level=error", "benchmarks.load.bare"]
    with subprocess.Popen([sys.executable, "-m", "gunicorn", *options]) as server:
        try:
            wait_until(is_ready)
            run_wrk(url, [server.pid], 1, "Accept", ["*/*"])  # Warms up the workers.
            return run_wrk(url, [server.pid], seconds, "Accept", ["*/*"])
        finally:
            server.terminate()
