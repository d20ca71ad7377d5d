"""Importing marks and exporting grades in a browser, where each choice updates the preview."""

from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.grading.helpers import EXAM
from tests.support.browser import list_accessibility_violations
from tests.support.browser_steps import click_control, download_file
from tests.support.classroom import ANSWER_KEY_CSV

EMAIL = "grade-files@example.edu"


def choose_file(page, text):
    page.locator("[name=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def create_competition(site):
    (api,) = site.create_api_sessions(EMAIL, instructor=True)
    deadline = (timezone.now() + timedelta(days=7)).isoformat()
    settings = {
        "course": "files",
        "slug": "files",
        "title": "Robots",
        "metric": "accuracy",
        "deadline": deadline,
    }
    for response in (
        api.post("courses/", {"slug": "files", "name": "Files", "time_zone": "UTC"}),
        api.post("courses/files/roster/", files={"file": "email\nada@example.edu\n"}),
        api.post("competitions/", settings, files={"solution": ANSWER_KEY_CSV}),
        api.put("competitions/files/scheme/", json={"parts": [EXAM]}),
    ):
        assert response.ok, response.text


def test_import_and_export_previews_follow_column_format_and_maximum(site, browser):
    create_competition(site)
    page = browser.open_page(*site.create_sign_in_links(EMAIL))
    page.goto(f"{site.url}/c/files/manage/marking/exam/import/")
    choose_file(page, "Email,Seat,Midterm\nada@example.edu,12,24\n")
    expect(page.get_by_role("alert")).to_contain_text("not certain which column")
    page.get_by_label("Column").select_option(label="Midterm: 24")
    expect(page.get_by_role("region", name="The first values")).to_contain_text("24")
    assert list_accessibility_violations(page) == []
    click_control(page, "Import", role="button")
    expect(page.get_by_text("Imported 1 mark.")).to_be_visible()

    page.goto(f"{site.url}/c/files/manage/gradebook/export/")
    click_control(page, "Prepare the file")
    expect(page.get_by_text("files-grades-canvas.csv")).to_be_visible()
    page.get_by_label("Format").select_option("moodle")
    assert download_file(page, "Download the file").read().startswith(b"Email address,")

    choose_file(page, "Email address,Assignment: Robots (Real)\nada@example.edu,3.00\n")
    expect(page.get_by_role("alert")).to_contain_text("Enter the maximum")
    page.get_by_label("Maximum").fill("20")
    page.get_by_label("Maximum").press("Enter")
    expect(page.get_by_role("region", name="Replaced values")).to_contain_text("16.00")
    assert download_file(page, "Download the file").read().endswith(b"ada@example.edu,16.00\n")
