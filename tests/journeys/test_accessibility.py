"""Every page of the demo: no serious accessibility violation, console error or horizontal overflow."""

import re
from urllib.parse import urlsplit

import pytest

from tests.support.browser import list_accessibility_violations
from tests.support.data_templates import copy_demo
from tests.support.site import SINGLE_PROCESS, Site

PHONE_VIEWPORT = {"width": 380, "height": 800}
# A table that is meant to scroll has a `tabindex`.
HAS_CLIPPED_TABLE_SCRIPT = """[...document.querySelectorAll('.scroll:not([tabindex])')]
    .some(container => container.scrollWidth > container.clientWidth + 1)"""


@pytest.fixture(scope="module")
def demo_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    copy_demo(directory / "data")
    with Site(directory, "--demo", **SINGLE_PROCESS) as running_site:
        yield running_site


def get_path_pattern(url):
    """Return the path of `url` with its ids and competition masked, so that each view is visited once.

    Some pages of the released competition are not masked, because they have more content.
    """
    return re.sub(
        r"\d+|(?<=/c/)(?!pump-failures/manage/(debrief|gradebook)|pump-failures/[a-l])[^/]+",
        "_",
        urlsplit(url).path,
    )


def visit_linked_pages(page, start_url):
    seen_patterns, pending_urls = {get_path_pattern(start_url)}, [start_url]
    while pending_urls:
        url = pending_urls.pop(0)
        response = page.request.get(url)
        assert response.ok, url
        if (
            "attachment" in response.headers.get("content-disposition", "")
            or "html" not in response.headers["content-type"]
        ):
            continue
        page.goto(url)
        page.wait_for_function("() => !document.querySelector('.htmx-request')")
        yield page
        for link in page.evaluate("[...document.links].map(link => link.href)"):
            if (
                link.startswith(start_url)
                and "/api/" not in link
                and get_path_pattern(link) not in seen_patterns
            ):
                seen_patterns.add(get_path_pattern(link))
                pending_urls.append(link)


@pytest.mark.parametrize(
    ("link_index", "page_options", "min_page_count"),
    [(0, {}, 35), (1, {"color_scheme": "dark", "viewport": PHONE_VIEWPORT}, 12)],
    ids=["instructor", "student on a phone in dark mode"],
)
def test_demo_pages_are_accessible_and_fit_phone(
    demo_site, browser, link_index, page_options, min_page_count
):
    violations, page_count = [], 0
    for page in visit_linked_pages(
        browser.open_page(demo_site.read_sign_in_links()[link_index], **page_options), f"{demo_site.url}/"
    ):
        page_count += 1
        violations += list_accessibility_violations(page)
        original_size = page.viewport_size
        page.set_viewport_size(PHONE_VIEWPORT)
        if (
            page.evaluate("document.documentElement.scrollWidth > innerWidth + 1")
            and not page.locator("canvas").count()
        ):
            violations.append(f"{page.url}: wider than a phone")
        if "/c/" in page.url and page.evaluate(HAS_CLIPPED_TABLE_SCRIPT):
            violations.append(f"{page.url}: a table is cut off on a phone")
        page.set_viewport_size(original_size)
    assert violations == []
    assert page_count >= min_page_count


def test_sign_in_pages_are_accessible(demo_site, browser):
    page = browser.open_page()
    for path in ("login", "signup", "password/reset"):
        page.goto(f"{demo_site.url}/accounts/{path}/")
        assert list_accessibility_violations(page) == []
