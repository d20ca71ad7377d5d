"""A real `heldout serve` on either stack, whose database this process can populate."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
lazy from django.db import connection

from benchmarks.isolation.resources import get_directory_bytes
from heldout.environment import set_up_django
from tests.support.services import Postgres, Redis
from tests.support.site import Site, wait_until
lazy from heldout.server.web import raise_connection_limit

DEFAULT_STACK, FULL_STACK = STACKS = ("default", "full")
IDLE_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Installation:
    """A running `site` that has a temporary directory of its own."""

    site: Site

    @property
    def temporary_directory(self) -> Path:
        return Path(self.site.environment["TMPDIR"])

    def get_stored_bytes(self) -> int:
        """Return the disk space of the data directory and of the database."""
        stored_bytes = get_directory_bytes(self.site.data_directory)
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                stored_bytes += cursor.execute("SELECT pg_database_size(current_database())").fetchone()[0]
        return stored_bytes

    def wait_until_idle(self) -> None:
        """Block until no submission or job is queued or running."""

        def is_idle() -> bool:
            return requests.get(f"{self.site.url}/healthz", timeout=60).json().get("queue_depth") == 0

        wait_until(is_idle, IDLE_TIMEOUT_SECONDS, "an empty queue")

    @contextmanager
    def override_environment(self, **variables: str) -> Iterator[None]:
        """Restart the site with the additional `variables`, and again without them after the block."""
        environment = self.site.environment
        try:
            self._restart(environment | variables)
            yield
        finally:
            self._restart(environment)

    def _restart(self, environment: dict[str, str]) -> None:
        self.site.stop()
        self.site.environment = environment
        self.site.start()


@contextmanager
def start_installation(stack: str) -> Iterator[Installation]:
    """Start a site with default settings and the services of `stack`, and set up Django on its database."""
    with ExitStack() as exit_stack:
        directory = Path(exit_stack.enter_context(TemporaryDirectory(prefix="heldout-")))
        variables = {}
        if stack == FULL_STACK:
            postgres, redis = (exit_stack.enter_context(kind(directory)) for kind in (Postgres, Redis))
            variables = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        site = Site(directory, **variables)
        os.environ.clear()
        os.environ.update(site.environment)
        (directory / "tmp").mkdir()
        site.environment["TMPDIR"] = str(directory / "tmp")
        exit_stack.enter_context(site)
        set_up_django()
        raise_connection_limit()
        yield Installation(site)
