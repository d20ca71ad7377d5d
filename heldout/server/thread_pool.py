"""Request threads that serve accounts in turn."""

import logging
import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from django.db import connections

from heldout.server.account_limits import AccountId, count_optional_wait

logger = logging.getLogger(__name__)

# Each further thread of an account that floods the server would take the GIL from other accounts.
MAX_ACTIVE_THREADS_PER_ACCOUNT = 1

type Task = Callable[[], None]
type Owner = AccountId | str
"""An account, or the name of a queue for requests that belong to no known account."""


class _ThreadState(threading.local):
    pool: FairThreadPool | None = None
    owner: Owner
    is_released = False


_current = _ThreadState()


class FairThreadPool:
    """Runs `active_limit` tasks at a time, taken round-robin from a queue for each owner.

    More active threads would only contend for the GIL. A task that waits in `release_current_thread` is not
    active, and another thread replaces it.
    """

    def __init__(self, active_limit: int) -> None:
        self._active_limit = active_limit
        self._condition = threading.Condition(threading.Lock())
        self._queues: OrderedDict[Owner, deque[Task]] = OrderedDict()
        self._active_counts: Counter[Owner] = Counter()
        self._active_count = 0
        self._unreleased_thread_count = 0
        with self._condition:
            self._start_missing_threads()

    def is_overloaded(self) -> bool:
        """Return whether the waiting owners would fill the active threads more than twice."""
        return len(self._queues) > 2 * self._active_limit

    def submit(self, owner: Owner, task: Task) -> None:
        """Append `task` to the queue of `owner`."""
        with self._condition:
            self._queues.setdefault(owner, deque()).append(task)
            if self._active_count < self._active_limit:
                self._condition.notify()

    @contextmanager
    def release_thread(self, owner: Owner) -> Iterator[None]:
        """Count the calling thread, which runs a task of `owner`, as inactive until the block exits."""
        with self._condition:
            self._change_active_count(owner, -1)
            self._unreleased_thread_count -= 1
            self._condition.notify()
        _current.is_released = True
        try:
            with self._condition:
                self._start_missing_threads()
            yield
        finally:
            _current.is_released = False
            # This may exceed the limits. Waiting for a turn could deadlock, since the task may hold a lock.
            with self._condition:
                self._change_active_count(owner, 1)
                self._unreleased_thread_count += 1

    def _start_missing_threads(self) -> None:
        while self._unreleased_thread_count < self._active_limit:
            threading.Thread(target=self._run_tasks, daemon=True).start()
            self._unreleased_thread_count += 1

    def _run_tasks(self) -> None:
        _current.pool = self
        while self._run_next_task():
            pass
        connections.close_all()

    def _run_next_task(self) -> bool:
        """Wait for a task and run it. Return False instead if this thread is surplus."""
        with self._condition:
            while (entry := self._pop_task()) is None:
                # Some spare threads are kept, so that a short wait does not start a new one.
                if self._unreleased_thread_count > 2 * self._active_limit:
                    self._unreleased_thread_count -= 1
                    return False
                self._condition.wait()
        _current.owner, task = entry
        try:
            task()
        except Exception:
            logger.exception("A task of the web server failed")
        with self._condition:
            self._change_active_count(_current.owner, -1)
        return True

    def _pop_task(self) -> tuple[Owner, Task] | None:
        if self._active_count >= self._active_limit:
            return None
        for owner, queue in self._queues.items():
            if self._active_counts[owner] < self._get_owner_limit(owner):
                task = queue.popleft()
                if queue:
                    self._queues.move_to_end(owner)
                else:
                    del self._queues[owner]
                self._change_active_count(owner, 1)
                return owner, task
        return None

    def _get_owner_limit(self, owner: Owner) -> int:
        # A whole class may share a named queue while it signs in, so that may use every thread but one.
        return max(1, self._active_limit - 1) if isinstance(owner, str) else MAX_ACTIVE_THREADS_PER_ACCOUNT

    def _change_active_count(self, owner: Owner, delta: int) -> None:
        self._active_count += delta
        self._active_counts[owner] += delta
        if not self._active_counts[owner]:
            del self._active_counts[owner]


@contextmanager
def release_current_thread(is_optional: bool) -> Iterator[None]:
    """Let the calling thread's pool run another task until the block exits. Blocks may nest.

    If `is_optional`, raise `TooManyRequestsError` when the account has too many such waits.
    """
    if _current.pool is None or _current.is_released:
        yield
        return
    wait_limit = count_optional_wait(_current.owner) if is_optional else nullcontext()
    with wait_limit, _current.pool.release_thread(_current.owner):
        yield
