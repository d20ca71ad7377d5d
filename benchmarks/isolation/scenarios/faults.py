"""Scenarios with object storage, a full temporary disk and a killed server. Each restarts the site."""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import requests

from benchmarks.isolation.client import require_success
from benchmarks.isolation.report import AT_LEAST_ONE, Expectation
from benchmarks.load.traffic import list_process_trees
from tests.faults.environment import mount_limited_disk
from tests.support.services import S3
from tests.support.site import wait_until
lazy from benchmarks.isolation.harness import Harness
lazy from competition.models import Competition

TRAINING_DIRECTORY_PATTERN = "**/heldout-training-*"


def download_from_s3(harness: Harness) -> None:
    """Download single bytes and whole files from S3, and then try it while S3 is down.

    No submission can be stored during the outage, so the other student then only reads.
    """
    student, data_path = next(harness.unused_students), harness.inputs.get_random_file(20)
    download = partial(student.get, f"competitions/bucket/files/{data_path.name}")
    with S3(harness.installation.site.directory) as s3:
        answer_key = Competition.objects.get(slug=harness.course.slug).active_solution.file
        with answer_key.open():
            requests.put(f"{s3.url}/{S3.BUCKET}/{answer_key.name}", answer_key.read()).raise_for_status()
        with harness.override_environment("quiet, with S3", **s3.environment):
            harness.publish_competition("bucket", data_paths=[data_path])
            expectation = Expectation({"byte 206": AT_LEAST_ONE, "file 200": AT_LEAST_ONE})
            with harness.measure("S3: single bytes and all of a 20 MB file", expectation) as measurement:
                for _ in measurement.iterate_rounds():
                    measurement.record_concurrently("byte", [partial(download, {"Range": "bytes=0-0"})] * 4)
                    measurement.record("file", download)
            s3.stop()
            outcomes = ["file 503 storage_unavailable", "upload 503 storage_unavailable"]
            expectation = Expectation(dict.fromkeys(outcomes, AT_LEAST_ONE))
            with harness.measure("S3 is down", expectation, probes_uploads=False) as measurement:
                for _ in measurement.iterate_rounds():
                    measurement.record_concurrently("file", [download] * 4)
                    measurement.record("upload", student.submit_and_wait, "bucket", harness.predictions_path)


def fill_disk_and_kill_server(harness: Harness) -> None:
    """Run the two scenarios that concern the temporary directory."""
    _upload_to_full_disk(harness)
    _kill_server_during_training(harness)


def _upload_to_full_disk(harness: Harness) -> None:
    student = next(harness.unused_students)
    # It is not scaled, because a small body needs no temporary file.
    upload_path = harness.inputs.get_file("zeros.csv", lambda: [bytes(20 * 10**6)])
    with (
        mount_limited_disk(harness.installation.site.directory / "small", size_mb=64) as disk,
        harness.override_environment("quiet, after a restart", TMPDIR=str(disk.path)),
    ):
        with (disk.path / "filler").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk.path).free)
        expectation = Expectation({"upload 507 disk_full": AT_LEAST_ONE})
        with harness.measure("uploads of 20 MB to a full temporary disk", expectation) as measurement:
            for _ in measurement.iterate_rounds():
                measurement.record("upload", student.submit_and_wait, harness.course.slug, upload_path)


def _kill_server_during_training(harness: Harness) -> None:
    """Kill every process of the site at once, and check that the next start deletes their temporary files."""
    instructor, site = harness.instructor, harness.installation.site
    directory, table_path = harness.installation.temporary_directory, harness.inputs.get_labelled_table(5)
    settings = harness.build_settings("training") | {"target": "label"}
    require_success(instructor.post_file("competitions/", table_path, "table", **settings))
    require_success(instructor.send_json("POST", "competitions/training/baselines/", model="forest"))
    wait_until(lambda: any(directory.glob(f"{TRAINING_DIRECTORY_PATTERN}/*")), description="the training")
    _kill_process_tree(site.process.pid)
    site.process.wait()
    if not any(directory.glob(TRAINING_DIRECTORY_PATTERN)):
        raise RuntimeError("The training finished before the server was killed")
    orphaned_paths = list(directory.rglob("*"))
    site.start()
    remaining_paths = list(filter(Path.exists, orphaned_paths))
    title = "`serve` is killed during a training"
    result = f"{len(remaining_paths)} of {len(orphaned_paths)} temporary paths remain after a restart"
    harness.report.add_unmeasured_row(title, result)
    if remaining_paths:
        harness.report.failures.append(f"{title}: {result}, expected 0")


def _kill_process_tree(pid: int) -> None:
    """Suspend all of the processes first, so that none can clean up after another has died."""
    processes = list_process_trees([pid])
    for send_signal in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                send_signal(process)
