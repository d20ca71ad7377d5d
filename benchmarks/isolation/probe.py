"""The other student, who submits and reads the leaderboard at a fixed rate from a separate process."""

import multiprocessing
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.isolation.client import Client, Response

# Of each kind. Uploads and reads alternate, so each read follows a new score.
REQUESTS_PER_SECOND = 5
MAX_CONCURRENT_REQUESTS = 500


@dataclass
class Samples:
    """The latencies in seconds, counted from each request's scheduled time, and the errors by outcome."""

    upload_seconds: list[float] = field(default_factory=list)
    read_seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Probe:
    """The requests of `student` to the competition `slug`. Without `predictions_path`, they only read."""

    student: Client
    slug: str
    predictions_path: Path | None

    @contextmanager
    def collect_samples(self) -> Iterator[Samples]:
        """Send requests during the block, none of which waits for another. Fill the result afterwards."""
        context = multiprocessing.get_context("spawn")
        pipe, child_pipe = context.Pipe()
        process = context.Process(target=self._send_requests, args=(child_pipe,), daemon=True)
        process.start()
        child_pipe.close()
        samples = Samples()
        try:
            pipe.recv()
            yield samples
            pipe.send("stop")
            vars(samples).update(vars(pipe.recv()))
        finally:
            process.kill()
            process.join()
            pipe.close()

    def _send_requests(self, pipe: Connection) -> None:
        samples, futures = Samples(), []
        pipe.send("ready")
        started_at = time.monotonic()
        with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
            for index in count():
                scheduled_at = started_at + index / (2 * REQUESTS_PER_SECOND)
                # `pipe.poll` would round its timeout up to a millisecond, which would count as latency.
                time.sleep(max(0, scheduled_at - time.monotonic()))
                if pipe.poll():
                    break
                if index % 2:
                    futures.append(pool.submit(_time_request, self._read, scheduled_at, samples.read_seconds))
                elif self.predictions_path:
                    durations = samples.upload_seconds
                    futures.append(pool.submit(_time_request, self._upload, scheduled_at, durations))
        outcomes = (future.result() for future in futures)
        samples.errors.update(name for name in outcomes if name not in ("200", "200 scored", "201 scored"))
        pipe.send(samples)

    def _read(self) -> Response:
        return self.student.get(f"competitions/{self.slug}/leaderboard/")

    def _upload(self) -> Response:
        return self.student.submit_and_wait(self.slug, self.predictions_path)


def _time_request(send_request: Callable[[], Response], scheduled_at: float, durations: list[float]) -> str:
    """Call `send_request`, append its latency to `durations`, and return its outcome."""
    try:
        return send_request().outcome
    except (OSError, HTTPException) as error:
        return type(error).__name__
    finally:
        durations.append(time.monotonic() - scheduled_at)
