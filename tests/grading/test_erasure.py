"""Erasing a student's reports, marks and grades."""

from decimal import Decimal

from django.core.files.storage import default_storage

from grading.erasure import erase_student_work
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.models import ItemMark, Override, ReleasedGrade, Report
from tests.grading.helpers import EXAM, REPORT, get_enrolment_id, offset_from_now, set_scheme
from tests.support.classroom import make_file


def test_erase_student_work_keeps_work_shared_with_teammates(classroom, django_capture_on_commit_callbacks):
    set_scheme(classroom, REPORT, EXAM)
    (shared, (erased_member, teammate)), (solo, (solo_student,)) = (
        classroom.add_team("Shared"),
        classroom.add_team("Own", size=1),
    )
    files = {}
    for team, user in ((shared, erased_member), (solo, solo_student)):
        files[team] = submit_report(
            classroom.get_viewer(user), "report", make_file("Text"), received_at=offset_from_now()
        ).file.name
        set_mark(classroom.get_viewer(), "report", team.pk, Decimal(9), "Good.")
        set_mark(classroom.get_viewer(), "exam", get_enrolment_id(user), Decimal(9))
        set_override(classroom.get_viewer(), get_enrolment_id(user), None, "Ill")
    classroom.release_results()
    release_grades(classroom.get_viewer())
    with django_capture_on_commit_callbacks(execute=True):
        for user in (erased_member, solo_student):
            erase_student_work(user.enrolments.get())
    assert list(ItemMark.objects.values_list("team", flat=True)) == [shared.pk]
    assert list(Report.objects.values_list("team", "uploader")) == [(shared.pk, None)]
    assert list(ReleasedGrade.objects.values_list("enrolment", flat=True)) == [get_enrolment_id(teammate)]
    assert not Override.objects.exists()
    assert [default_storage.exists(files[team]) for team in (shared, solo)] == [True, False]
