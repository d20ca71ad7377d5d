"""Training and the starter script against real servers and workers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.support import training_data
from tests.support.browser import list_accessibility_violations
from tests.support.browser_steps import click_control
from tests.support.data_templates import copy_migrated_database
from tests.support.services import S3, Postgres, Redis
from tests.support.site import SINGLE_PROCESS, Site, wait_until


def wait_for_baseline(api, slug, baseline):
    def get_finished_row():
        row = api.get(f"competitions/{slug}/baselines/{baseline['id']}/").json()
        return row["status"] not in ("queued", "training", "scoring") and row

    return wait_until(get_finished_row, timeout_seconds=240, description="the baseline")


def create_sessions(site):
    """Return API sessions of an instructor and of a second account, which takes part as an outsider."""
    return site.create_api_sessions(
        "baseline-instructor@example.edu", "baseline-student@example.edu", instructor=True
    )


@pytest.fixture(scope="module")
def sessions(site):
    return create_sessions(site)


def list_training_processes(site):
    def is_training_process(process):
        try:
            return "competition.baselines.training.child_main" in process.cmdline()
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_training_process, psutil.Process(site.process.pid).children(recursive=True)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("dataset_kind", "model"), [("table", "linear"), ("array", "knn"), ("image", None)], ids=str
)
def test_starter_script_runs_and_reproduces_baseline_score(site, sessions, tmp_path, dataset_kind, model):
    slug, (instructor, student) = f"starter-{dataset_kind}", sessions
    getattr(training_data, f"make_{dataset_kind}_dataset")().publish(instructor, slug)
    if model:
        queued = instructor.post(f"competitions/{slug}/baselines/", json={"model": model, "disclosed": True})
        baseline = wait_for_baseline(instructor, slug, queued.json())
    (tmp_path / "starter.py").write_bytes(student.get(f"competitions/{slug}/starter/").content)

    environment = os.environ | {"HELDOUT_TOKEN": student.token}
    process = subprocess.run(
        [sys.executable, "starter.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )

    assert process.returncode == 0, process.stderr
    printed = dict(re.findall(r"(\w+) score: (\S+)", process.stdout))
    (submission,) = student.get(f"competitions/{slug}/submissions/").json()["results"]
    assert float(printed["Public"]) == submission["public_score"] > 0.6
    assert float(printed["Validation"]) > 0.6
    assert ("in 10 groups" in process.stdout) == (dataset_kind == "array")
    if model:
        assert submission["public_score"] == round(baseline["public_score"], 5)


def test_train_form_trains_baselines_and_table_updates_without_reload(site, sessions, browser):
    training_data.make_table_dataset().publish(sessions[0], "one-click")
    page = browser.open_page(site.create_sign_in_links("baseline-instructor@example.edu")[0])
    page.goto(f"{site.url}/c/one-click/manage/baselines/")
    expect(page.locator("#train")).to_contain_text(
        "train.csv as the training data and test.csv as the test data"
    )
    for model in ("KNN", "Linear", "Random forest"):
        page.get_by_role("checkbox", name=re.compile(f"^{model}")).uncheck()

    click_control(page, "Train")

    expect(page.locator("#baselines tbody th > a")).to_have_text(["Majority", "LDA"])
    expect(page.locator("#baselines tbody strong")).to_have_text([re.compile(r"0\.\d+")] * 2, timeout=240_000)
    expect(page.locator("#train")).to_be_visible()
    assert list_accessibility_violations(page) == []
    page.goto(f"{site.url}/c/one-click/data/")
    expect(page.get_by_role("link", name="Download the script")).to_be_visible()


def test_training_on_full_stack_blocks_no_scoring_and_survives_killed_worker(tmp_path):
    with Postgres(tmp_path) as postgres, Redis(tmp_path) as redis, S3(tmp_path) as s3:
        services = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, **s3.environment}
        with Site(tmp_path, HELDOUT_SCORING_SECONDS="5", **SINGLE_PROCESS, **services) as site:
            (instructor, student), data = create_sessions(site), training_data.make_array_dataset()
            data.publish(instructor, "pets")
            baseline = instructor.post("competitions/pets/baselines/", json={"model": "lda"}).json()
            (child,) = wait_until(lambda: list_training_processes(site), description="the training to start")
            # Get the parent now: if the worker exits first, the child is reparented to a process outside the
            # site.
            worker = child.parent()
            # Suspend the child, so that it cannot finish before its worker is killed.
            child.suspend()
            job_directory = Path(child.cmdline()[-1])
            sample = student.get("competitions/pets/files/sample_submission.csv").content
            submission = student.post("competitions/pets/submissions/?wait=60", files={"file": sample})
            assert submission.json()["status"] == "scored"
            # The only background worker is supervising the training, and must still rescore.
            correction = {"solution": data.solution.replace(b"Public", b"Private", 1)}
            instructor.put("competitions/pets/solution/", {"reason": "Wrong split"}, files=correction)
            submission_url = f"competitions/pets/submissions/{submission.json()['id']}/"
            wait_until(
                lambda: (
                    student.get(submission_url).json()["public_score"] != submission.json()["public_score"]
                )
            )

            worker.kill()
            child.resume()

            wait_until(lambda: has_ended(child), description="the orphan to end")
            assert not job_directory.exists()
            assert wait_for_baseline(instructor, "pets", baseline)["public_score"] > 0.7


def test_web_process_imports_neither_scikit_learn_nor_pytorch(tmp_path):
    script = """
import sys
from heldout import environment
environment.set_up_django(migrate=True)
from tests.support import training_data
from tests.support.classroom import create_api_client, create_web_client
instructor = training_data.make_array_dataset().create_classroom().instructor
web, api, headers = create_web_client(instructor), create_api_client(instructor), {"host": "localhost"}
assert api.post("/api/v1/competitions/pets/baselines/", {"model": "lda"}, headers=headers).status_code == 201
for page in ("manage/baselines/", "manage/baselines/train/", "starter/", "starter.py"):
    assert web.get(f"/c/pets/{page}", headers=headers).status_code == 200
print([name for name in ("sklearn", "torch") if name in sys.modules])
"""
    copy_migrated_database(tmp_path / "data")
    environment = Site(tmp_path).environment | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert process.stdout.strip() == "[]", process.stderr
