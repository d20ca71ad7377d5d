"""The confirmation page in a browser."""

from playwright.sync_api import expect

from tests.support.browser_steps import click_control
from tests.support.classroom import ANSWER_KEY_CSV


def test_confirmation_cancel_keeps_typed_settings(site, browser):
    (api,) = site.create_api_sessions("cancel@example.edu", instructor=True)
    api.post("courses/", json={"slug": "cancel", "name": "Cancel"}).raise_for_status()
    settings = {"course": "cancel", "title": "Cancel", "metric": "accuracy", "deadline": "2099-01-01T00:00Z"}
    api.post(
        "competitions/", data=settings, files={"solution": ("key.csv", ANSWER_KEY_CSV)}
    ).raise_for_status()
    api.post("competitions/cancel/publish/").raise_for_status()
    page = browser.open_page(*site.create_sign_in_links("cancel@example.edu"))
    page.goto(f"{site.url}/c/cancel/manage/settings/")
    page.get_by_label("Description").fill("An hour of writing")
    page.locator("[name=deadline]").fill("2020-01-01T10:00")
    click_control(page, "Save the settings")
    expect(page.get_by_role("heading", name="Are you sure?")).to_be_visible()
    page.wait_for_load_state()
    click_control(page, "Cancel")
    expect(page.get_by_label("Description")).to_have_value("An hour of writing", timeout=3000)
