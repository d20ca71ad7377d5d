"""Running commands on a data directory, without a server."""

import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from tests.support.site import Site
from tests.upgrade.release_fixture import RELEASES

ROOT = Path(__file__).parents[2]
STORED_RELEASES = sorted(RELEASES.iterdir())


def run_python(directory, *arguments, **settings):
    """Run Python on the installation whose data is in `directory / "data"`. `settings` adds variables."""
    environment = Site(directory, **settings).environment
    return subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True
    )


def run_heldout(directory, *arguments, **settings):
    return run_python(directory, "-m", "heldout", *arguments, **settings)


def unpack_data_directory(release, directory):
    with ZipFile(release / "data-folder.zip") as archive:
        archive.extractall(directory / "data")


def read_results(directory, **settings):
    """Migrate the installation in `directory`, and return its leaderboards, grades, submissions and files."""
    result = run_python(directory, "-m", "tests.upgrade.release_fixture", "show", **settings)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def read_expected_results(release):
    return json.loads((release / "results.json").read_text())
