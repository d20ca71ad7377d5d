"""`heldout backup` and `heldout restore`."""

import json
import shutil
import stat
from zipfile import ZipFile

import pytest

from tests.upgrade.commands import (
    STORED_RELEASES,
    read_expected_results,
    read_results,
    run_heldout,
    run_python,
    unpack_data_directory,
)

RELEASE = STORED_RELEASES[-1]


@pytest.fixture
def site_directory(tmp_path):
    unpack_data_directory(RELEASE, tmp_path)
    return tmp_path


def read_entries(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_altered_backup(path, entry_name, transform):
    """Copy the stored backup to `path` with `transform` applied to one entry, and return `path`."""
    entries = read_entries(RELEASE / "backup.zip")
    entries[entry_name] = transform(entries[entry_name])
    with ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_restore_requires_overwrite_and_reproduces_backup(site_directory):
    first_path, second_path = site_directory / "first.zip", site_directory / "second.zip"
    assert run_heldout(site_directory, "user", "add", "student99@example.edu").returncode == 0
    assert run_heldout(site_directory, "backup", first_path).returncode == 0
    assert stat.S_IMODE(first_path.stat().st_mode) == 0o600
    assert "--overwrite" in run_heldout(site_directory, "backup", first_path).stderr

    run_heldout(site_directory, "user", "add", "student100@example.edu")
    shutil.rmtree(site_directory / "data" / "files" / "solutions")
    assert "already has data" in run_heldout(site_directory, "restore", first_path).stderr
    assert run_heldout(site_directory, "restore", first_path, "--overwrite").returncode == 0
    assert run_heldout(site_directory, "backup", second_path).returncode == 0
    before, after = ({**read_entries(path), "manifest.json": None} for path in (first_path, second_path))
    assert before == after


def test_restore_of_unusable_backup_leaves_site_unchanged(site_directory):
    def set_future_release(manifest):
        changes = {"heldout": "99.0", "migrations": [["competition", "9999_x"]]}
        return json.dumps(json.loads(manifest) | changes)

    def drop_rows(table):
        return table.splitlines(keepends=True)[0]

    truncated = site_directory / "truncated.zip"
    truncated.write_bytes((RELEASE / "backup.zip").read_bytes()[:5000])
    too_new = write_altered_backup(site_directory / "future.zip", "manifest.json", set_future_release)
    orphaned = write_altered_backup(
        site_directory / "orphans.zip", "tables/competition.team.jsonl", drop_rows
    )
    for path, expected_message in [
        (truncated, "is damaged"),
        (too_new, "99.0 or a later release"),
        (orphaned, "rejected the backup"),
    ]:
        result = run_heldout(site_directory, "restore", path, "--overwrite")
        assert (result.returncode, expected_message in result.stderr) == (1, True), result.stderr
    assert read_results(site_directory) == read_expected_results(RELEASE)


def test_restore_applies_migrations_that_backup_lacks(site_directory):
    path, other_directory = site_directory / "old.zip", site_directory / "other"
    assert run_python(site_directory, "manage.py", "migrate", "account", "0002").returncode == 0
    assert run_heldout(site_directory, "backup", path).returncode == 0
    migrations = json.loads(read_entries(path)["manifest.json"])["migrations"]
    assert sum(app_label == "account" for app_label, _ in migrations) == 2
    result = run_heldout(other_directory, "restore", path)
    assert result.returncode == 0, result.stderr
    assert run_python(other_directory, "manage.py", "migrate", "--check").returncode == 0


def test_backup_names_missing_file_and_saves_the_rest(site_directory):
    (missing_file,) = (site_directory / "data" / "files" / "data").iterdir()
    missing_file.unlink()
    result = run_heldout(site_directory, "backup", path := site_directory / "site.zip")
    assert (result.returncode, missing_file.name in result.stderr) == (1, True)
    assert any(name.startswith("files/solutions/") for name in read_entries(path))


def test_backup_rejects_empty_data_directory(tmp_path):
    assert "contains no site" in run_heldout(tmp_path, "backup", tmp_path / "site.zip").stderr
    assert not (tmp_path / "site.zip").exists()
