"""Each release's stored data directory and backup, against the present code."""

import pytest

from tests.upgrade.commands import (
    STORED_RELEASES,
    read_expected_results,
    read_results,
    run_heldout,
    unpack_data_directory,
)

pytestmark = pytest.mark.parametrize("release", STORED_RELEASES, ids=lambda release: release.name)


def test_data_directory_gives_recorded_leaderboards_and_grades(release, tmp_path):
    unpack_data_directory(release, tmp_path)
    assert read_results(tmp_path) == read_expected_results(release)


def test_backup_gives_recorded_leaderboards_and_grades_on_postgresql(release, postgres, tmp_path):
    url = postgres.create_database(f"from_{release.name}")
    result = run_heldout(tmp_path, "restore", release / "backup.zip", DATABASE_URL=url)
    assert (result.returncode, result.stderr) == (0, "")
    assert read_results(tmp_path, DATABASE_URL=url) == read_expected_results(release)
