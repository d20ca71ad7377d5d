"""A live site with one competition, and raw connections to it."""

import json
import socket
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from pathlib import Path
from uuid import uuid4

import psutil

from heldout.server.temporary_directory import PREFIX
from tests.support.classroom import ANSWER_KEY_CSV
from tests.support.site import SINGLE_PROCESS, Site

SUBMISSIONS_PATH = "competitions/pets/submissions/"
LEADERBOARD_PATH = "competitions/pets/leaderboard/"
FILES_PATH = "competitions/pets/files/"


@contextmanager
def open_site(directory, **environment):
    """Yield a site whose `instructor` has published a competition that is open to all."""
    with Site(directory, **SINGLE_PROCESS, **environment) as site:
        (site.instructor,) = site.create_api_sessions("instructor@example.edu", instructor=True)
        site.instructor.post("courses/", json={"slug": "ml", "name": "ML"}).raise_for_status()
        settings = {"course": "ml", "slug": "pets", "title": "Pets", "metric": "accuracy", "daily_limit": 100}
        settings |= {"deadline": "2999-01-01T00:00:00Z", "open_to_outsiders": True}
        site.instructor.post(
            "competitions/", data=settings, files={"solution": ANSWER_KEY_CSV}
        ).raise_for_status()
        site.instructor.post("competitions/pets/publish/").raise_for_status()
        yield site


def make_email():
    return f"{uuid4().hex}@example.edu"


def begin_upload(api, content_length, path=SUBMISSIONS_PATH):
    """Send the headers of a form with `content_length` bytes as `api`'s user, and return the socket."""
    connection = socket.create_connection(("127.0.0.1", int(api.url.rpartition(":")[2])), timeout=60)
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {api.token}\r\nConnection: close\r\n"
    headers += f"Content-Type: multipart/form-data; boundary=X\r\nContent-Length: {content_length}\r\n"
    connection.sendall(f"POST /api/v1/{path} HTTP/1.1\r\n{headers}\r\n".encode())
    return connection


def read_error(connection):
    """Return the status and the error code of the response on `connection`, and close it."""
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)["code"]


def list_temporary_files(site):
    """Return the paths of the files that the site's processes have open in its temporary directory."""
    targets = []
    for process in psutil.Process(site.process.pid).children(recursive=True):
        # psutil omits files without a name, which most temporary files are.
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                targets.append(str(descriptor.readlink()))
    return [target for target in targets if PREFIX in target]
