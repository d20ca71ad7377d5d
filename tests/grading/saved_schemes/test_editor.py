"""The scheme editor, with its form posted as a browser would post it."""

from decimal import Decimal

import pytest
from django.utils import timezone

from grading.gradebook.overrides import set_override
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.saved_schemes.selectors import get_presets, get_scheme
from tests.grading.helpers import EXAM, LADDER, REPORT, get_enrolment_id, offset_from_now, set_scheme
from tests.support.classroom import create_api_client, create_web_client, make_file

URL = "/c/pets/manage/scheme/"


def post_editor(client, page, **changes):
    """Post the fields that `page` shows, with `changes`. In their names, `__` stands for `-`."""
    editor = page.context["editor"]
    with timezone.override(page.context["course"].zone):
        shown_values = {
            field.html_name: field.value()
            for form in (*editor.part_forms, editor.settings_form)
            for field in form
        }
    values = {name: value for name, value in shown_values.items() if value is not None and value is not False}
    values["base_version"] = page.context["base_version"]
    return client.post(URL, {**values, **{name.replace("__", "-"): value for name, value in changes.items()}})


@pytest.mark.parametrize("name", ["pass-fail", "ladder", "cut-offs", "score-report-talk"])
def test_editor_saves_preset_unchanged(classroom, name):
    classroom.update_competition(deadline=offset_from_now(days=9).replace(microsecond=0))
    client = create_web_client(classroom.instructor)
    assert post_editor(client, client.get(URL, {"preset": name}), save="").status_code == 302
    assert get_scheme(classroom.competition) == get_presets(classroom.competition)[name].scheme


def test_editor_keeps_typed_values_when_parts_are_added_or_removed(classroom):
    client = create_web_client(classroom.instructor)
    page = post_editor(client, client.get(URL), add="team_item", bands="A+ 90%, Not yet 0")
    page = post_editor(client, page, add="ladder", part1__points="20")
    page = post_editor(client, page, remove="part0", part2__points="80", part2__steps="30; 80")
    assert not hasattr(classroom.competition, "scheme")
    post_editor(client, page, save="")
    scheme = get_scheme(classroom.competition)
    assert [(part.title, part.points) for part in scheme.parts] == [("Report", 20), ("Baselines", 80)]
    assert (scheme.parts[0].hand_in, scheme.parts[1].steps) == (True, [30, 80])
    assert [band.label for band in scheme.bands] == ["A+", "Not yet"]

    post_editor(client, client.get(URL), save="", part0__title="Paper")
    assert [(item.key, item.title) for item in get_scheme(classroom.competition).items] == [
        ("report", "Paper")
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"part0__steps": "30, many"}, "valid decimal"),
        ({"part0__steps": "30, 50"}, "The steps must rise"),
        ({"part2__due": ""}, "required"),
        ({"part2__penalty": "101"}, "less than or equal to 100"),
        ({"bands": "Pass"}, "a name and a percentage"),
        ({"bands": "Pass 50"}, "must start at 0"),
        ({"out_of": "0"}, "more than 0 points"),
    ],
)
def test_editor_shows_error_and_saves_nothing(classroom, changes, message):
    client = create_web_client(classroom.instructor)
    assert message in post_editor(client, client.get(URL, {"preset": "cut-offs"}), save="", **changes).text
    assert not hasattr(classroom.competition, "scheme")


def test_editor_warns_when_points_of_marked_item_change(classroom):
    set_scheme(classroom, REPORT)
    team, (student, _) = classroom.add_team("Ours")
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(18))
    set_override(classroom.get_viewer(), get_enrolment_id(student), Decimal(9), "Asked")
    client = create_web_client(classroom.instructor)
    assert (
        "1 mark given"
        not in post_editor(client, client.get(URL), part0__points="30", part0__marked_out_of="20").text
    )
    post_editor(client, client.get(URL), save="", part0__points="30")
    page = client.get(URL).text
    assert "1 mark given out of 20, which this scheme reads as out of 30" in page
    assert "1 override set out of 20" in page


def test_scheme_api_names_invalid_field(classroom):
    body = {"parts": [LADDER, {**REPORT, "points": -1}]}
    error = (
        create_api_client(classroom.instructor)
        .put("/api/v1/competitions/pets/scheme/", body, format="json")
        .json()
    )
    assert list(error["fields"]) == ["parts.1.team_item.points"]


def test_editor_warns_when_marked_part_is_removed(classroom):
    set_scheme(classroom, EXAM, REPORT, {**REPORT, "title": "Unmarked"})
    team, (student, _) = classroom.add_team("Ours")
    submit_report(classroom.get_viewer(student), "report", make_file("Ours"), received_at=offset_from_now())
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(5))
    client, warning = create_web_client(classroom.instructor), "removes “Report”, which has 1 mark and 1 file"
    assert "removes" not in post_editor(client, client.get(URL), remove="part2").text
    page = post_editor(client, client.get(URL), remove="part1")
    assert warning in page.text
    assert warning in post_editor(client, page, preview="").text
    assert warning in client.get(post_editor(client, page, save="").url).text


def test_scheme_preview_api_warns_when_kind_of_marked_part_changes(classroom):
    set_scheme(classroom, EXAM)
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(classroom.add_student()), Decimal(5))
    scheme = {"parts": [{**EXAM, "kind": "team_item"}]}
    api = create_api_client(classroom.instructor)
    (warning,) = api.post("/api/v1/competitions/pets/scheme/preview/", scheme, format="json").data["cautions"]
    assert "removes “Exam”, which has 1 mark." in warning


def test_editor_rejects_stale_save_until_repeated(classroom):
    client = create_web_client(classroom.instructor)
    page = client.get(URL)
    set_scheme(classroom, EXAM)
    page = post_editor(client, post_editor(client, page, preview=""), save="", part0__title="Stale")
    assert "Someone saved another scheme" in page.text
    assert [part.title for part in get_scheme(classroom.competition).parts] == ["Exam"]
    post_editor(client, page, save="")
    assert [part.title for part in get_scheme(classroom.competition).parts] == ["Stale"]


def test_preset_checkpoint_is_reachable_in_short_competition(classroom):
    classroom.update_competition(deadline=offset_from_now(days=4))
    (checkpoint,) = get_presets(classroom.competition)["cut-offs"].scheme.checkpoints
    assert offset_from_now(hours=47) < checkpoint.due < offset_from_now(hours=49)
