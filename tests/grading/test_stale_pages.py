"""Grading forms that are posted after someone else has changed their values."""

from decimal import Decimal

from competition.baselines.selectors import list_baseline_progress
from competition.baselines.services import update_baseline
from grading.gradebook.overrides import set_override
from grading.totals.selectors import list_weighted_competitions
from grading.totals.services import set_weights
from tests.grading.helpers import add_pass_mark, get_enrolment_id, list_points
from tests.support.classroom import create_web_client
from tests.support.forms import read_form


def test_stale_baseline_form_changes_only_edited_field(classroom):
    baseline, web = add_pass_mark(classroom, 0.5), create_web_client(classroom.instructor)
    url = f"/c/pets/manage/baselines/{baseline.pk}/"
    fields = read_form(web.get(url), "threshold")
    update_baseline(classroom.get_viewer(), baseline.pk, required=True, threshold=0.7)
    web.post(url, {**fields, "name": "Renamed"})
    (progress,) = list_baseline_progress(classroom.get_viewer())
    assert (progress.name, progress.required, progress.public_score) == ("Renamed", True, 0.7)


def test_stale_override_form_reports_conflict(classroom):
    student, web = classroom.add_student(), create_web_client(classroom.instructor)
    url = f"/c/pets/manage/gradebook/{get_enrolment_id(student)}/"
    fields = read_form(web.get(url), "points")
    set_override(classroom.get_viewer(), get_enrolment_id(student), Decimal(70), "Appeal")
    assert "Someone changed this" in web.post(url, {**fields, "points": "40", "reason": "Late"}).text
    assert list_points(classroom, student) == [70]


def test_stale_weights_form_keeps_newer_weight(classroom):
    web, url = create_web_client(classroom.instructor), "/courses/ml/grades/"
    fields = read_form(web.get(url), "pets")
    set_weights(classroom.staff, {"pets": Decimal(3)})
    assert web.post(url, fields).status_code == 302
    assert list_weighted_competitions(classroom.course)[0].weight == 3
