"""The analytics pages in a browser."""

from playwright.sync_api import expect

from tests.support.browser import list_accessibility_violations
from tests.support.classroom import ANSWER_KEY_CSV, make_predictions

COMPETITION_PATH = "competitions/analytics/"


def test_analytics_pages_load_results_and_draw_charts(site, browser):
    emails = [f"student{number}@analytics.example.edu" for number in range(3)]
    (staff,), students = (
        site.create_api_sessions("instructor@analytics.example.edu", instructor=True),
        site.create_api_sessions(*emails),
    )
    staff.post("courses/", json={"slug": "analytics", "name": "Analytics", "time_zone": "UTC"})
    staff.post("courses/analytics/roster/", files={"file": ("roster.csv", "\n".join(["email", *emails]))})
    settings = {"course": "analytics", "slug": "analytics", "title": "Pets", "metric": "accuracy"}
    staff.post(
        "competitions/", {**settings, "deadline": "2999-01-01T00:00Z"}, files={"solution": ANSWER_KEY_CSV}
    )
    staff.post(f"{COMPETITION_PATH}publish/")
    for student, scores in zip(students, [(9, 35), (5, 20), (5, 20)], strict=True):
        student.post(
            f"{COMPETITION_PATH}submissions/?wait=60", files={"file": make_predictions(*scores)}
        ).raise_for_status()

    page = browser.open_page(*site.create_sign_in_links("instructor@analytics.example.edu"))
    page.goto(f"{site.url}/c/analytics/manage/")
    for link_name, expected_text in [
        ("Watch-list", "No students are on the watch-list"),
        ("Score uncertainty", "The lead is significant."),
        ("Copies", "the same file, byte for byte"),
        ("Debrief", "Teams wrong"),
    ]:
        page.get_by_role("link", name=link_name).click()
        expect(page.get_by_text(expected_text).first).to_be_visible()
        assert list_accessibility_violations(page) == []
    assert page.evaluate("Object.keys(Chart.instances).length") == 3
    page.get_by_label("Submission", exact=True).select_option(index=1)
    expect(page.locator(".matrix td.correct")).to_have_text(["10", "10"])
