"""The roster import page in a real browser."""

from playwright.sync_api import expect

from tests.support.browser import list_accessibility_violations


def build_canvas_csv(numbers):
    rows = "".join(
        f'"{number}, Student",{900 + number},{number:05},stu{number},Section {number % 2},\r\n'
        for number in numbers
    )
    return f"Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1)\r\n    Points Possible,,,,,10\r\n{rows}"


def choose_file(page, text):
    file = {"name": "class.csv", "mimeType": "text/csv", "buffer": text.encode("utf-8-sig")}
    page.locator("input[type=file]").set_input_files(file)


def test_import_page_previews_maps_columns_and_drops_students(site, browser):
    (api,) = site.create_api_sessions("rosters@example.edu", instructor=True)
    api.post("courses/", json={"slug": "rosters", "name": "Rosters", "time_zone": "UTC"}).raise_for_status()
    page = browser.open_page(*site.create_sign_in_links("rosters@example.edu"))
    page.goto(f"{site.url}/courses/rosters/people/")
    page.get_by_role("link", name="Import a roster").click()
    choose_file(page, build_canvas_csv(range(1, 303)))
    expect(page.get_by_role("region", name="To add").locator("tbody tr")).to_have_count(300)
    page.get_by_role("button", name="Show all 302").click()
    expect(page.get_by_role("region", name="To add").locator("tbody tr")).to_have_count(302)
    choose_file(page, build_canvas_csv(range(1, 31)))
    expect(page.get_by_role("region", name="To add").get_by_role("row")).to_have_count(31)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported the roster: 30 added.")).to_be_visible()

    page.get_by_role("link", name="Import a roster").click()
    choose_file(page, "Kód,Tým\nstu1,Red\nstu2,Red\n")
    expect(page.get_by_text("Select the column")).to_be_visible()
    page.get_by_label("Username").select_option("1")
    expect(page.get_by_text("This changes nothing.")).to_be_visible()
    page.get_by_label("Group", exact=True).select_option("2")
    expect(page.get_by_role("region", name="To change")).to_contain_text("Group: Red")
    assert list_accessibility_violations(page) == []
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("2 changed; 28 not in the file and kept")).to_be_visible()

    page.get_by_role("link", name="Import a roster").click()
    choose_file(page, build_canvas_csv(range(3, 33, 2)))
    page.get_by_label("Drop only those in the file's sections (1)").check()
    expect(page.get_by_role("region", name="To drop")).to_contain_text("stu1")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    assert list_accessibility_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Import, and drop 1").click()
    expect(page.get_by_text("1 added, 1 dropped; 15 not in the file and kept")).to_be_visible()
    assert "00002,stu2,902,Section 0,Red" in api.get("courses/rosters/roster/").text
