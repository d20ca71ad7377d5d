"""The Submit page: a disqualified team, pagination, checking a file, and an expired session."""

from uuid import uuid4

from playwright.sync_api import expect

from competition.common.web import pagination
from tests.support.browser_steps import click_control, drop_file
from tests.support.classroom import ANSWER_KEY_CSV, create_web_client, make_predictions
from tests.support.html import get_page_text

SUBMIT_URL = "/c/pets/submissions/"


def test_submit_page_shows_disqualification_instead_of_quota(classroom):
    student = classroom.add_student()
    classroom.submit(student)
    classroom.competition.teams.update(disqualified=True)
    text = get_page_text(create_web_client(student).get(SUBMIT_URL))
    assert "Your team is disqualified" in text
    assert "Submissions left" not in text


def test_select_final_submission_redirects_to_same_history_page(classroom, monkeypatch):
    monkeypatch.setattr(pagination, "PAGE_SIZE", 1)
    student = classroom.add_student()
    older, _ = classroom.submit(student), classroom.submit(student)
    client = create_web_client(student)
    assert '<input type="hidden" name="page" value="2">' in client.get(f"{SUBMIT_URL}?page=2").text
    response = client.post(f"{SUBMIT_URL}{older.pk}/pick/", {"picked": "yes", "page": "2"})
    assert response.url == f"{SUBMIT_URL}?page=2#submission-{older.pk}"


def test_submit_form_keeps_file_after_check_and_reports_unsent_file(site, browser):
    slug = f"submit-{uuid4().hex[:8]}"
    (instructor,) = site.create_api_sessions(f"{slug}@example.edu", instructor=True)
    instructor.post("courses/", json={"slug": slug, "name": "ML"}).raise_for_status()
    settings = {"course": slug, "slug": slug, "title": "Pets", "metric": "accuracy"}
    settings |= {"deadline": "2999-01-01T00:00:00Z", "open_to_outsiders": True}
    instructor.post("competitions/", data=settings, files={"solution": ANSWER_KEY_CSV}).raise_for_status()
    instructor.post(f"competitions/{slug}/files/", files={"file": ("train.csv", "Id,Label\n99,cat\n")})
    instructor.post(f"competitions/{slug}/publish/").raise_for_status()
    page = browser.open_page(
        *site.create_sign_in_links(f"student-{slug}@example.edu"), viewport={"width": 360, "height": 740}
    )
    page.goto(f"{site.url}/c/{slug}/submissions/")

    drop_file(page, f"{'random_forest_' * 6}.csv", make_predictions().read())
    page.get_by_label("What did you try?").fill("A forest")
    click_control(page, "Only check the file")
    expect(page.get_by_text("It was not submitted.")).to_be_visible()
    click_control(page, "Submit", role="button")
    expect(page.locator("table.history")).to_contain_text("A forest")
    expect(page.get_by_role("button", name="Select")).to_be_visible()
    assert page.locator("table.history").bounding_box()["width"] < 360

    # Signing in again replaces the CSRF cookie.
    page.context.clear_cookies(name="csrftoken")
    drop_file(page, "second.csv", make_predictions().read())
    click_control(page, "Submit", role="button")
    expect(page.get_by_text("the file was not sent")).to_be_visible()
    expect(page.get_by_role("heading", name="Submit predictions")).to_be_visible()

    drop_file(page, "third.csv", make_predictions().read())
    page.context.clear_cookies(name="sessionid")
    click_control(page, "Submit", role="button")
    expect(page.get_by_text("Your session had ended")).to_be_visible()
    assert page.url.endswith(f"?next=/c/{slug}/submissions/")
