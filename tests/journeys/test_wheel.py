"""The wheel is complete: installed outside the checkout, it serves the demo."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import requests

from tests.support.data_templates import copy_demo
from tests.support.site import SINGLE_PROCESS, Site

REPOSITORY_ROOT = Path(__file__).parents[2]


def test_installed_wheel_serves_demo(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=REPOSITORY_ROOT,
        check=True,
    )
    environment_directory = tmp_path / "environment"
    venv.create(environment_directory)
    python = environment_directory / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl")], check=True)
    # Reuse the installed dependencies, to save minutes. A path in a .pth file does not add the checkout.
    (next(environment_directory.glob("lib/*/site-packages")) / "dependencies.pth").write_text(
        sysconfig.get_path("purelib")
    )
    module_path = subprocess.check_output(
        [python, "-c", "import mlcore; print(mlcore.__file__)"], cwd=tmp_path, text=True
    )
    assert module_path.startswith(str(environment_directory))

    command = [environment_directory / "bin" / "heldout"]
    # In an empty data directory, this needs the wheel's migrations.
    (tmp_path / "empty").mkdir()
    assert len(Site(tmp_path / "empty", command=command).create_sign_in_links("first@example.edu")) == 1

    copy_demo(tmp_path / "data")
    with Site(tmp_path, "--demo", "--web-only", command=command, **SINGLE_PROCESS) as site:
        session, link = requests.Session(), site.read_sign_in_links()[1]
        session.get(link)
        session.post(link, {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
        page = session.get(f"{site.url}/c/digits/leaderboard/").text
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert 'class="own"' in page
        assert len(assets) > 3
        assert all(session.get(site.url + asset).ok for asset in assets)
