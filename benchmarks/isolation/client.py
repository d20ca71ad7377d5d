"""An HTTP client for a loopback server. It uses far less of the shared CPU than `requests` does."""

import json
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 300
SCORE_TIMEOUT_SECONDS = 60
FRAGMENT_POLL_SECONDS = 0.2
BLOCK_BYTES = 2**20
BOUNDARY = "isolation-benchmark-boundary"
PENDING_STATUSES = ("queued", "scoring")


@dataclass(frozen=True)
class Response:
    """A response. `data` is its body if that is a JSON object, and any other body is discarded."""

    status: int
    headers: HTTPMessage
    data: dict[str, Any]

    @property
    def is_pending(self) -> bool:
        """Whether this is a submission that has no result yet."""
        return self.data.get("status") in PENDING_STATUSES

    @property
    def outcome(self) -> str:
        """The HTTP status, followed by any error code, submission status or problem code."""
        problem_code = next((problem["code"] for problem in self.data.get("problems") or ()), "")
        submission_status = "pending" if self.is_pending else self.data.get("status")
        return f"{self.status} {self.data.get('code') or submission_status or problem_code}".strip()


@dataclass(frozen=True)
class Client:
    """One account. Each request opens a connection, and a relative path is under /api/v1/."""

    port: int
    token: str
    session_key: str

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Response:
        return read_response(self.begin_request("GET", path, headers))

    def get_page(self, path: str) -> Response:
        """GET `path`, and follow the `Refresh` header of a progress page as a browser does."""
        deadline_monotonic = time.monotonic() + TIMEOUT_SECONDS
        while (response := self.get(path)).status == 202 and time.monotonic() < deadline_monotonic:
            delay_seconds, _, path = response.headers["Refresh"].partition("; url=")
            time.sleep(float(delay_seconds))
        return response

    def get_fragment(self, path: str) -> Response:
        """GET `path` as htmx does, and repeat that while its job is pending as `jobs.js` does."""
        deadline_monotonic, headers = time.monotonic() + TIMEOUT_SECONDS, {"HX-Request": "true"}
        while (response := self.get(path, headers)).status == 202 and time.monotonic() < deadline_monotonic:
            time.sleep(FRAGMENT_POLL_SECONDS)
        return response

    def send_json(self, method: str, path: str, **fields: object) -> Response:
        headers = {"Content-Type": "application/json"}
        return read_response(self.begin_request(method, path, headers, json.dumps(fields).encode()))

    def post_file(self, path: str, file_path: Path, field_name: str = "file", **fields: object) -> Response:
        """POST a form with `fields` and a file. As a browser does, send all of it before reading."""
        part = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
        prefix = "".join(f'{part}"{name}"\r\n\r\n{value}\r\n' for name, value in fields.items()).encode()
        prefix += f'{part}"{field_name}"; filename="{file_path.name}"\r\n\r\n'.encode()
        suffix = f"\r\n--{BOUNDARY}--\r\n".encode()
        headers = {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": str(len(prefix) + file_path.stat().st_size + len(suffix)),
        }
        with closing(self.begin_request("POST", path, headers, prefix)) as connection:
            with file_path.open("rb") as file:
                connection.sock.sendfile(file)
            connection.send(suffix)
            return read_response(connection)

    def submit_and_wait(self, slug: str, file_path: Path) -> Response:
        """Submit `file_path` to the competition `slug`, and wait `SCORE_TIMEOUT_SECONDS` for its result."""
        deadline_monotonic = time.monotonic() + SCORE_TIMEOUT_SECONDS
        response = self.post_file(f"competitions/{slug}/submissions/?wait=60", file_path)
        while response.is_pending and time.monotonic() < deadline_monotonic:
            response = self.get(f"competitions/{slug}/submissions/{response.data['id']}/?wait=60")
        return response

    def begin_request(
        self, method: str, path: str, headers: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> HTTPConnection:
        """Send a request, and return its connection with the response unread."""
        if path.startswith("/"):
            credential = {"Cookie": f"sessionid={self.session_key}"}
        else:
            path, credential = f"/api/v1/{path}", {"Authorization": f"Bearer {self.token}"}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        connection.request(method, path, body, {**credential, **(headers or {})})
        return connection


def read_response(connection: HTTPConnection) -> Response:
    """Read the whole response and close `connection`. Raise `ConnectionError` if the body is truncated."""
    with closing(connection), connection.getresponse() as response:
        if response.headers.get_content_type() == "application/json":
            return Response(response.status, response.headers, json.load(response))
        block = bytearray(BLOCK_BYTES)
        while response.readinto(block):
            pass
        if response.length:
            raise ConnectionError(f"The last {response.length:,} bytes of the response are missing")
        return Response(response.status, response.headers, {})


def require_success(response: Response) -> Response:
    """Return `response`, or raise `RuntimeError` unless its status is 2xx."""
    if response.status >= 300:
        raise RuntimeError(f"A set-up request returned {response.status}: {response.data}")
    return response
