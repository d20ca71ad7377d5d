"""A class of 300 from roster to Canvas file, by API and by browser, against an independent calculation."""

import csv
import io
import math
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from uuid import uuid4
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.api_journey import assert_json, format_time_from_now, make_digits_task, submit_and_wait
from tests.support.browser import list_accessibility_violations

# Students 0 to 239 are in teams of four, 240 to 279 work alone, and the last 20 never sign in.
TEAMS = [range(first, first + 4) for first in range(0, 240, 4)] + [[number] for number in range(240, 280)]
EXTENDED_TEAM, LATE_TEAM, REPORTING_TEAM, OVERRIDDEN_STUDENT, EXCUSED_STUDENT = 0, 1, 2, 299, 298
THRESHOLDS = {"Weak": "0.5", "Fair": "0.7", "Strong": "0.9"}
SCHEME = {
    "parts": [
        {"kind": "ladder", "title": "Baselines", "points": 80, "steps": [30, 60, 80], "interpolate": True},
        {"kind": "rank", "title": "Rank", "points": 3, "places": [2, 1]},
        {"kind": "team_item", "title": "Report", "points": 20},
    ]
}


class LargeCourse:
    """A course with a competition whose deadline passed an hour ago, after the teams submitted on time."""

    def __init__(self, site):
        self.site, self.task, self.slug = site, make_digits_task(), f"digits-{uuid4().hex[:8]}"
        self.route, self.rng = f"competitions/{self.slug}/", np.random.default_rng(0)
        self.emails = [f"student{number}@{self.slug}.example.edu" for number in range(300)]
        self.instructor_email = f"instructor@{self.slug}.example.edu"
        self.staff, *self.students = site.create_api_sessions(
            self.instructor_email, *self.emails[:280], instructor=True
        )
        self.private_scores, self.team_ids = {}, []
        self._create_competition()
        for number, (first, *teammates) in enumerate(TEAMS):
            team = assert_json(
                self.students[first].post(f"{self.route}teams/", json={"name": f"Team {number}"}), 201
            )
            self.team_ids.append(team["id"])
            for teammate in teammates:
                assert_json(
                    self.students[teammate].post(f"{self.route}teams/join/", json={"code": team["join_code"]})
                )
            if number != EXTENDED_TEAM:
                self.submit(number, error_rate=0.7 if number == LATE_TEAM else self.rng.uniform(0.02, 0.6))
        assert_json(self.staff.patch(self.route, json={"deadline": format_time_from_now(hours=-1)}))

    def _create_competition(self):
        course = {"slug": self.slug, "name": "Pattern Recognition", "time_zone": "Europe/Helsinki"}
        assert_json(self.staff.post("courses/", json=course), 201)
        roster = "Name,Email,Student number\n" + "".join(
            f"Student {number},{email},{number:06}\n" for number, email in enumerate(self.emails)
        )
        assert_json(self.staff.post(f"courses/{self.slug}/roster/", files={"file": ("roster.csv", roster)}))
        settings = {"course": self.slug, "slug": self.slug, "title": "Digits", "metric": "accuracy"}
        settings |= {"deadline": format_time_from_now(days=1), "late_days": 2}
        solution = ("solution.csv", self.task.solution.to_csv(index=False))
        assert_json(self.staff.post("competitions/", data=settings, files={"solution": solution}), 201)
        for name, threshold in THRESHOLDS.items():
            assert_json(
                self.staff.post(f"{self.route}baselines/", json={"name": name, "threshold": threshold}), 201
            )
        assert_json(self.staff.post(f"{self.route}publish/"))

    def get_first_member(self, team):
        return self.students[TEAMS[team][0]]

    def submit(self, team, error_rate):
        """Submit an LDA's predictions for `team`, with a share `error_rate` of them changed."""
        solution, is_changed = self.task.solution, self.rng.random(len(self.task.predicted)) < error_rate
        labels = np.where(is_changed, (self.task.predicted + 1) % 10, self.task.predicted)
        is_correct = (labels == solution["target"])[solution["Usage"] == "Private"]
        self.private_scores[team] = Fraction(int(is_correct.sum()), len(is_correct))
        content = pd.DataFrame({"Id": solution["Id"], "target": labels}).to_csv(index=False)
        assert submit_and_wait(self.get_first_member(team), self.slug, content)["status"] == "scored"

    def submit_after_deadline(self):
        self.submit(EXTENDED_TEAM, error_rate=0)
        self.submit(LATE_TEAM, error_rate=0)

    def release_results(self):
        assert_json(self.staff.patch(self.route, json={"late_days": 0}))
        assert_json(self.staff.post(f"{self.route}release/"))

    def calculate_expected_points(self):
        """Return the points by student number. This shares no code with the product."""
        # The sort is stable, so of equal scores the earlier submission ranks higher.
        ranked = sorted(
            (team for team in self.private_scores if team != LATE_TEAM),
            key=lambda team: -self.private_scores[team],
        )
        points = dict.fromkeys(range(300), 0)
        for team, score in self.private_scores.items():
            total = 0
            if score > Fraction("0.5"):
                total = min(30 + 150 * (score - Fraction("0.5")), 60 + 100 * (score - Fraction("0.7")), 80)
            total *= Fraction("0.9") if team == LATE_TEAM else 1
            total += dict(zip(ranked, (3, 2, 1), strict=False)).get(team, 0)
            total += Fraction("17.5") * Fraction("0.9") if team == REPORTING_TEAM else 0  # One day late.
            points |= dict.fromkeys(TEAMS[team], math.floor(total * 100 + Fraction(1, 2)) / 100)
        return points | {OVERRIDDEN_STUDENT: 55.5, EXCUSED_STUDENT: None}

    def assert_canvas_file(self, content):
        header, points_possible, *rows = csv.reader(io.StringIO(content.decode()))
        assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Digits"]
        assert (points_possible[0].strip(), float(points_possible[-1]), len(rows)) == (
            "Points Possible",
            100,
            300,
        )
        exported_points = {row[2]: None if row[-1] == "EX" else float(row[-1]) for row in rows}
        assert exported_points == {
            f"{number:06}": points for number, points in self.calculate_expected_points().items()
        }
        assert len(set(exported_points.values())) > 50


