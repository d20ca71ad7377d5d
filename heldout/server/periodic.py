"""Calling a function at a fixed interval for the life of a process."""

import threading
import time
from collections.abc import Callable


def start_periodic_thread(interval_seconds: float, action: Callable[[], None]) -> None:
    """Call `run_periodically` in a daemon thread."""
    threading.Thread(target=run_periodically, args=(interval_seconds, action), daemon=True).start()


def run_periodically(interval_seconds: float, action: Callable[[], None]) -> None:
    """Call `action` forever, and sleep for `interval_seconds` after each call."""
    while True:
        action()
        time.sleep(interval_seconds)
