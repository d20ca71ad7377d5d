"""Headless Chromium that records console errors and requests to other hosts."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.services import find_executable

CHROMIUM_OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


class Browser:
    def __init__(self, chromium):
        self.chromium, self.errors = chromium, []

    def open_page(self, link=None, **options):
        """Open a page with its own cookies. If `link` is a one-time sign-in link, sign in with it."""
        page = self.chromium.new_context(**{"viewport": {"width": 1280, "height": 860}, **options}).new_page()
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", self._record_external_request)
        page.on("dialog", lambda dialog: dialog.accept())
        if link:
            page.goto(link)
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    def _record_external_request(self, request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            self.errors.append(f"A request to {request.url}")


@contextmanager
def open_browser():
    """Yield a `Browser`, and assert afterwards that it recorded no errors."""
    executable = find_executable("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = Browser(playwright.chromium.launch(executable_path=executable, args=CHROMIUM_OPTIONS))
        yield browser
    assert browser.errors == [], browser.errors


def list_accessibility_violations(page):
    """Return the serious and critical violations that axe finds on `page`."""
    violations = Axe().run(page).response["violations"]
    return [
        f"{page.url}: {violation['id']} at {node['target']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
