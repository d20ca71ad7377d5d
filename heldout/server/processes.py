"""The set of processes that `heldout serve` and `heldout worker` run."""

import socket
from collections.abc import Collection, Mapping
from multiprocessing.synchronize import Semaphore

from django.conf import settings
from django.db import connections

from competition.common.queue import is_celery_enabled
from competition.models import Lane
from heldout.server.supervisor import ChildSpec, process_context, supervise_children
from heldout.server.temporary_directory import use_instance_temporary_directory

# A job worker reports its own excess of memory. The supervisor only kills one that cannot.
JOB_MEMORY_MARGIN = 1.15


def run_processes(listener: socket.socket | None, lanes: Collection[str]) -> None:
    """Supervise web processes on `listener`, if any, and workers for `lanes`, until SIGTERM or SIGINT."""
    connections.close_all()
    # Without Celery, a worker waits on the semaphore of its lane.
    semaphores = {} if is_celery_enabled() else {lane: process_context.Semaphore(0) for lane in lanes}
    specs = []
    if listener:
        web_server = ChildSpec("heldout.server.web:run_web_server", (listener, semaphores))
        specs += [web_server] * settings.WEB_PROCESSES
    for lane in lanes:
        specs += _list_worker_specs(lane, semaphores)
    if lanes:
        specs.append(ChildSpec("heldout.server.workers:run_sweeper", (semaphores,)))
    with use_instance_temporary_directory():
        supervise_children(specs)


def _list_worker_specs(lane: str, semaphores: Mapping[str, Semaphore]) -> list[ChildSpec]:
    process_counts = {Lane.UPLOADS: settings.SCORING_PROCESSES, Lane.REQUESTS: settings.JOB_PROCESSES}
    memory_limit = int(settings.SCORING_MEMORY_BYTES * (JOB_MEMORY_MARGIN if lane == Lane.REQUESTS else 1))
    spec = ChildSpec("heldout.server.workers:run_worker", (lane, semaphores), memory_limit)
    return [spec] * process_counts.get(Lane(lane), 1)
