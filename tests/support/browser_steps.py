"""Steps that browser tests share."""

import io

from playwright.sync_api import expect


def click_control(page, name, role=None):
    roles = [role] if role else ["link", "button"]
    first, *others = (page.get_by_role(role_name, name=name, exact=True) for role_name in roles)
    for other in others:
        first = first.or_(other)
    first.first.click()
    page.wait_for_load_state()


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def sign_up(page, link, name, email):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill("a long and unusual phrase")
    click_control(page, "Create account")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def drop_file(page, name, content):
    page.locator(".dropzone input").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".dropzone strong")).to_have_text(name)


def download_file(page, name):
    with page.expect_download() as download:
        click_control(page, name)
    return io.BytesIO(download.value.path().read_bytes())
