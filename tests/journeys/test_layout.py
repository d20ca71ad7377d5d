"""Every page fits a phone and a laptop, with long names, file names and URLs in it."""

import re
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from django.contrib.staticfiles import finders
from django.utils import timezone

from competition.datafiles.services import add_data_file
from competition.notifications.announcements import create_announcement
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from tests.grading.helpers import EXAM, REPORT, get_enrolment_id, set_two_baseline_ladder
from tests.support.browser import open_browser
from tests.support.classroom import create_web_client, make_file, make_predictions
from tests.support.crawling import crawl_site

PHONE_VIEWPORT, LAPTOP_VIEWPORT = {"width": 375, "height": 800}, {"width": 1280, "height": 860}
LONG_URL = "https://example.edu/" + "a1b2c3d4" * 12
LONG_NAME = "submission_gradient_boosting_depth12_lr0p05_seed42_fold3_final_v2"
DESCRIPTION = rf"""Error: $\sum_i (\hat{{y}}_i - y_i)^2$, see {LONG_URL}

$$\mathrm{{loss}} = {" + ".join(rf"\frac{{a_{index}}}{{\sqrt{{b}}}}" for index in range(9))}$$"""
# Only a confusion matrix is meant to scroll.
FIND_OVERFLOW_SCRIPT = """() => [...document.querySelectorAll('html, .scroll:not(:has(.matrix))')]
    .filter(element => element.scrollWidth > element.clientWidth + 1).map(element => element.tagName)"""


def create_long_content(classroom):
    """Fill `classroom` with long strings that have no spaces, and return a student."""
    set_two_baseline_ladder(classroom, REPORT, EXAM)
    classroom.update_competition(description=DESCRIPTION)
    add_data_file(classroom.get_viewer(), make_file("About the data", f"{'notes_' * 10}.txt"))
    create_announcement(classroom.get_viewer(), LONG_NAME, LONG_URL)
    team, (student, _) = classroom.add_team("Donaudampfschifffahrtsgesellschaft")
    classroom.course.enrolments.filter(user=student).update(name="Maximiliane Wolfeschlegelsteinhausen")
    for user, correct_count in ((student, 7), (student, 8), (classroom.add_student(), 5)):
        content = make_predictions(correct_count, 4 * correct_count)
        content.name = f"{LONG_NAME}.csv"
        classroom.submit(user, content=content, description=LONG_URL)
    submit_report(
        classroom.get_viewer(student),
        "report",
        make_file("A", f"{LONG_NAME}.pdf"),
        received_at=timezone.now(),
    )
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(15), LONG_URL)
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(15), LONG_URL)
    return student


def render_pages(user):
    """Return the HTML of the pages and fragments that `user` can reach, by path."""
    return {
        urlsplit(url).path: response.text
        for _, url, response in crawl_site(create_web_client(user))
        if not response.streaming and "text/html" in response.get("Content-Type", "")
    }


def show_without_scripts(page, html):
    """Lay out `html` with its stylesheets inlined, which is much faster than loading it from a server."""

    def inline_stylesheet(link):
        return f"<style>{Path(finders.find(link[1])).read_text()}</style>"

    html = re.sub(r'<link rel="stylesheet" href="/static/([^"]+)">', inline_stylesheet, html)
    page.set_content(re.sub(r"(?s)<script.*?</script>|<(link|img) [^>]*>", "", html))


def insert_fragments(html, pages):
    """Replace each placeholder that htmx loads with the page by its fragment from `pages`."""
    placeholder = r'<p [^>]*hx-get="([^"?]+)[^>]*hx-trigger="load".*?</p>'
    return re.sub(placeholder, lambda match: pages.get(match[1], ""), html, flags=re.DOTALL)


def test_pages_with_long_content_fit_phone(classroom):
    student = create_long_content(classroom)
    student_pages = render_pages(student)
    classroom.release_results()
    release_grades(classroom.get_viewer())
    student_pages["/c/pets/grade/"] = create_web_client(student).get("/c/pets/grade/").text
    assert LONG_URL in student_pages["/c/pets/grade/"]
    pages = {"student": student_pages, "instructor": render_pages(classroom.instructor)}

    overflows = {}
    with open_browser() as browser:
        page = browser.open_page(viewport=PHONE_VIEWPORT)
        for role, role_pages in pages.items():
            for path, html in role_pages.items():
                if html.startswith("<!doctype"):
                    show_without_scripts(page, insert_fragments(html, role_pages))
                    if elements := page.evaluate(FIND_OVERFLOW_SCRIPT):
                        overflows[role, path] = elements
        uncertainty_html = pages["instructor"]["/c/pets/manage/uncertainty/"]
        show_without_scripts(page, insert_fragments(uncertainty_html, pages["instructor"]))
        assert page.locator("td .range").last.is_visible()
        page.set_viewport_size(LAPTOP_VIEWPORT)
        low, _, high = (label.bounding_box() for label in page.locator(".interval-scale > span").all())
    assert overflows == {}
    assert high["x"] > low["x"] + low["width"]
    assert high["y"] == low["y"]
