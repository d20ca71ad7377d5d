"""The Manage pages in a browser: correcting the answer key, moderation, the audit log and bundles."""

from playwright.sync_api import expect

from tests.support.browser import list_accessibility_violations
from tests.support.classroom import ANSWER_KEY_CSV, make_predictions


def test_instructor_corrects_answer_key_moderates_and_imports_bundle(site, browser, tmp_path):
    (staff,) = site.create_api_sessions("control@example.edu", instructor=True)
    (student,) = site.create_api_sessions("student17@control.example.edu")
    staff.post("courses/", json={"slug": "control", "name": "Control", "time_zone": "Europe/Helsinki"})
    staff.post("courses/control/people/", json={"email": "student17@control.example.edu"})
    fields = {"course": "control", "slug": "controlled", "title": "Pets", "metric": "accuracy"}
    staff.post(
        "competitions/", {**fields, "deadline": "2040-03-01T12:00Z"}, files={"solution": ANSWER_KEY_CSV}
    )
    staff.post("competitions/controlled/publish/")
    student.post("competitions/controlled/submissions/?wait=30", files={"file": make_predictions(public=8)})
    page, violations = browser.open_page(*site.create_sign_in_links("control@example.edu")), []

    def open_manage_page(name):
        page.get_by_role("navigation", name="Manage").get_by_role("link", name=name).click()

    def submit_with_reason(button, reason):
        form = page.locator("form", has=page.get_by_role("button", name=button))
        form.get_by_label("Reason").fill(reason)
        violations.extend(list_accessibility_violations(page))
        form.get_by_role("button", name=button).click()

    page.goto(f"{site.url}/c/controlled/manage/solution/")
    corrected_csv = ANSWER_KEY_CSV.replace("\n9,cat", "\n9,dog").encode()
    page.set_input_files(
        "[name=solution]", {"name": "key.csv", "mimeType": "text/csv", "buffer": corrected_csv}
    )
    page.get_by_role("button", name="Preview the changes").click()
    expect(page.get_by_text("0.80000 → 0.90000")).to_be_visible()
    submit_with_reason("Apply version 2", "Row 9 is a dog")
    expect(page.get_by_role("link", name="Compare or restore")).to_be_visible()

    open_manage_page("Submissions")
    page.get_by_role("link", name="predictions.csv").click()
    submit_with_reason("Void", "Labelled by eye")
    open_manage_page("Leaderboards")
    expect(page.get_by_text("No scores yet")).to_have_count(2)
    (submission,) = staff.get("competitions/controlled/submissions/").json()["results"]
    staff.post(f"competitions/controlled/submissions/{submission['id']}/restore/", json={"reason": "Cleared"})
    expect(page.get_by_role("cell", name="0.90000")).to_be_visible()  # Without a reload.

    page.get_by_role("link", name="student17").first.click()
    submit_with_reason("Disqualify the team", "Shared the labels")
    open_manage_page("Audit log")
    for reason in ("Row 9 is a dog", "Labelled by eye", "Cleared", "Shared the labels"):
        expect(page.get_by_text(reason)).to_be_visible()

    open_manage_page("Export and clone")
    with page.expect_download() as download:
        page.get_by_role("link", name="Bundle").click()
    download.value.save_as(tmp_path / "pets.zip")
    page.goto(f"{site.url}/courses/control/import/")
    page.set_input_files("[name=file]", tmp_path / "pets.zip")
    page.get_by_label("New deadline").fill("2041-07-01T23:59")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Mon 1 Jul 2041, 23:59 EEST")).to_be_visible()
    assert violations == []
