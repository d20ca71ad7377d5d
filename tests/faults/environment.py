"""An installation for fault injection: a real `heldout serve` on a small disk, in either mode."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg
import requests

from tests.support.metric_plugin import install_plugin
from tests.support.services import Postgres, Redis, find_executable, skip_or_fail
from tests.support.site import Site

DISK_MB = 700
WORKER_MEMORY_MB = 600
SCORING_PROCESS_COUNT = 2
QUERY_SQLITE_PROGRAM = """
import json, sqlite3, sys
print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))
"""


@dataclass
class LimitedDisk:
    """A tmpfs. It is mounted in a user namespace, which needs no privileges."""

    command_prefix: list
    """Runs a command inside the namespace."""
    path: Path
    """The mount point, as seen from outside the namespace."""


@contextmanager
def mount_limited_disk(directory, size_mb=DISK_MB):
    """Yield a `LimitedDisk` that is mounted on `directory` until the block exits."""
    directory.mkdir(parents=True)
    script = f'mount -t tmpfs -o size={size_mb}m tmpfs "$0" && echo mounted && cat'
    command = [find_executable("unshare"), "--map-root-user", "--mount", "sh", "-c", script, directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            skip_or_fail("This system does not allow user namespaces")
        options = [f"--target={process.pid}", "--user", "--mount", "--preserve-credentials"]
        yield LimitedDisk(
            [find_executable("nsenter"), *options], Path(f"/proc/{process.pid}/root{directory}")
        )


@dataclass
class FaultEnvironment:
    """A running site and its services. `postgres` and `redis` are None in the default mode."""

    site: Site
    disk: LimitedDisk
    postgres: Postgres | None
    redis: Redis | None
    outage_seconds: float
    """How long a service or the disk stays unavailable."""

    def run_query(self, sql):
        """Return the rows of `sql` from the site's database."""
        if self.postgres:
            with psycopg.connect(self.postgres.url) as connection:
                return connection.execute(sql).fetchall()
        database_path = self.site.directory / "data" / "heldout.sqlite3"
        command = [sys.executable, "-S", "-c", QUERY_SQLITE_PROGRAM, database_path, sql]
        return json.loads(subprocess.check_output([*self.disk.command_prefix, *command]))

    def list_children(self):
        return psutil.Process(self.site.process.pid).children(recursive=True)

    def list_scoring_workers(self):
        return self.list_workers("uploads")

    def list_workers(self, lane):
        rows = self.run_query(f"SELECT name FROM heldout_worker WHERE lane = '{lane}'")
        pids = {int(name.rpartition(":")[2]) for (name,) in rows}
        return [child for child in self.list_children() if child.pid in pids]

    def list_web_processes(self):
        def is_listening(child):
            with suppress(psutil.Error):
                return any(socket.laddr.port == self.site.port for socket in child.net_connections())

        return list(filter(is_listening, self.list_children()))

    def is_idle(self):
        """Return whether the site is healthy, its queue is empty and every scoring worker is alive."""
        with suppress(requests.RequestException):
            health = requests.get(f"{self.site.url}/healthz", timeout=20).json()
            is_drained = (health["status"], health.get("queue_depth")) == ("ok", 0)
            return is_drained and len(self.list_scoring_workers()) == SCORING_PROCESS_COUNT


@contextmanager
def start_fault_environment(directory, *, full_stack, lease_seconds=10):
    """Yield a running `FaultEnvironment`. Outages and recoveries both scale with `lease_seconds`."""
    with ExitStack() as stack:
        disk = stack.enter_context(mount_limited_disk(directory / "data"))
        variables = {
            "PYTHONPATH": str(install_plugin(directory / "plugins")),
            "HELDOUT_LEASE_SECONDS": str(lease_seconds),
            "HELDOUT_JOB_SECONDS": str(6 * lease_seconds),
            "HELDOUT_SCORING_MEMORY_MB": str(WORKER_MEMORY_MB),
            "HELDOUT_SCORING_PROCESSES": str(SCORING_PROCESS_COUNT),
        }
        postgres = redis = None
        if full_stack:
            postgres, redis = stack.enter_context(Postgres(directory)), stack.enter_context(Redis(directory))
            variables |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        site = Site(directory, command=(*disk.command_prefix, sys.executable, "-m", "heldout"), **variables)
        # An outage lasts two heartbeats.
        yield FaultEnvironment(stack.enter_context(site), disk, postgres, redis, 0.4 * lease_seconds)
