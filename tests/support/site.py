"""A real `heldout serve` on a free loopback port, with its own data directory."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import requests

from tests.support.data_templates import build_environment, copy_migrated_database

DEFAULT_COMMAND = (sys.executable, "-m", "heldout")
COMMAND_SERVER_PATH = Path(__file__).with_name("command_server.py")
# For a test that does not depend on several processes. Each process takes seconds to start.
SINGLE_PROCESS = {"HELDOUT_WEB_PROCESSES": "1", "HELDOUT_SCORING_PROCESSES": "1"}


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout_seconds=90, description="the condition"):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {description}"
        time.sleep(0.05)
    return result


class Site:
    """A context manager that runs the server. `environment` adds variables, such as DATABASE_URL.

    A new SQLite site starts from a migrated template, unless it runs another `command`.
    """

    def __init__(self, directory, *serve_options, command=DEFAULT_COMMAND, **environment):
        self.directory, self.serve_options, self.command = directory, serve_options, command
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = directory / "serve.log"
        self.data_directory = directory / "data"
        self._command_server = None
        self.environment = build_environment(self.data_directory) | environment

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        uses_sqlite = self.command == DEFAULT_COMMAND and "DATABASE_URL" not in self.environment
        if uses_sqlite and not self.data_directory.exists():
            copy_migrated_database(self.data_directory)
        arguments = [*self.command, "serve", "--port", str(self.port), *self.serve_options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                arguments, env=self.environment, cwd=self.directory, stdout=log, stderr=log
            )
        try:
            wait_until(self._is_ready, timeout_seconds=240, description="the server")
        except BaseException:
            self.stop()
            raise

    def stop(self):
        if self._command_server:
            self._command_server.communicate()
            self._command_server = None
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(self.process.pid).children(recursive=True)
            self.process.terminate()
            self.process.wait(30)
            for child in psutil.wait_procs(children, timeout=5)[1]:
                child.kill()

    @contextmanager
    def open_idle_connections(self, count):
        """Hold `count` idle connections open, as browsers do."""
        from heldout.server.web import raise_connection_limit

        raise_connection_limit()
        with ExitStack() as stack:
            for _ in range(count):
                stack.enter_context(socket.create_connection(("127.0.0.1", self.port)))
            yield

    def run_command(self, *arguments):
        """Run a `heldout` command against this installation, and return its output."""
        result = subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            cwd=self.directory,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def create_sign_in_links(self, *emails, instructor=False):
        return self._add_users(emails, instructor)

    def create_api_sessions(self, *emails, instructor=False):
        """Create an account for each of `emails`, and return an `ApiSession` for each."""
        return [ApiSession(self.url, token) for token in self._add_users(emails, instructor, "--token")]

    def read_sign_in_links(self):
        """Return the one-time links that the server has printed."""
        return re.findall(r"one-time link\): (\S+)", self.log.read_text())

    def _add_users(self, emails, instructor, *options):
        run = self._run_in_command_server if self.command == DEFAULT_COMMAND else self.run_command
        output = run("user", "add", *emails, *options, *["--instructor"] * instructor)
        return [line.split()[1] for line in output.splitlines()]

    def _run_in_command_server(self, *arguments):
        self._command_server = self._command_server or subprocess.Popen(
            [sys.executable, "-P", COMMAND_SERVER_PATH],
            env=self.environment,
            cwd=self.directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(json.dumps(arguments), file=self._command_server.stdin, flush=True)
        return json.loads(self._command_server.stdout.readline())

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=5).ok


class ApiSession(requests.Session):
    """An authenticated session that takes paths relative to /api/v1/."""

    def __init__(self, url, token):
        super().__init__()
        self.url, self.token = url, token
        self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        options.setdefault("timeout", 120)
        return super().request(method, url if "://" in url else f"{self.url}/api/v1/{url}", **options)
