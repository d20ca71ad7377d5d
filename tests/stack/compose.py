"""Read docker-compose.yml with `docker-compose config`, which needs no Docker engine."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support.services import find_executable

ROOT = Path(__file__).parents[2]


def run_compose_config(directory, **settings):
    """Run `docker-compose config` in `directory`, with a copy of .env.example plus `settings`."""
    shutil.copy(ROOT / "docker-compose.yml", directory)
    extra_lines = "".join(f"{name}={value}\n" for name, value in settings.items())
    (directory / ".env").write_text((ROOT / ".env.example").read_text() + extra_lines)
    command, environment = [find_executable("docker-compose"), "config"], {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def load_compose_config(directory, **settings):
    result = run_compose_config(directory, **settings)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)


def split_command(command):
    """Return `command` as a list. Compose 1 does not split a command that is written as a string."""
    return shlex.split(command) if isinstance(command, str) else command
