"""What the status page says about the disk."""

import pytest

from competition.accounts.services import add_verified_account
from competition.datafiles.services import add_data_file
from competition.submissions.moderation import delete_submission_file
from grading.marking.report_deletion import delete_report_file
from heldout.ops.disk_usage import get_disk_usage
from tests.grading.helpers import REPORT, set_scheme
from tests.grading.marking.test_reports import submit_text_report
from tests.support.classroom import Classroom, create_web_client, make_file


@pytest.mark.both_databases
def test_get_disk_usage_totals_stored_files(db):
    operator = add_verified_account("operator@example.edu", can_teach=True)
    classroom, other = Classroom(), Classroom("other", "other-pets")
    set_scheme(classroom, REPORT)
    student, outsider, viewer = classroom.add_student(), other.add_student(), classroom.get_viewer()
    valid_size = classroom.submit(student).size
    for _ in range(2):
        invalid = classroom.submit(student, content=make_file("x" * 1000))
        report = submit_text_report(classroom, student, "x" * 2000)
    delete_submission_file(viewer, invalid.pk, "Disk")
    delete_report_file(viewer, report.pk, "Disk")
    other.submit(outsider, content=make_file("x" * 50))
    add_data_file(other.get_viewer(), make_file("x" * 9000, "notes.txt"))

    usage = get_disk_usage(operator)
    assert usage.kinds[0][0] == "Database"
    assert usage.kinds[1:] == [
        ("Data files", 9000),
        ("Reports", 2000),
        ("Invalid and failed submissions", 1050),
        ("Submissions", valid_size),
    ]
    assert usage.courses == [(other.course, 9050), (classroom.course, 3000 + valid_size)]
    assert usage.competitions == [(other.competition, 9050), (classroom.competition, 3000 + valid_size)]
    assert usage.accounts == [(student, 3000 + valid_size), (outsider, 50)]


def test_status_page_links_only_to_competitions_that_operator_manages(classroom):
    other = Classroom("other", "other-pets")
    for room in (classroom, other):
        room.submit(room.add_student())
    page = create_web_client(classroom.instructor).get("/site/status/").text
    assert "other-pets" in page
    assert ["/c/pets/" in page, "/c/other-pets/" in page] == [True, False]
