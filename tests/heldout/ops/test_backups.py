"""Backups of a site on which files are deleted meanwhile. `tests/upgrade` tests the commands."""

import pytest

from competition.models import Submission
from competition.scoring import submission_files
from heldout.ops.backups import create
from heldout.ops.backups.restore import restore_backup
from tests.support.classroom import make_file


@pytest.mark.django_db(transaction=True)
def test_create_backup_finishes_while_invalid_files_are_deleted(classroom, tmp_path, monkeypatch):
    monkeypatch.setattr(submission_files, "MAX_INVALID_FILES", 1)
    student, open_file = classroom.add_student(), create.open_file_if_present

    def submit_invalid():
        return classroom.submit(student, content=make_file("x"))

    def submit_and_open(path):
        submit_invalid()
        return open_file(path)

    first = submit_invalid()
    monkeypatch.setattr(create, "open_file_if_present", submit_and_open)
    assert create.create_backup(tmp_path / "site.zip").missing_files == set()
    restore_backup(tmp_path / "site.zip", overwrite=True)
    assert list(Submission.objects.values_list("pk", "file")) == [(first.pk, "")]
