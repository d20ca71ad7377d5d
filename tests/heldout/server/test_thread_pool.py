"""The order in which request threads take tasks."""

from functools import partial
from queue import Queue
from threading import Event

import pytest

from heldout.server.thread_pool import MAX_ACTIVE_THREADS_PER_ACCOUNT, FairThreadPool, release_current_thread

TIMEOUT_SECONDS = 30


def take_results(results, count):
    return [results.get(timeout=TIMEOUT_SECONDS) for _ in range(count)]


def test_pool_takes_turns_between_owners():
    pool, is_queued, results = FairThreadPool(1), Event(), Queue()
    pool.submit("blocker", is_queued.wait)
    for account_id, name in [(1, "a1"), (1, "a2"), (1, "a3"), (2, "b1"), (2, "b2"), (3, "c1")]:
        pool.submit(account_id, partial(results.put, name))
    is_queued.set()
    assert take_results(results, 6) == ["a1", "b1", "c1", "a2", "b2", "a3"]


@pytest.mark.parametrize("owner", [1, "anonymous"])
def test_one_owner_cannot_occupy_every_thread(owner):
    pool, is_done, results = FairThreadPool(MAX_ACTIVE_THREADS_PER_ACCOUNT + 1), Event(), Queue()
    for _ in range(MAX_ACTIVE_THREADS_PER_ACCOUNT):
        pool.submit(owner, is_done.wait)
    pool.submit(owner, partial(results.put, "same account"))
    pool.submit(2, partial(results.put, "other account"))
    assert take_results(results, 1) == ["other account"]
    is_done.set()
    assert take_results(results, 1) == ["same account"]


def test_released_thread_is_replaced_until_block_exits():
    pool, is_done, results = FairThreadPool(1), Event(), Queue()

    def wait_in_nested_blocks():
        with release_current_thread(False), release_current_thread(False):
            is_done.wait()
        results.put("waiter")

    for _ in range(5):
        pool.submit(1, wait_in_nested_blocks)
    pool.submit(1, partial(results.put, "later task"))
    assert take_results(results, 1) == ["later task"]
    is_done.set()
    assert take_results(results, 5) == ["waiter"] * 5
