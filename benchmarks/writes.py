"""The cost of every write route, and of a backup and a restore, for 300 students and for 3,000, on SQLite.

    python -m benchmarks.writes [backup] [ROUTE_NAME ...]

Each route runs once in this process, even one that a server passes to a worker. The installation is then
reset. "Lock" is the longest transaction: it holds SQLite's write lock, for which every submission waits.
"""

import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy from django.conf import settings
lazy from django.core.files.storage import default_storage
lazy from django.db import connection
lazy from django.test.utils import setup_test_environment

from benchmarks.support import open_temporary_installation, print_table_row
lazy from benchmarks.write_scenario import build_scenario, list_class_sized_routes
lazy from competition.invitations import services as invitation_services
lazy from competition.submissions.views import student as student_views
lazy from heldout.ops.backups.create import create_backup
lazy from heldout.ops.backups.restore import restore_backup
lazy from tests.access.route_requests import create_route_client, get_route_url, send_request
lazy from tests.concurrency.test_every_write import PREFERRED_ROLES

STUDENT_COUNTS = (300, 3000)


@dataclass
class Cost:
    """What one operation used. Times are CPU seconds, except `elapsed_seconds`."""

    seconds: float = 0
    lock_seconds: float = 0
    query_count: int = 0
    elapsed_seconds: float = 0


def measure_cost(operation: Callable[[], object]) -> Cost:
    """Run `operation`, and trace the statements that it sends to SQLite."""
    cost, locked_at = Cost(), None

    def trace_statement(sql: str) -> None:
        nonlocal locked_at
        cost.query_count += 1
        if sql == "BEGIN IMMEDIATE":
            locked_at = time.process_time()
        elif sql in ("COMMIT", "ROLLBACK") and locked_at is not None:
            cost.lock_seconds, locked_at = max(cost.lock_seconds, time.process_time() - locked_at), None

    connection.connection.set_trace_callback(trace_statement)
    started_at, started_monotonic = time.process_time(), time.monotonic()
    operation()
    cost.seconds = time.process_time() - started_at
    cost.elapsed_seconds = time.monotonic() - started_monotonic
    connection.connection.set_trace_callback(None)
    return cost


class Checkpoint:
    """A copy of the database, and hard links to the stored files, in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.database_path, self.file_directory = directory / "database", directory / "files"
        with closing(sqlite3.connect(self.database_path)) as copy:
            connection.connection.backup(copy)
        self._link_files(default_storage.path(""), self.file_directory)

    def restore(self) -> None:
        with closing(sqlite3.connect(self.database_path)) as copy:
            copy.backup(connection.connection)
        self._link_files(self.file_directory, default_storage.path(""))

    @staticmethod
    def _link_files(source: Path | str, destination: Path | str) -> None:
        for directory, _, names in Path(source).walk():
            target = destination / directory.relative_to(source)
            target.mkdir(parents=True, exist_ok=True)
            for name in set(names).difference(os.listdir(target)):  # noqa: PTH208
                (target / name).hardlink_to(directory / name)


def is_selected(name: str) -> bool:
    """Return whether the command line lists `name`, or lists nothing."""
    return name in (sys.argv[1:] or [name])


def measure_route(scenario: Any, route: Any) -> Cost:
    """Prepare `route` and send it as a user who may. Fail unless it succeeds."""
    user = scenario.users[next(role for role in PREFERRED_ROLES if role in route.allowed_roles)]
    user.refresh_from_db()
    scenario.url = get_route_url(route, scenario.url_parameters | (route.prepare(scenario) or {}))
    client, data = create_route_client(route, user), route.data(scenario)

    def send() -> None:
        response = send_request(client, route, scenario.url, data)
        assert response.status_code < 400, (route.name, response.status_code, response.content[-500:])

    return measure_cost(send)


def measure_class(student_count: int, routes: list[Any], directory: Path) -> dict[str, Cost]:
    """Return the cost of each of `routes`, of a backup and of a restore, with `student_count` students."""
    scenario, costs = build_scenario(student_count), {}
    checkpoint = Checkpoint(directory)
    for route in routes:
        costs[f"{route.method.upper()} {route.name}"] = measure_route(scenario, route)
        checkpoint.restore()
    if student_count and is_selected("backup"):
        backup_path = directory / "backup.zip"
        costs["backup"] = measure_cost(partial(create_backup, backup_path))
        shutil.rmtree(default_storage.path(""))
        costs["restore"] = measure_cost(partial(restore_backup, backup_path, overwrite=True))
    return costs


def main() -> None:
    setup_test_environment()
    settings.MAIL_IS_SET_UP = True
    # No worker runs, so these requests would wait for an email or a score until they time out.
    invitation_services.DELIVERY_WAIT_SECONDS = student_views.RESULT_TIMEOUT_SECONDS = 0
    routes = [route for route in list_class_sized_routes() if is_selected(route.name)]
    results = []
    # The run without students loads the modules and templates.
    for student_count in (0, *STUDENT_COUNTS):
        with TemporaryDirectory() as empty_directory, TemporaryDirectory() as directory:
            empty_site = Checkpoint(Path(empty_directory))
            results.append(measure_class(student_count, routes, Path(directory)))
            empty_site.restore()
            shutil.rmtree(default_storage.path(""))
    _, small, large = results
    columns = [f"{name}, {count:,}" for count in STUDENT_COUNTS for name in ("CPU ms", "lock ms", "queries")]
    print_table_row("operation", *columns)
    print_table_row(*["---"] * (1 + len(columns)))
    for name in sorted(large, key=lambda name: large[name].seconds, reverse=True):
        cells = [
            f"{value:,.0f}"
            for cost in (small[name], large[name])
            for value in (1000 * cost.seconds, 1000 * cost.lock_seconds, cost.query_count)
        ]
        print_table_row(name, *cells)
    for name in sorted(large.keys() & {"backup", "restore"}):
        print(f"{name}: {small[name].elapsed_seconds:.1f} s and {large[name].elapsed_seconds:.1f} s elapsed")


if __name__ == "__main__":
    with open_temporary_installation():
        main()
