"""The options of a roster import, on the page and through the API."""

import re

import pytest

from tests.competition.rosters.test_diff_edge_cases import PARTICIPANTS_CSV
from tests.support.classroom import create_api_client, create_web_client, make_file

API_URL = "/api/v1/courses/ml/roster/"
PAGE_URL = "/courses/ml/people/import/"
POLISH_CSV = "Imię;Nazwisko;E-mail\nŁucja;Żółć;a@example.edu\nPaweł;Wąs;b@example.edu\n"
WITHDRAWALS_CSV = "name,email,status\nAda One,ada@example.edu,Dropped\n"


def list_roster(classroom, field):
    return list(classroom.course.enrolments.roster().order_by("email").values_list(field, flat=True))


def post_to_api(classroom, content, **fields):
    return create_api_client(classroom.instructor).post(API_URL, {"file": make_file(content), **fields})


def post_to_page(classroom, content, **fields):
    return create_web_client(classroom.instructor).post(PAGE_URL, {"file": make_file(content), **fields})


def get_posted_options(response):
    """Return the fields that a browser would post from the preview in `response`."""
    values = response.context["options_form"].data
    return {"digest": response.context["digest"], **{name: values[name] for name in values if values[name]}}


def test_roster_api_reports_detected_encoding(classroom):
    diff = post_to_api(classroom, POLISH_CSV.encode("cp1250")).json()
    assert "Windows-1250" in diff["notes"][0]
    assert list_roster(classroom, "name") == ["Łucja Żółć", "Paweł Wąs"]


def test_roster_api_uses_chosen_encoding(classroom):
    assert post_to_api(classroom, POLISH_CSV.encode("mac-latin2"), encoding="mac-latin2").status_code == 200
    assert list_roster(classroom, "name") == ["Łucja Żółć", "Paweł Wąs"]
    response = post_to_api(classroom, POLISH_CSV, encoding="klingon")
    assert (response.status_code, response.json()["problems"][0]["code"]) == (400, "unknown_encoding")


def test_roster_page_applies_chosen_encoding_to_that_file_only(classroom):
    content = POLISH_CSV.encode("cp1257")
    first_preview = post_to_page(classroom, content)
    second_preview = post_to_page(classroom, content, encoding="cp1257", **get_posted_options(first_preview))
    assert "Łucja Żółć" in second_preview.text
    assert "read as Windows-1257" in second_preview.text
    third_preview = post_to_page(
        classroom, POLISH_CSV, encoding="cp1257", **get_posted_options(second_preview)
    )
    assert "Łucja Żółć" in third_preview.text
    assert "read as" not in third_preview.text


def test_roster_api_imports_only_after_team_groups_are_chosen(classroom):
    response = post_to_api(classroom, PARTICIPANTS_CSV)
    assert (response.status_code, response.json()["problems"][0]["code"]) == (400, "several_groups")
    assert post_to_api(classroom, PARTICIPANTS_CSV, team_groups=["Team A", "Team B"]).status_code == 200
    assert list_roster(classroom, "group") == ["Team A", "Team A", "Team B", ""]


def test_roster_page_offers_groups_as_teams(classroom):
    first_preview = post_to_page(classroom, PARTICIPANTS_CSV)
    offered_groups = re.findall(r'name="team_groups"[^>]* value="([^"]+)"', first_preview.text)
    assert offered_groups == ["Team *", "Lab 1", "Team A", "Team B"]
    assert 'name="apply"' not in first_preview.text
    fields = {"team_groups": ["Team *"], **get_posted_options(first_preview)}
    fingerprint = post_to_page(classroom, PARTICIPANTS_CSV, **fields).context["diff"].fingerprint
    assert post_to_page(classroom, PARTICIPANTS_CSV, apply=fingerprint, **fields).status_code == 302
    assert list_roster(classroom, "group") == ["Team A", "Team A", "Team B", ""]


@pytest.fixture
def two_students(classroom):
    post_to_api(classroom, "email\nada@example.edu\nben@example.edu\n")


@pytest.mark.usefixtures("two_students")
def test_roster_api_offers_withdrawals(classroom):
    diff = post_to_api(classroom, WITHDRAWALS_CSV).json()
    assert ([row["email"] for row in diff["withdrawn"]], diff["dropped"]) == (["ada@example.edu"], [])
    assert post_to_api(classroom, WITHDRAWALS_CSV, drop="withdrawn").json()["summary"] == "1 dropped"
    assert list_roster(classroom, "email") == ["ben@example.edu"]


@pytest.mark.usefixtures("two_students")
def test_roster_page_preselects_withdrawals(classroom):
    page = post_to_page(classroom, WITHDRAWALS_CSV).text
    assert "Import, and drop 1" in page
    assert re.findall(r'name="drop"[^>]* value="(\w+)"( checked)?', page) == [
        ("nobody", ""),
        ("withdrawn", " checked"),
    ]
