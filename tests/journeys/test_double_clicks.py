"""A double click whose first click has loaded the next page before the second click arrives."""

from playwright.sync_api import expect

from tests.support.browser_steps import click_control


def test_second_click_submits_nothing_on_next_page(site, browser):
    page = browser.open_page(*site.create_sign_in_links("double-click@example.edu"))
    page.goto(f"{site.url}/account/tokens/")
    click_control(page, "Create a token")
    expect(page.locator("#token")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Create a token").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    page.goto(f"{site.url}/account/tokens/")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1, timeout=1000)
