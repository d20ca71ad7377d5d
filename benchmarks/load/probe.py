"""Timing requests that are sent at a fixed rate, while other traffic loads the server."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from multiprocessing.connection import Connection

import requests

INTERVAL_SECONDS = 0.1
MAX_CONCURRENT_REQUESTS = 200


@contextmanager
def probe_response_times(url: str, tokens: list[str]) -> Iterator[list[float]]:
    """GET `url` every `INTERVAL_SECONDS` during the block, cycling through `tokens`.

    Yield a list, which holds each response time in seconds after the block. No request waits for the
    previous one, or a slow period would yield fewer samples than a fast one. The requests come from another
    process, so that the caller's threads cannot delay them.
    """
    context = multiprocessing.get_context("spawn")
    pipe, child_pipe = context.Pipe()
    context.Process(target=_send_requests, args=(url, tokens, child_pipe), daemon=True).start()
    child_pipe.close()
    pipe.recv()
    durations: list[float] = []
    with pipe:
        yield durations
        pipe.send("stop")
        durations += pipe.recv()


def _send_requests(url: str, tokens: list[str], pipe: Connection) -> None:
    def measure_request_seconds(token: str) -> float:
        started_at = time.perf_counter()
        requests.get(url, headers={"Authorization": f"Bearer {token}"}, timeout=120).raise_for_status()
        return time.perf_counter() - started_at

    pipe.send("ready")
    futures, token_cycle = [], cycle(tokens)
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        while not pipe.poll(INTERVAL_SECONDS):
            futures.append(pool.submit(measure_request_seconds, next(token_cycle)))
    pipe.send([future.result() for future in futures])
