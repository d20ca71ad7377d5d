import os
import subprocess
import sys

from tests.stack.compose import ROOT

MARK = "both_databases"


def test_database_dependent_tests_pass_on_postgresql(postgres):
    marked_files = [path for path in ROOT.glob("tests/**/test_*.py") if f"mark.{MARK}" in path.read_text()]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-m", MARK, "-p", "no:cacheprovider", "--tb=short", *marked_files],
        cwd=ROOT,
        env={**inherited, "HELDOUT_TEST_DATABASE_URL": postgres.url},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
