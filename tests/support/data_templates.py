"""Data directories that are built once for each test run, and copied for each server that needs one."""

import atexit
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MIGRATE_SCRIPT = "from heldout.environment import set_up_django; set_up_django(migrate=True)"
DEMO_SCRIPT = f"{MIGRATE_SCRIPT}; from heldout.demo import prepare_demo; prepare_demo()"
PRODUCT_VARIABLE_PREFIXES = ("HELDOUT_", "DJANGO_", "DATABASE_URL", "REDIS_URL")

# xdist's workers inherit the variable from the controller, so they share the templates.
if "TEST_TEMPLATE_ROOT" not in os.environ:
    os.environ["TEST_TEMPLATE_ROOT"] = tempfile.mkdtemp(prefix="heldout-templates-")
    atexit.register(shutil.rmtree, os.environ["TEST_TEMPLATE_ROOT"], ignore_errors=True)


def build_environment(data_directory):
    """Return this process's environment with default product settings and `data_directory`."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(PRODUCT_VARIABLE_PREFIXES)
    }
    return {**inherited, "HELDOUT_DATA_DIR": str(data_directory)}


def copy_migrated_database(data_directory):
    """Copy an empty, migrated SQLite database into `data_directory`."""
    data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in _get_template("migrated", MIGRATE_SCRIPT).glob("heldout.sqlite3*"):
        shutil.copy(path, data_directory)


def copy_demo(data_directory):
    """Create `data_directory` as a copy of the demo's, with its database and files."""
    shutil.copytree(_get_template("demo", DEMO_SCRIPT), data_directory)


def _get_template(name, script):
    """Return the data directory that the Python `script` creates. Only the first caller runs it."""
    root = Path(os.environ["TEST_TEMPLATE_ROOT"])
    with (root / f"{name}.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not (root / name).exists():
            build_directory = Path(tempfile.mkdtemp(dir=root))
            subprocess.run([sys.executable, "-c", script], env=build_environment(build_directory), check=True)
            build_directory.rename(root / name)
    return root / name
