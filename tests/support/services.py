"""PostgreSQL, Redis and S3 servers for tests, each on a free loopback port.

Use them as context managers. `stop` and `start` keep the port, as a restart of the real service would.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
import redis
import requests

from tests.support.site import find_free_port, wait_until


def skip_or_fail(reason):
    """Skip the test because this machine lacks something, or fail it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def find_executable(*names, directories=()):
    path = os.pathsep.join([*map(str, directories), os.environ["PATH"]])
    found = (shutil.which(name, path=path) for name in names)
    return next(filter(None, found), None) or skip_or_fail(f"{names[0]} is not installed")


class Service:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self, directory):
        self.directory, self.port = Path(directory), find_free_port()
        self.directory.mkdir(parents=True, exist_ok=True)
        self.log = self.directory / f"{type(self).__name__.lower()}.log"
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.build_command(), stdout=log, stderr=log, cwd="/", user=self.user
            )
        try:
            wait_until(self._poll_ready, description=type(self).__name__)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    def _poll_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(psycopg.OperationalError, redis.RedisError, requests.RequestException):
            return self.is_ready()


class Postgres(Service):
    """A PostgreSQL server with default settings plus `options`. `url` names an empty database."""

    stop_signal = signal.SIGINT  # Its "fast" shutdown, which does not wait for clients to leave.

    def __init__(self, directory, *options):
        super().__init__(directory)
        self.options = options
        self.bin_directory = Path(
            find_executable("initdb", directories=sorted(Path("/usr/lib/postgresql").glob("*/bin")))
        ).parent
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        self.url = self._build_url("postgres")

    def __enter__(self):
        # Not in `directory`, whose parents may be unreadable to `self.user`.
        self.cluster = tempfile.mkdtemp(prefix="heldout-postgres-")
        if self.user:
            shutil.chown(self.cluster, self.user)
        options = ["--username=heldout", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        initdb = [self.bin_directory / "initdb", *options, self.cluster]
        subprocess.run(initdb, check=True, capture_output=True, cwd="/", user=self.user)
        return super().__enter__()

    def __exit__(self, *exception):
        self.stop_signal = signal.SIGQUIT  # Immediate shutdown, because the cluster is deleted next.
        self.stop()
        shutil.rmtree(self.cluster)

    def build_command(self):
        address_options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.bin_directory / "postgres", "-D", self.cluster, *address_options, *self.options]

    def is_ready(self):
        with psycopg.connect(self.url):
            return True

    def create_database(self, name):
        """Create another empty database, and return its URL."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self._build_url(name)

    def _build_url(self, database):
        return f"postgres://heldout@127.0.0.1:{self.port}/{database}"


class Redis(Service):
    """A Redis server without persistence, which is empty after a restart."""

    stop_signal = signal.SIGKILL

    def __init__(self, directory):
        super().__init__(directory)
        self.executable = find_executable("redis-server")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def build_command(self):
        address_options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.directory]
        return [self.executable, *address_options, "--save", ""]

    def is_ready(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()


class S3(Service):
    """moto's S3 server with one bucket. `environment` holds the variables that point Heldout at it."""

    BUCKET = "heldout"

    def __init__(self, directory):
        super().__init__(directory)
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "HELDOUT_S3_BUCKET": self.BUCKET,
            "HELDOUT_S3_ENDPOINT": self.url,
            "HELDOUT_S3_ACCESS_KEY": "dummy",
            "HELDOUT_S3_SECRET_KEY": "dummy",
            "HELDOUT_S3_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def build_command(self):
        return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self.port)]

    def is_ready(self):
        return requests.put(f"{self.url}/{self.BUCKET}", timeout=30).ok
