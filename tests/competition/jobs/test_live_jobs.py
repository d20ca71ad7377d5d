"""Jobs on a real server: limits, refusals, and the progress that pages show."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from uuid import uuid4

import psutil
import pytest
import requests
from playwright.sync_api import expect

from competition.jobs.deferred_requests import MAX_UNFINISHED_REQUESTS
from tests.support.api_journey import (
    assert_json,
    format_time_from_now,
    make_digits_task,
    open_competition,
    submit_and_wait,
)
from tests.support.browser import list_accessibility_violations
from tests.support.browser_steps import click_control, drop_file
from tests.support.metric_plugin import EXHAUSTS_MEMORY, RUNS_FOREVER, install_plugin
from tests.support.site import SINGLE_PROCESS, Site, wait_until


@pytest.fixture(scope="module")
def limited_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("jobs")
    limits = {"HELDOUT_JOB_SECONDS": "12", "HELDOUT_SCORING_MEMORY_MB": "1000"}
    plugin_path = str(install_plugin(directory / "plugins"))
    with Site(directory, PYTHONPATH=plugin_path, **limits, **SINGLE_PROCESS) as site:
        yield site


@pytest.fixture(scope="module")
def task():
    return make_digits_task()


def run_query(site, sql):
    with closing(sqlite3.connect(site.data_directory / "heldout.sqlite3")) as connection:
        return [value for (value,) in connection.execute(sql)]


@contextmanager
def suspend_job_workers(site):
    def list_workers():
        names = run_query(site, "SELECT name FROM heldout_worker WHERE lane = 'requests'")
        pids = [int(name.rpartition(":")[2]) for name in names]
        workers = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
        return len(workers) == 2 and workers

    workers = wait_until(list_workers, description="the job workers")
    # Without the write lock, a worker could be suspended while it holds it.
    with closing(sqlite3.connect(site.data_directory / "heldout.sqlite3", timeout=30)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        for worker in workers:
            worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


def test_checks_past_limit_are_refused_while_submissions_continue(limited_site, task):
    slug, _, (student, other_student) = open_competition(limited_site, task, students=2)
    files = {"file": task.make_predictions_csv()}
    unfinished_query = "SELECT id FROM competition_job WHERE status = 'queued'"
    with ThreadPoolExecutor(MAX_UNFINISHED_REQUESTS) as pool, suspend_job_workers(limited_site):
        checks = [
            pool.submit(student.post, f"competitions/{slug}/check/", files=files)
            for _ in range(MAX_UNFINISHED_REQUESTS)
        ]
        wait_until(lambda: len(run_query(limited_site, unfinished_query)) == MAX_UNFINISHED_REQUESTS)
        refusal = student.post(f"competitions/{slug}/check/", files=files)
        submission = other_student.post(f"competitions/{slug}/submissions/?wait=30", files=files)
        stored_arguments = run_query(limited_site, "SELECT arguments FROM competition_job")
    assert (assert_json(refusal, 429)["code"], refusal.headers["Retry-After"]) == ("too_many_jobs", "5")
    assert assert_json(submission, 201)["status"] == "scored"
    assert all(assert_json(check.result())["valid"] for check in checks)
    assert student.token not in "".join(stored_arguments)


def test_concurrent_downloads_share_one_job(limited_site, task):
    slug, _, students = open_competition(limited_site, task, students=6)
    count_query = "SELECT COUNT(*) FROM competition_job WHERE function LIKE '%_build_archive%'"
    with ThreadPoolExecutor(len(students)) as pool:
        responses = list(pool.map(lambda student: student.get(f"competitions/{slug}/data.zip"), students))
    assert {(response.status_code, response.headers["ETag"]) for response in responses} == {
        (200, responses[0].headers["ETag"])
    }
    assert run_query(limited_site, count_query) == [1]


def test_jobs_past_limits_fail_with_cause_and_workers_recover(limited_site):
    def create_and_review(label):
        slug = f"limits-{uuid4().hex[:8]}"
        instructor = instructors[label]
        assert_json(instructor.post("courses/", json={"slug": slug, "name": "ML"}), 201)
        fields = {"course": slug, "slug": slug, "title": "Limits", "metric": "fragile"}
        solution = "Id,y,Usage\n" + "".join(
            f"{row},{label if row < 4 else row},{'Public' if row % 2 else 'Private'}\n" for row in range(40)
        )
        fields["deadline"] = format_time_from_now(days=1)
        created = instructor.post("competitions/", data=fields, files={"solution": solution})
        return instructor.get(f"competitions/{slug}/findings/") if created.ok else created

    labels = [RUNS_FOREVER, EXHAUSTS_MEMORY, 1]
    emails = [f"limits{label}@example.edu" for label in labels]
    instructors = dict(zip(labels, limited_site.create_api_sessions(*emails, instructor=True), strict=True))
    with ThreadPoolExecutor(2) as pool:
        slow, large, ordinary = pool.map(create_and_review, labels)
    assert "limit of 12 s" in assert_json(slow, 413)["detail"]
    assert "1,000 MB of memory" in assert_json(large, 413)["detail"]
    assert assert_json(ordinary)["results"]


def test_pages_show_progress_and_survive_reload(limited_site, task, browser):
    slug, instructor, _ = open_competition(limited_site, task, students=2)
    emails = [f"{name}@{slug}.example.edu" for name in ("student1", "student2", "instructor")]
    page, other_page, staff_page = map(browser.open_page, limited_site.create_sign_in_links(*emails))
    submit_url, predictions = (
        f"{limited_site.url}/c/{slug}/submissions/",
        task.make_predictions_csv().encode(),
    )
    page.goto(submit_url)
    drop_file(page, "first.csv", predictions)
    with suspend_job_workers(limited_site):
        click_control(page, "Only check the file")
        expect(page.get_by_role("status")).to_contain_text("Waiting for a worker")
        assert list_accessibility_violations(page) == []
    expect(page.get_by_text("It was not submitted.")).to_be_visible()
    expect(page.locator(".dropzone strong")).to_have_text("first.csv")
    assert page.url == submit_url

    instructor.post(f"competitions/{slug}/files/", files={"file": ("notes.txt", "Notes")}).raise_for_status()
    with suspend_job_workers(limited_site):
        click_control(page, "Only check the file")
        page.wait_for_url("**/check/?job=*")
        job_url = page.url
        page.reload()
        expect(page.get_by_role("heading", name="Please wait")).to_be_visible()
        staff_page.goto(f"{limited_site.url}/c/{slug}/manage/")
        expect(staff_page.get_by_text("Checking the data files")).to_be_visible()
    expect(page.get_by_text("It was not submitted.")).to_be_visible()
    expect(staff_page.locator(".loading")).to_have_count(0)
    other_page.goto(job_url)
    assert other_page.url == f"{limited_site.url}/c/{slug}/"
    assert assert_json(instructor.get(f"competitions/{slug}/submissions/"))["results"] == []

    other_page.goto(submit_url)
    drop_file(other_page, "urgent.csv", predictions)
    with suspend_job_workers(limited_site):
        with other_page.expect_request("**/check/?job=*"):
            click_control(other_page, "Only check the file")
        click_control(other_page, "Submit", role="button")
        expect(other_page.locator("table.history")).to_contain_text("urgent.csv")
    # htmx logs the poll that the submission aborted.
    browser.errors[:] = [error for error in browser.errors if not error.startswith("htmx:")]


def test_totals_debrief_and_preview_wait_for_workers(limited_site, task, browser):
    slug, instructor, (student,) = open_competition(limited_site, task)
    assert_json(
        instructor.post(f"competitions/{slug}/baselines/", json={"name": "Pass", "threshold": 0}), 201
    )
    submit_and_wait(student, slug, task.make_predictions_csv())
    page = browser.open_page(*limited_site.create_sign_in_links(f"instructor@{slug}.example.edu"))
    with suspend_job_workers(limited_site):
        page.goto(f"{limited_site.url}/courses/{slug}/grades/")
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("Calculating the totals")
        assert assert_json(student.get(f"courses/{slug}/grades/"))["results"][0]["percent"] is None
    expect(page.get_by_role("row", name="Student 1")).to_contain_text("100 / 100")

    # A rejected form waits for new totals, which a worker could not save if the form still held its lock.
    assert_json(instructor.put(f"courses/{slug}/grades/weights/", json={"weights": {slug: 2}}))
    page.get_by_label("A task").fill("3")
    click_control(page, "Save the weights")
    expect(page.get_by_text("Someone changed this")).to_be_visible()

    page.goto(f"{limited_site.url}/c/{slug}/manage/debrief/")
    expect(page.get_by_role("heading", name="The hardest rows")).to_be_visible()
    correction = {"metric": "accuracy", "other_metrics": ["mcc"], "dry_run": True}
    version = assert_json(instructor.put(f"competitions/{slug}/solution/", json=correction))["version"]
    with suspend_job_workers(limited_site):
        page.goto(f"{limited_site.url}/c/{slug}/manage/solution/{version['id']}/")
        expect(page.get_by_role("status")).to_contain_text("Comparing the ranks and grades")
    expect(page.get_by_text("Teams that change rank")).to_be_visible()

    count_query = "SELECT COUNT(*) FROM competition_job WHERE title = 'Listing the submissions'"
    with ThreadPoolExecutor(1) as pool, suspend_job_workers(limited_site):
        cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
        url = f"{limited_site.url}/c/{slug}/manage/export/submissions.csv"
        download = pool.submit(requests.get, url, cookies=cookies, timeout=60)
        wait_until(lambda: run_query(limited_site, count_query) == [1])
    assert "predictions.csv" in download.result().text
    assert "100 of 100, weight 2." in instructor.get(f"courses/{slug}/grades/export/?lms=moodle").text