@pytest.fixture
def course(site):
    return LargeCourse(site)


def test_grading_by_api_matches_independent_calculation(course):
    staff, route = course.staff, course.route
    assert_json(staff.put(f"{route}scheme/", json=SCHEME))
    extension = {"team_id": course.team_ids[EXTENDED_TEAM], "reason": "Two members were ill"}
    assert_json(
        staff.post(f"{route}extensions/", json={**extension, "deadline": format_time_from_now(hours=1)}), 201
    )
    course.submit_after_deadline()

    reporter = course.get_first_member(REPORTING_TEAM)
    report = assert_json(
        reporter.post(f"{route}items/report/reports/", files={"file": ("ours.pdf", b"%PDF")}), 201
    )
    assert staff.get(f"{route}reports/{report['id']}/file/").content == b"%PDF"
    mark = {"points": 17.5, "feedback": "A clear ablation."}
    assert_json(staff.put(f"{route}items/report/marks/{course.team_ids[REPORTING_TEAM]}/", json=mark))
    enrolment_ids = {row["email"]: row["id"] for row in assert_json(staff.get(f"{route}grades/"))["results"]}
    for number, points in ((OVERRIDDEN_STUDENT, 55.5), (EXCUSED_STUDENT, None)):
        override = {"points": points, "reason": "Agreed in person"}
        assert_json(
            staff.put(f"{route}grades/{enrolment_ids[course.emails[number]]}/override/", json=override)
        )

    assert assert_json(staff.post(f"{route}grades/release/"), 409)["code"] == "results_not_released"
    assert_json(
        staff.post(f"{route}extensions/", json={**extension, "deadline": format_time_from_now()}), 201
    )
    course.release_results()
    assert assert_json(reporter.get(f"{route}grades/own/"))["grade"] is None
    assert_json(staff.post(f"{route}grades/release/"))

    expected = course.calculate_expected_points()
    rows = assert_json(staff.get(f"{route}grades/"))["results"]
    assert {row["email"]: row["points"] for row in rows} == {
        course.emails[number]: expected[number] for number in range(300)
    }
    own_grade = assert_json(reporter.get(f"{route}grades/own/"))["grade"]
    assert (own_grade["points"], own_grade["lines"][2]["feedback"]) == (
        expected[TEAMS[REPORTING_TEAM][0]],
        mark["feedback"],
    )
    course.assert_canvas_file(staff.get(f"{route}grades/export/?lms=canvas").content)


