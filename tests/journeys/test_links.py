"""Every link and search box that a role is shown works for that role."""

import re
from html import unescape

import pytest

from tests.access.scenario import AccessScenario
from tests.grading.helpers import EXAM, REPORT, set_scheme
from tests.support.classroom import create_web_client
from tests.support.crawling import crawl_site

pytestmark = pytest.mark.django_db

MIN_PAGE_COUNTS = {"member": 10, "assistant": 25, "instructor": 30, "operator": 4}


def has_search_box(response):
    return not response.streaming and b'role="search"' in response.content


def has_empty_state(html):
    return any("match" in unescape(text) for text in re.findall(r'class="[^"]*\bempty">([^<]*)', html))


def test_links_and_searches_work_for_each_role():
    scenario, errors = AccessScenario(), []
    set_scheme(scenario.classroom, REPORT, EXAM)
    for role, min_page_count in MIN_PAGE_COUNTS.items():
        client = create_web_client(scenario.users[role])
        pages = list(crawl_site(client))
        assert len(pages) >= min_page_count
        for referrer, url, response in pages:
            if response.status_code >= 400:
                errors.append(f"{role}: {referrer} links to {url}, which gives {response.status_code}")
            elif has_search_box(response) and not has_empty_state(
                client.get(url, {"q": "no such text"}).text
            ):
                errors.append(f"{role}: {url} does not say that a search has no match")
    assert errors == []
