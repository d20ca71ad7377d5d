"""The client that each release served, against the present server. Students rarely reinstall it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.api_journey import make_digits_task, open_competition
from tests.upgrade.term_fixture import TERMS

LIBRARY_PROGRAM = """
import json, sys
import heldout
client, slug = heldout.Client(), sys.argv[1]
score = client.submit(slug, "submission.csv")
print(json.dumps([heldout.__file__, score, client.leaderboard(slug)["entries"].tolist()]))
"""


@pytest.mark.parametrize("term", sorted(TERMS.iterdir()), ids=lambda term: term.name)
def test_stored_client_downloads_submits_and_reads_results(term, site, tmp_path):
    for name, source in json.loads((term / "client.json").read_text()).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    task = make_digits_task()
    slug, _, (student,) = open_competition(site, task)
    expected_score = round(task.compute_accuracy("Public"), 5)
    (tmp_path / "submission.csv").write_text(task.make_predictions_csv())
    (tmp_path / "short.csv").write_text("Id,target\n1200,3\n")
    environment = {"HOME": str(tmp_path), "PATH": os.defpath, "PYTHONPATH": str(tmp_path)}

    def run_python(*arguments, exit_code=0, stdin=""):
        command = [sys.executable, *arguments]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True
        )
        assert result.returncode == exit_code, result.stderr
        return result.stdout

    def run_command(command, **options):
        return run_python("-m", "heldout", *command.split(), **options)

    assert "Signed in" in run_command(f"login {site.url}", stdin=student.token)
    run_command(f"download {slug}")
    assert (tmp_path / slug / "train.csv").read_bytes() == task.files["train.csv"]
    assert "The file is valid." in run_command(f"check {slug} -f submission.csv")
    rejection = json.loads(run_command(f"submit {slug} -f short.csv --json", exit_code=1))
    assert rejection["problems"][0]["code"] == "missing_ids"
    for command in (f"submit {slug} -f submission.csv", f"submissions {slug}", f"leaderboard {slug}"):
        assert str(expected_score) in run_command(command)
    module_path = str(tmp_path / "heldout" / "__init__.py")
    assert json.loads(run_python("-c", LIBRARY_PROGRAM, slug)) == [module_path, expected_score, [2]]
