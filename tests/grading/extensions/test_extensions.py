"""Extensions of the predictions, an item or a checkpoint, and the description of their effect."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine
from icalendar import Calendar

from competition.common.deadlines import get_viewer_window
from competition.lifecycle.services import release_results
from competition.models import AuditEntry
from competition.notifications.reminders import iter_due_reminders
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from tests.grading.helpers import (
    LADDER,
    REPORT,
    get_enrolment_id,
    list_points,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_file
from tests.support.html import get_confirmation_code, get_page_text

DEADLINE = datetime(2040, 5, 10, 12, tzinfo=UTC)
API, PAGE = "/api/v1/competitions/pets/", "/c/pets/manage/extensions/"


def get_day(offset):
    return DEADLINE + timedelta(days=offset)


LATER_REPORT = {**REPORT, "due": get_day(7)}
CHECKPOINT = {"kind": "checkpoint", "title": "Checkpoint", "points": 0, "due": get_day(-7), "penalty": 10}


@pytest.fixture
def clock():
    with time_machine.travel(get_day(-10)) as traveller:
        yield traveller


@pytest.fixture
def classroom(db, clock):
    classroom = Classroom(deadline=DEADLINE, late_days=3)
    set_two_baseline_ladder(classroom)
    classroom.own_team, (classroom.member,) = classroom.add_team("Ours", size=1)
    return classroom


def post_extension(classroom, day, path="extensions/", **fields):
    body = {"team_id": classroom.own_team.pk, "deadline": get_day(day).isoformat(), "reason": "Ill", **fields}
    return create_api_client(classroom.instructor).post(API + path, body, format="json")


def get_due_days(classroom):
    """Return the member's due dates in days after `DEADLINE`: the predictions' first."""
    dates = create_api_client(classroom.member).get(f"{API}lateness/").json()["due_dates"]
    deadline = get_viewer_window(classroom.get_viewer(classroom.member)).deadline
    return [(due - DEADLINE).days for due in [deadline, *(datetime.fromisoformat(d["due"]) for d in dates)]]


def post_report(classroom):
    return create_api_client(classroom.member).post(
        f"{API}items/report/reports/", {"file": make_file("Report")}
    )


@pytest.mark.parametrize(
    ("fields", "expected_days"),
    [
        ({}, [9, -7, 16, 9]),
        ({"extends": "predictions"}, [9, -7, 7, 0]),
        ({"extends": "checkpoint:checkpoint"}, [0, 9, 7, 0]),
        ({"extends": "item:report"}, [0, -7, 9, 0]),
        ({"extends": "item:code"}, [0, -7, 7, 9]),
    ],
)
def test_grant_extension_moves_only_its_target(classroom, fields, expected_days):
    set_scheme(classroom, LADDER, CHECKPOINT, LATER_REPORT, {**REPORT, "title": "Code"})
    assert post_extension(classroom, 9, **fields).json()["extends"] == fields.get("extends", "all")
    assert get_due_days(classroom) == expected_days


def test_grant_extension_rejects_unknown_target_and_date_before_due_date(classroom):
    set_scheme(classroom, LADDER, LATER_REPORT)
    error = post_extension(classroom, 9, extends="report").json()
    assert (error["code"], "item:report" in error["detail"]) == ("unknown_target", True)
    assert post_extension(classroom, 6, extends="item:report").json()["code"] == "not_later"


def test_grant_extension_shortens_one_target_of_a_general_extension(classroom):
    set_scheme(classroom, LADDER, LATER_REPORT, {**REPORT, "title": "Code"})
    post_extension(classroom, 4)
    post_extension(classroom, 8, extends="item:report")
    assert get_due_days(classroom) == [4, 8, 4]
    post_extension(classroom, 1, extends="predictions")
    assert get_due_days(classroom) == [1, 8, 4]


def test_predictions_extension_after_release_leaves_report_closed(classroom, clock):
    set_scheme(classroom, LADDER, {**REPORT, "due": get_day(1)})
    classroom.submit(classroom.member, private=30, at=get_day(2))
    clock.move_to(get_day(4.5))
    release_results(classroom.get_viewer())
    release_grades(classroom.get_viewer())
    assert list_points(classroom, classroom.member) == [80]
    assert post_extension(classroom, 2).json()["extends"] == "predictions"
    assert post_report(classroom).json()["code"] == "closed"
    release_grades(classroom.get_viewer())
    assert list_points(classroom, classroom.member) == [100]


def test_past_extension_of_closed_report_does_not_reopen_late_period(classroom, clock):
    set_scheme(classroom, REPORT)
    submit_report(
        classroom.get_viewer(classroom.member), "report", make_file("Report"), received_at=get_day(2)
    )
    set_mark(classroom.get_viewer(), "report", classroom.own_team.pk, Decimal(20))
    clock.move_to(get_day(4))
    release_results(classroom.get_viewer())
    release_grades(classroom.get_viewer())
    assert list_points(classroom, classroom.member) == [16]
    post_extension(classroom, 2, extends="item:report")
    assert post_report(classroom).json()["code"] == "closed"
    release_grades(classroom.get_viewer())
    assert list_points(classroom, classroom.member) == [20]


@pytest.mark.parametrize("report", [REPORT, LATER_REPORT])
def test_report_can_be_extended_after_results_but_submissions_cannot(classroom, clock, report):
    set_scheme(classroom, LADDER, report, CHECKPOINT)
    clock.move_to(get_day(11))
    release_results(classroom.get_viewer())
    for extends in ("predictions", "all", "checkpoint:checkpoint"):
        assert post_extension(classroom, 20, extends=extends).json()["code"] == "released"
    assert post_report(classroom).status_code == 403
    assert post_extension(classroom, 20, extends="item:report").status_code == 201
    assert post_report(classroom).status_code == 201
    (report_status,) = create_api_client(classroom.member).get(f"{API}grades/own/").json()["hand_ins"]
    assert (report_status["days_late"], datetime.fromisoformat(report_status["closes_at"])) == (
        0,
        get_day(23),
    )


def test_checkpoint_extension_removes_its_penalty_for_that_team_only(classroom):
    set_scheme(classroom, LADDER, CHECKPOINT)
    other = classroom.add_student()
    for student in (classroom.member, other):
        classroom.submit(student, private=30, at=get_day(-5))
    post_extension(classroom, -4, extends="checkpoint:checkpoint")
    assert list_points(classroom, classroom.member, other) == [100, 90]


def test_item_extension_delays_neither_release_nor_reminder(classroom, clock):
    set_scheme(classroom, LADDER, REPORT)
    post_extension(
        classroom, 30, extends="item:report", team_id=None, enrolment_id=get_enrolment_id(classroom.member)
    )
    assert [due.deadline for due in iter_due_reminders(classroom.competition, get_day(-0.5))] == [DEADLINE]
    clock.move_to(get_day(4))
    assert release_results(classroom.get_viewer()).released_at


def test_revoke_page_states_effect_first_and_again_if_it_changes(classroom):
    classroom.submit(classroom.member, private=30, at=get_day(1.5))
    url, client = (
        f"{PAGE}{post_extension(classroom, 2).json()['id']}/revoke/",
        create_web_client(classroom.instructor),
    )
    first = client.post(url)
    assert "1 submission becomes 2 days late. The grade of Student 1 falls from 100 to 80." in get_page_text(
        first
    )
    set_scheme(classroom, LADDER, late_penalty=25)
    second = client.post(url, {"confirmed": get_confirmation_code(first)})
    assert "falls from 100 to 50." in get_page_text(second)
    assert list_points(classroom, classroom.member) == [100]
    client.post(url, {"confirmed": get_confirmation_code(second)})
    assert list_points(classroom, classroom.member) == [50]


def test_extension_page_confirms_only_a_shorter_extension(classroom):
    client, form = (
        create_web_client(classroom.instructor),
        {"who": f"team_id:{classroom.own_team.pk}", "reason": "Ill"},
    )
    longer = client.post(PAGE, {**form, "deadline": "2040-05-13T15:00"}, follow=True)
    assert "Predictions: due later, on Sun 13 May 2040, 15:00 EEST" in get_page_text(longer)
    form["deadline"] = "2040-05-11T15:00"
    confirmation_page = client.post(PAGE, form)
    assert "Predictions: due earlier, on Fri 11 May 2040, 15:00 EEST" in get_page_text(confirmation_page)
    assert get_due_days(classroom) == [3]
    client.post(PAGE, {**form, "confirmed": get_confirmation_code(confirmation_page)})
    assert get_due_days(classroom) == [1]


def test_extension_previews_describe_effect_and_store_nothing(classroom):
    classroom.submit(classroom.member, private=30, at=get_day(1))
    set_override(classroom.get_viewer(), get_enrolment_id(classroom.add_student()), None, "Excused")
    preview = post_extension(classroom, 1, "extensions/preview/").json()
    assert preview["changes"][1:] == [
        "1 submission becomes on time.",
        "The grade of Student 1 rises from 90 to 100.",
    ]
    assert not preview["is_detrimental"]
    assert not AuditEntry.objects.filter(action="extension").exists()
    assert list_points(classroom, classroom.member) == [90]
    extension_id = post_extension(classroom, 1).json()["id"]
    assert (
        create_api_client(classroom.instructor)
        .get(f"{API}extensions/{extension_id}/revocation/")
        .json()["is_detrimental"]
    )
    assert list_points(classroom, classroom.member) == [100]


def test_grade_tab_and_calendar_show_only_the_extended_dates(classroom):
    set_scheme(classroom, LADDER, LATER_REPORT, CHECKPOINT)
    post_extension(classroom, 9, extends="item:report")
    post_extension(classroom, -5, extends="checkpoint:checkpoint")
    client = create_web_client(classroom.member)
    text = get_page_text(client.get("/c/pets/grade/"))
    assert [text.count(f" {day} May 2040") for day in (17, 19, 3, 5)] == [0, 2, 0, 1]
    link = create_api_client(classroom.member).get("/api/v1/courses/ml/calendar/").data["link"]
    events = Calendar.from_ical(client.get(link).content).events
    assert {str(event["summary"]): (event.start - DEADLINE).days for event in events} == {
        "Pets: Checkpoint is due": -5,
        "Pets: deadline": 0,
        "Pets: late period ends": 3,
        "Pets: Report is due": 9,
        "Pets: late period for Report ends": 12,
    }


def test_extension_can_be_granted_and_revoked_while_students_have_no_grade(classroom, clock):
    set_scheme(classroom, {"kind": "target", "title": "Baselines", "points": 100})
    clock.move_to(get_day(0.5))
    classroom.submit(classroom.member)
    assert list_points(classroom, classroom.member) == [None]
    response = post_extension(classroom, 1)
    assert response.status_code == 201
    assert (
        create_api_client(classroom.instructor).delete(f"{API}extensions/{response.data['id']}/").status_code
        == 204
    )
