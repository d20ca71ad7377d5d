"""Submitting and downloading reports, and marking them."""

import io
import zipfile
from datetime import datetime
from decimal import Decimal

import pytest
from django.core.files.storage import default_storage

from competition.common.exceptions import ServiceError
from competition.courses.services import update_course
from competition.teams.extensions import grant_extension
from grading.deadlines.late_days import get_own_remaining_late_days
from grading.marking import reports
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.own_grade.selectors import get_own_grade
from tests.grading.helpers import (
    REPORT,
    list_points,
    offset_from_deadline,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import create_api_client, create_web_client, make_file


def submit_text_report(classroom, user, text="Our report", name="report.pdf", at=None):
    return submit_report(
        classroom.get_viewer(user), "report", make_file(text, name), received_at=at or offset_from_now()
    )


def list_stored_reports(classroom):
    directory = f"reports/{classroom.competition.pk}"
    return set(default_storage.listdir(directory)[1]) if default_storage.exists(directory) else set()


def test_submit_report_enforces_item_due_date_with_extension(classroom):
    set_scheme(classroom, {**REPORT, "due": offset_from_deadline(classroom, days=2)})
    team, (student, _) = classroom.add_team("Ours")
    submit_text_report(classroom, student, at=offset_from_deadline(classroom, days=2))
    stored_before = list_stored_reports(classroom)
    with pytest.raises(ServiceError, match="“Report” closed on"):
        submit_text_report(classroom, student, at=offset_from_deadline(classroom, days=2, seconds=1))
    assert list_stored_reports(classroom) == stored_before
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=1), "Ill", team_id=team.pk)
    submit_text_report(classroom, student, at=offset_from_deadline(classroom, days=3))
    with pytest.raises(ServiceError, match="closed on"):
        submit_text_report(classroom, student, at=offset_from_deadline(classroom, days=3, seconds=1))


def test_extension_keeps_report_time_of_day_across_clock_change(classroom):
    zone = classroom.course.zone
    classroom.update_competition(deadline=datetime(2090, 3, 23, 23, 59, tzinfo=zone))
    set_scheme(classroom, {**REPORT, "due": datetime(2090, 3, 25, 23, 59, tzinfo=zone)})
    team, (student, _) = classroom.add_team("Ours")
    grant_extension(
        classroom.get_viewer(), datetime(2090, 3, 25, 23, 59, tzinfo=zone), "Ill", team_id=team.pk
    )
    (status,) = get_own_grade(classroom.get_viewer(student)).report_statuses
    assert status.due == datetime(2090, 3, 27, 23, 59, tzinfo=zone)


def test_marking_row_shows_newer_late_version_as_unmarked(classroom):
    classroom.update_competition(late_days=2)
    set_scheme(classroom, REPORT)
    team, (student, _) = classroom.add_team("Ours")

    def get_row_state():
        (row,) = (
            create_api_client(classroom.instructor)
            .get("/api/v1/competitions/pets/items/report/marks/")
            .json()["results"]
        )
        return row["awaits_mark"], row["days_late"]

    submit_text_report(classroom, student)
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(5))
    assert get_row_state() == (False, 0)
    submit_text_report(classroom, student, at=offset_from_deadline(classroom, hours=1))
    assert get_row_state() == (True, 1)


@pytest.mark.both_databases
def test_late_report_penalty_is_reduced_by_free_days_and_extension(classroom):
    classroom.update_competition(late_days=4)
    set_two_baseline_ladder(classroom, {**REPORT, "due": offset_from_deadline(classroom, days=2)})
    team, (student, _) = classroom.add_team("Ours")
    classroom.submit(student, private=15, at=offset_from_deadline(classroom, hours=1))
    submit_text_report(classroom, student, at=offset_from_deadline(classroom, days=4, hours=2))
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(15))
    assert list_points(classroom, student) == [45 + Decimal("10.5")]
    update_course(classroom.staff, {"late_day_budget": 2})
    assert (list_points(classroom, student), get_own_remaining_late_days(classroom.get_viewer(student))) == (
        [50 + Decimal("13.5")],
        0,
    )
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=2), "Ill", team_id=team.pk)
    assert (list_points(classroom, student), get_own_remaining_late_days(classroom.get_viewer(student))) == (
        [65],
        1,
    )


def test_item_without_late_period_rejects_late_report_and_keeps_on_time_one(classroom):
    classroom.update_competition(late_days=4)
    set_scheme(classroom, {**REPORT, "takes_late": False})
    team, (student, _) = classroom.add_team("Ours")
    submit_text_report(classroom, student)
    with pytest.raises(ServiceError, match="closed on"):
        submit_text_report(classroom, student, at=offset_from_deadline(classroom, seconds=1))
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(15))
    classroom.update_competition(deadline=offset_from_now(days=-2))
    assert list_points(classroom, student) == [15]


def test_submit_report_rejects_empty_oversized_and_excess_versions(classroom, monkeypatch):
    monkeypatch.setattr(reports, "MAX_REPORT_BYTES", 20)
    monkeypatch.setattr(reports, "MAX_REPORT_VERSIONS", 1)
    set_scheme(classroom, REPORT)
    student = classroom.add_student()
    submit_text_report(classroom, student)
    for text, code in (("", "empty_file"), ("x" * 21, "too_large"), ("Again", "too_many_versions")):
        with pytest.raises(ServiceError) as raised:
            submit_text_report(classroom, student, text)
        assert raised.value.code == code


def test_report_archive_has_latest_file_of_each_team(classroom):
    set_scheme(classroom, REPORT)
    (first_team, (first, second)), (second_team, (other, _)) = (
        classroom.add_team("../Ours"),
        classroom.add_team("Theirs"),
    )
    submit_text_report(classroom, first, "Draft")
    submit_text_report(classroom, second, "Final", "final.pdf")
    submit_text_report(classroom, other, "Another")
    response = create_api_client(classroom.add_assistant()).get(
        "/api/v1/competitions/pets/items/report/reports/"
    )
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        f"ours-{first_team.pk}/final.pdf": b"Final",
        f"theirs-{second_team.pk}/report.pdf": b"Another",
    }


def test_mark_page_redirects_to_next_report_and_rejects_out_of_range_mark(classroom):
    set_scheme(classroom, REPORT)
    teams = [classroom.add_team(name, size=1) for name in ("A", "B", "C")]
    for _, (student,) in (teams[0], teams[2]):
        submit_text_report(classroom, student)
    client = create_web_client(classroom.add_assistant())
    first, _, last = (f"/c/pets/manage/marking/report/{team.pk}/" for team, _ in teams)
    assert client.post(first, {"points": "17.5", "next": ""})["Location"] == last
    assert "marked from 0 to 20, but A has 175" in client.post(first, {"points": "175"}).text
    assert list_points(classroom, *teams[0][1]) == [Decimal("17.5")]
