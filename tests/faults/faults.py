"""The faults. Each function injects one during `traffic`, and returns once its cause has been removed."""

import errno
import time
from contextlib import contextmanager, suppress

import psutil
import redis

from tests.faults.environment import SCORING_PROCESS_COUNT
from tests.faults.jobs import kill_workers_during_jobs
from tests.support.api_journey import assert_json
from tests.support.metric_plugin import EXHAUSTS_MEMORY, RUNS_SLOWLY
from tests.support.site import wait_until


def exhaust_worker_memory(environment, traffic):
    traffic.submit_fragile(EXHAUSTS_MEMORY, expected_status="failed")


def kill_workers_during_scoring(environment, traffic):
    _occupy_workers(environment, traffic)
    for worker in environment.list_scoring_workers():
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def kill_web_processes(environment, traffic):
    for process in wait_until(environment.list_web_processes):
        process.kill()


def kill_supervisor(environment, traffic):
    """Kill `heldout serve`, and restart it on the same port as systemd or Docker would."""
    children = environment.list_children()
    environment.site.process.kill()
    environment.site.process.wait()
    wait_until(
        lambda: all(map(_has_exited, children)), timeout_seconds=30, description="the children to exit"
    )
    environment.site.start()


def duplicate_messages(environment, traffic):
    """Repeat acknowledged requests, and duplicate the messages in Redis."""
    for key, submission in list(traffic.acknowledged.items())[-20:]:
        assert traffic.submit_with_retries(submission.sender, key, submission.content) == submission.id
    if environment.redis:
        workers = environment.list_scoring_workers()
        with redis.Redis.from_url(environment.redis.url) as broker, _suspend_processes(workers):
            messages = wait_until(lambda: broker.lrange("uploads", 0, -1), description="a message")
            broker.lpush("uploads", *messages)


def fill_disk(environment, traffic):
    filler_path, rejected_count = environment.disk.path / "filler", traffic.response_counts[507]
    _write_until_full(filler_path)
    wait_until(lambda: traffic.response_counts[507] > rejected_count, description="status 507")
    time.sleep(environment.outage_seconds)
    student = traffic.solo_students[0]
    response = student.post(f"{traffic.path}submissions/", files={"file": "Id,Label\n"})
    assert assert_json(response, 507)["code"] == "disk_full"
    assert_json(student.get(f"{traffic.path}leaderboard/"))
    filler_path.unlink()


def restart_redis_empty(environment, traffic):
    """Stop Redis during a task: a Celery worker that cannot acknowledge its message may stop consuming."""
    _occupy_workers(environment, traffic)
    environment.redis.stop()
    _assert_site_serves(environment, traffic)
    environment.redis.start()
    _assert_site_serves(environment, traffic)


def suspend_redis(environment, traffic):
    with _suspend_processes([psutil.Process(environment.redis.process.pid)]):
        _assert_site_serves(environment, traffic)


def restart_postgresql(environment, traffic):
    environment.postgres.stop()
    time.sleep(environment.outage_seconds)
    environment.postgres.start()


COMMON_FAULTS = [
    kill_workers_during_jobs,
    exhaust_worker_memory,
    duplicate_messages,
    kill_workers_during_scoring,
    kill_web_processes,
    fill_disk,
    kill_supervisor,
]
FULL_STACK_FAULTS = [restart_redis_empty, suspend_redis, restart_postgresql]


def _occupy_workers(environment, traffic):
    """Give each scoring worker a submission that takes a second, and wait until the last is claimed."""
    for _ in range(SCORING_PROCESS_COUNT):
        traffic.submit_fragile(RUNS_SLOWLY, expected_status="scored")
    last_id = max(traffic.expected_fragile_statuses)
    query = f"SELECT status FROM competition_evaluation WHERE submission_id = {last_id}"
    wait_until(lambda: environment.run_query(query)[0][0] != "queued", description="the slow submissions")


def _assert_site_serves(environment, traffic):
    """Wait for the outage's duration, and assert that submissions are still accepted, scored and ranked."""
    time.sleep(environment.outage_seconds)
    traffic.wait_for_acknowledgements(20)
    newest = list(traffic.acknowledged.values())[-1]

    def has_result():
        response = newest.sender.get(f"{traffic.path}submissions/{newest.id}/?wait=10")
        return assert_json(response)["status"] in ("scored", "invalid")

    wait_until(has_result, description="a score")
    assert assert_json(newest.sender.get(f"{traffic.path}leaderboard/"))["results"]


def _write_until_full(path):
    with path.open("wb", buffering=0) as file:
        try:
            while file.write(bytes(2**20)):
                pass
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def _has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def _suspend_processes(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            if not _has_exited(process):
                process.resume()