def test_grading_in_browser_matches_independent_calculation(course, site, browser):
    emails = [
        course.instructor_email,
        *(course.emails[TEAMS[team][0]] for team in (REPORTING_TEAM, LATE_TEAM)),
    ]
    staff, reporter, late_student = map(browser.open_page, site.create_sign_in_links(*emails))
    competition_url, violations = f"{site.url}/c/{course.slug}", []

    def click_button(page, name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow_links(page, *names):
        for name in names:
            page.get_by_role("link", name=name, exact=True).click()

    def assert_accessible_with_text(page, text):
        expect(page.get_by_text(text).first).to_be_visible()
        violations.extend(list_accessibility_violations(page))

    def grant_extension(*, is_confirmed=False, **delta):
        follow_links(staff, "Extensions")
        staff.get_by_label("Team or student").select_option(label=f"Team {EXTENDED_TEAM}")
        deadline = (datetime.now(UTC) + timedelta(**delta)).astimezone(ZoneInfo("Europe/Helsinki"))
        staff.get_by_label("New deadline").fill(f"{deadline:%Y-%m-%dT%H:%M}")
        staff.get_by_label("Reason").fill("Two members were ill")
        click_button(staff, "Grant the extension")
        if is_confirmed:
            click_button(staff, "Confirm")
        expect(staff.get_by_text("The extension is saved.")).to_be_visible()

    staff.goto(f"{competition_url}/manage/scheme/")
    for kind in ("Points for each baseline", "Bonus by rank", "Report, code or talk"):
        click_button(staff, f"+ {kind}")
    click_button(staff, "Remove part 1")
    expect(staff.get_by_role("heading", name="1. Points for each baseline")).to_be_visible()
    part_fields = [
        {"Points": "80", "Steps": "30, 60, 80"},
        {"Points for rank 1": "3", "Points for further ranks": "2, 1"},
    ]
    for number, fields in enumerate([*part_fields, {"Points": "20"}], start=1):
        for label, text in fields.items():
            staff.get_by_role("region", name=f"Part {number}").get_by_label(label, exact=True).fill(text)
    staff.get_by_label("Interpolate").check()
    click_button(staff, "Preview")
    assert_accessible_with_text(staff, "of 300 grades would change")
    click_button(staff, "Save the scheme")
    expect(staff.get_by_text("The scheme is saved.")).to_be_visible()

    grant_extension(hours=1)
    assert_accessible_with_text(staff, "Two members were ill")
    course.submit_after_deadline()

    reporter.goto(f"{competition_url}/grade/")
    report = {"name": "ours.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"}
    reporter.locator("input[type=file]").set_input_files(report)
    click_button(reporter, "Submit the file")
    assert_accessible_with_text(reporter, "Submitted ours.pdf.")

    follow_links(staff, "Marking")
    assert_accessible_with_text(staff, "1 submitted")
    staff.get_by_label("Find a student or team").fill(f"Team {REPORTING_TEAM}")
    staff.keyboard.press("Enter")
    follow_links(staff, f"Team {REPORTING_TEAM}")
    staff.get_by_label("Points, out of 20").fill("17.5")
    staff.get_by_label("Feedback").fill("A clear <b>ablation</b>.")
    click_button(staff, "Save")

    for number in (OVERRIDDEN_STUDENT, EXCUSED_STUDENT):
        staff.goto(f"{competition_url}/manage/gradebook/?q=student{number}@")
        follow_links(staff, f"Student {number}")
        if number == EXCUSED_STUDENT:
            staff.get_by_label("Excuse the student").check()
        else:
            staff.get_by_label("Points").fill("55.5")
        staff.get_by_label("Reason").fill("Agreed in person")
        click_button(staff, "Save the override")
        expect(staff.get_by_role("button", name="Remove the override")).to_be_visible()

    follow_links(staff, "Gradebook")
    assert_accessible_with_text(staff, "The private results must be released first.")
    grant_extension(minutes=-1, is_confirmed=True)
    course.release_results()
    follow_links(staff, "Gradebook")
    click_button(staff, "Release the grades")
    assert_accessible_with_text(staff, "which counts as 0")
    click_button(staff, "Confirm")
    follow_links(staff, "Export to your LMS")
    click_button(staff, "Prepare the file")
    assert_accessible_with_text(staff, "Every student on the roster is in the file.")
    with staff.expect_download() as download:
        follow_links(staff, "Download the file")
    course.assert_canvas_file(download.value.path().read_bytes())

    for page, team, text in (
        (reporter, REPORTING_TEAM, "A clear <b>ablation</b>."),
        (late_student, LATE_TEAM, "1 day late: 10% off"),
    ):
        page.goto(f"{competition_url}/grade/")
        assert_accessible_with_text(page, text)
        expect(page.locator("tfoot td")).to_have_text(
            f"{course.calculate_expected_points()[TEAMS[team][0]]:g}"
        )
    assert violations == []
