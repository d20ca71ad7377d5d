import os
import subprocess

import pytest

from heldout.client_wheel import WHEEL_NAME
from tests.support.api_journey import make_digits_task, open_competition
from tests.support.site import find_free_port
from tests.support.student_environment import install_client_wheel


class StudentMachine:
    """A shell with an empty home directory and only the site's client wheel installed."""

    def __init__(self, directory, bin_directory):
        self.directory = directory
        (directory / "home").mkdir()
        self.environment = {
            "PATH": os.pathsep.join([str(bin_directory), os.defpath]),
            "PIP_NO_INDEX": "1",
            "HOME": str(directory / "home"),
            # Nothing listens on this port, so a faulty test cannot reach kaggle.com.
            "https_proxy": f"http://127.0.0.1:{find_free_port()}",
        }

    def set_credentials(self, api):
        """Set HELDOUT_URL and HELDOUT_TOKEN from the session `api`, and return this machine."""
        self.environment |= {"HELDOUT_URL": api.url, "HELDOUT_TOKEN": api.token}
        return self

    def write_file(self, name, content):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def run_shell(self, script, *, exit_code=0, stdin="", **variables):
        """Run `script` in bash, assert its `exit_code`, and return its stdout and stderr together."""
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.directory,
            env=self.environment | variables,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        assert result.returncode == exit_code, result.stdout
        return result.stdout


class LiveCompetition:
    """The digits task, published on a live site. `expected_score` is the public score of its predictions."""

    def __init__(self, site, student_count):
        self.task = make_digits_task()
        self.expected_score = round(self.task.compute_accuracy("Public"), 5)
        self.slug, self.instructor, self.students = open_competition(
            site, self.task, student_count, daily_limit=8
        )

    def list_submissions(self, student):
        return student.get(f"competitions/{self.slug}/submissions/").json()["results"]


@pytest.fixture(scope="session")
def competition(site):
    return LiveCompetition(site, student_count=40)


@pytest.fixture
def student(competition):
    """The API session of a student whom no other test uses."""
    return competition.students.pop()


@pytest.fixture(scope="session")
def client_bin_directory(site, tmp_path_factory):
    return install_client_wheel(f"{site.url}/{WHEEL_NAME}", tmp_path_factory.mktemp("python"))


@pytest.fixture
def machine(tmp_path, competition, client_bin_directory):
    machine = StudentMachine(tmp_path, client_bin_directory)
    machine.write_file("submission.csv", competition.task.make_predictions_csv())
    machine.write_file("short.csv", "Id,target\n1200,3\n")
    return machine
