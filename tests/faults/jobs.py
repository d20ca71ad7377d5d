"""The fault that kills workers during jobs, and the audit that each job finished or left nothing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from uuid import uuid4
from zipfile import ZipFile

import numpy as np
import pandas as pd
import psutil

from tests.support.api_journey import assert_json, format_time_from_now
from tests.support.site import wait_until

TABLE_ROW_COUNT = 60_000
LARGE_FILE_BYTES = 40 * 2**20
REFERENCED_FILES_QUERY = """
    SELECT file FROM competition_solution UNION SELECT file FROM competition_datafile
    UNION SELECT archive FROM competition_competition UNION SELECT id_map FROM competition_competition
    UNION SELECT "table" FROM competition_tablesplit UNION SELECT test_file FROM competition_tablesplit
"""


def kill_workers_during_jobs(environment, traffic):
    """Kill the job workers during a split, a zip, the data checks and a bundle import."""
    instructor, course = traffic.instructor, traffic.path.split("/")[1]
    fields = {"course": course, "title": "Split", "metric": "accuracy", "target": "label"}
    fields["deadline"] = format_time_from_now(days=7)
    split_table = partial(instructor.post, "competitions/", files={"table": _make_table()})
    path = _interrupt_request(environment, instructor, split_table, fields)

    bundle = {"file": instructor.get(f"{path}export/bundle.zip").content}
    _interrupt_request(
        environment, instructor, partial(instructor.post, f"courses/{course}/bundles/", files=bundle), {}
    )

    assert assert_json(_interrupt_computation(environment, instructor, path, "findings/"))["results"]
    archive = _interrupt_computation(environment, instructor, path, "data.zip")
    assert ZipFile(BytesIO(archive.content)).testzip() is None


def audit_job_remains(environment):
    """Wait until interrupted jobs have expired, and assert that they left no draft and no file."""
    remains_query = """
        SELECT title FROM competition_job WHERE status != 'done'
        UNION SELECT slug FROM competition_competition WHERE import_expires_at IS NOT NULL
    """
    wait_until(lambda: not environment.run_query(remains_query), description="interrupted jobs to expire")
    files_directory = environment.disk.path / "files"
    stored_names = {
        str(path.relative_to(files_directory)) for path in files_directory.rglob("*") if path.is_file()
    }
    referenced_names = {name for (name,) in environment.run_query(REFERENCED_FILES_QUERY) if name}
    assert {
        name for name in stored_names if not name.startswith(("submissions/", "jobs/"))
    } == referenced_names
    job_directories = {path.name for path in (files_directory / "jobs").iterdir()}
    job_ids = {
        str(job_id).replace("-", "") for (job_id,) in environment.run_query("SELECT id FROM competition_job")
    }
    assert {name for name in job_directories - job_ids if (files_directory / "jobs" / name).exists()} == set()


def _interrupt_request(environment, instructor, create_draft, fields):
    """Call `create_draft` until it is killed after saving a file. Return the path of a whole draft."""
    jobs_directory = environment.disk.path / "files" / "jobs"

    def send_interrupted_request():
        slug, earlier_entries = f"draft-{uuid4().hex[:8]}", set(jobs_directory.glob("*/saved-*"))
        response = _kill_during(
            environment,
            partial(create_draft, data={**fields, "slug": slug}),
            lambda: set(jobs_directory.glob("*/saved-*")) - earlier_entries,
        )
        return response.status_code != 201 and (slug, assert_json(response, 503)["code"])

    slug, code = wait_until(send_interrupted_request, description="an interrupted request")
    assert code == "interrupted"
    if instructor.get(path := f"competitions/{slug}/").status_code == 404:
        assert_json(create_draft(data={**fields, "slug": slug}), 201)
    files = assert_json(instructor.get(f"{path}files/"))["results"]
    assert {file["name"] for file in files} == {"train.csv", "test.csv", "sample_submission.csv"}
    return path


def _interrupt_computation(environment, instructor, path, route):
    """Change the data files and request `route`, until its job is killed midway. Return that response."""
    is_running = partial(environment.run_query, "SELECT id FROM competition_job WHERE status = 'running'")
    retried_query = "SELECT id FROM competition_job WHERE attempt > 1"

    def send_interrupted_request():
        assert_json(
            instructor.post(f"{path}files/", files={"file": ("large.bin", bytes(LARGE_FILE_BYTES))}), 201
        )
        retried_ids = environment.run_query(retried_query)
        response = _kill_during(environment, partial(instructor.get, f"{path}{route}"), is_running)
        assert response.ok, response.text
        return any(row not in retried_ids for row in environment.run_query(retried_query)) and response

    return wait_until(send_interrupted_request, description="an interrupted computation")


def _kill_during(environment, send_request, is_midway):
    """Call `send_request`, kill the job workers as soon as `is_midway` is true, and return the response."""
    workers = environment.list_workers("requests")
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(send_request)
        wait_until(lambda: response.done() or is_midway(), description="the job")
        _kill_processes(workers)
        # A worker may have been replaced since the request was sent.
        _kill_processes(environment.list_workers("requests"))
        return response.result()


def _kill_processes(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _make_table():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(TABLE_ROW_COUNT, 8))).round(4).add_prefix("x")
    return table.assign(label=generator.choice(["cat", "dog"], TABLE_ROW_COUNT)).to_csv(index=False)
