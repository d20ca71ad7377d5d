"""The limit on stored versions of a report, and the deletion of their files by staff."""

import io
import zipfile
from decimal import Decimal
from functools import partial

import pytest
from django.core.files.storage import default_storage

from competition.teams.services import leave_team
from grading.marking import reports
from grading.marking.report_deletion import delete_report_file
from grading.marking.services import set_mark
from tests.grading.helpers import REPORT, list_points, set_scheme
from tests.grading.marking.test_reports import submit_text_report
from tests.support.classroom import create_api_client, create_web_client
from tests.support.concurrency import run_concurrently

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.both_databases
def test_version_limit_is_exact_follows_student_and_is_freed_by_deletion(classroom, monkeypatch):
    monkeypatch.setattr(reports, "MAX_REPORT_VERSIONS", 3)
    set_scheme(classroom, REPORT)
    _, (student, _) = classroom.add_team("Ours")
    first, _ = (submit_text_report(classroom, student) for _ in range(2))
    leave_team(classroom.get_viewer(student))
    outcomes = run_concurrently([partial(submit_text_report, classroom, student)] * 5)
    assert outcomes.count("too_many_versions") == 4
    delete_report_file(classroom.get_viewer(), first.pk, "Disk")
    submit_text_report(classroom, student)


def test_delete_report_file_keeps_mark_and_grade(classroom):
    set_scheme(classroom, REPORT)
    (team, (student, _)), (_, (classmate, _)) = classroom.add_team("Ours"), classroom.add_team("Theirs")
    report = submit_text_report(classroom, student)
    submit_text_report(classroom, classmate, name="theirs.pdf")
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(15))
    api, url = create_api_client(classroom.instructor), "/api/v1/competitions/pets/"
    for _ in range(2):
        assert api.post(f"{url}reports/{report.pk}/delete-file/", {"reason": "Disk"}).data["file_deleted"]

    assert not default_storage.exists(report.file.name)
    assert list_points(classroom, student) == [15]
    assert [entry.reason for entry in classroom.course.audit_entries.filter(action="file")] == ["Disk"]
    assert api.get(f"{url}reports/{report.pk}/file/").status_code == 410
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{url}items/report/reports/").getvalue()))
    assert [name.rpartition("/")[2] for name in archive.namelist()] == ["theirs.pdf"]
    assert "file deleted" in create_web_client(student).get("/c/pets/grade/").text
