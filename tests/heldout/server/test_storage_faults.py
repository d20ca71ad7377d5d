"""Transfers on a live site whose files are in S3, and whose temporary directory is on a small disk."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from heldout.server.dispatcher import READ_THREAD_COUNT
from tests.faults.environment import mount_limited_disk
from tests.heldout.server.helpers import (
    FILES_PATH,
    LEADERBOARD_PATH,
    SUBMISSIONS_PATH,
    begin_upload,
    list_temporary_files,
    make_email,
    open_site,
    read_error,
)
from tests.support.services import S3
from tests.support.site import wait_until

MIB = 2**20
CONTENT = os.urandom(24 * MIB)
FILE_PATH = f"{FILES_PATH}x.bin"
BUNDLE_PATH = "competitions/pets/export/bundle.zip"


@pytest.fixture(scope="module")
def s3_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("s3-site")
    with (
        S3(directory) as s3,
        mount_limited_disk(directory / "temporary", size_mb=100) as disk,
        open_site(directory, TMPDIR=str(disk.path), **s3.environment) as site,
    ):
        site.s3, site.disk = s3, disk
        site.instructor.post(FILES_PATH, files={"file": ("x.bin", CONTENT)}).raise_for_status()
        yield site


@contextmanager
def fill_disk(directory, free_bytes=0):
    with (directory / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(directory).free - free_bytes)
    try:
        yield
    finally:
        (directory / "filler").unlink()


def test_upload_larger_than_free_temporary_space_is_rejected_before_body(s3_site):
    assert read_error(begin_upload(s3_site.instructor, 90 * MIB, FILES_PATH)) == (507, "disk_full")


@pytest.mark.parametrize(
    ("path", "free_bytes"),
    [(FILES_PATH, 0), (SUBMISSIONS_PATH, len(CONTENT) + MIB), (FILES_PATH, len(CONTENT) + MIB)],
    ids=["server buffer", "upload handler", "worker"],
)
def test_disk_that_fills_during_upload_gives_507(s3_site, path, free_bytes):
    body = (
        b'--X\r\nContent-Disposition: form-data; name="file"; filename="y.bin"\r\n\r\n%b\r\n--X--\r\n'
        % bytes(len(CONTENT))
    )
    wait_until(lambda: not list_temporary_files(s3_site))
    connection = begin_upload(s3_site.instructor, len(body), path)
    connection.sendall(body[:MIB])
    wait_until(lambda: list_temporary_files(s3_site))
    with fill_disk(s3_site.disk.path, free_bytes):
        connection.sendall(body[MIB:])
        assert read_error(connection) == (507, "disk_full")
    wait_until(lambda: not list_temporary_files(s3_site))


def test_paused_downloads_use_no_temporary_file_and_no_active_thread(s3_site):
    requests = [(FILE_PATH, {}), (FILE_PATH, {"Range": "bytes=5-"}), (BUNDLE_PATH, {})]
    with ExitStack() as stack:
        whole, remainder, bundle = [
            stack.enter_context(s3_site.instructor.get(path, headers=headers, stream=True))
            for path, headers in requests
        ]
        assert s3_site.instructor.get(LEADERBOARD_PATH, timeout=15).ok
        assert list_temporary_files(s3_site) == []
        assert (whole.content, remainder.content) == (CONTENT, CONTENT[5:])
        assert len(bundle.content) > len(CONTENT)
    assert s3_site.instructor.get(FILE_PATH, headers={"Range": "bytes=7-9"}).content == CONTENT[7:10]


def test_stalled_bucket_occupies_no_active_thread(s3_site):
    students = s3_site.create_api_sessions(*(make_email() for _ in range(READ_THREAD_COUNT)))
    with ThreadPoolExecutor(len(students)) as pool:
        s3_site.s3.process.send_signal(signal.SIGSTOP)
        try:
            futures = [pool.submit(api.get, FILE_PATH, headers={"Range": "bytes=0-0"}) for api in students]
            wait_until(lambda: count_connections(s3_site.s3) >= len(students))
            assert s3_site.instructor.get(LEADERBOARD_PATH, timeout=10).ok
        finally:
            s3_site.s3.process.send_signal(signal.SIGCONT)
        assert {future.result().content for future in futures} == {CONTENT[:1]}


def count_connections(s3):
    return sum(
        connection.status == psutil.CONN_ESTABLISHED and connection.laddr.port == s3.port
        for connection in psutil.net_connections("tcp4")
    )


def test_downloads_give_503_while_bucket_is_down(s3_site):
    s3_site.s3.stop()
    for path in (FILE_PATH, BUNDLE_PATH):
        response = s3_site.instructor.get(path)
        assert (response.status_code, response.json()["code"]) == (503, "storage_unavailable")
    kaggle_response = s3_site.instructor.post(
        "competitions.CompetitionApiService/DownloadDataFile",
        json={"competitionName": "pets", "fileName": "x.bin"},
    )
    assert kaggle_response.status_code == 503
