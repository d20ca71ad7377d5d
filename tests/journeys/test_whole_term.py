"""A whole term in the browser: from an empty site and one labelled table to a grade file for the LMS."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from tests.support.browser import list_accessibility_violations
from tests.support.browser_steps import click_control, download_file, drop_file, open_tab, sign_up
from tests.support.site import SINGLE_PROCESS, Site

ROSTER_CSV = b"Name;Email\nStudent 1;student1@example.edu\nStudent 2;student2@example.edu\n"


@pytest.fixture
def labelled_table(tmp_path):
    data = load_breast_cancer(as_frame=True)
    data.data.assign(Label=data.target_names[data.target]).to_csv(tmp_path / "tumours.csv", index_label="Id")
    return tmp_path / "tumours.csv"


def test_whole_term_from_empty_site_to_lms_export(browser, labelled_table, tmp_path):
    with Site(tmp_path, **SINGLE_PROCESS) as site:
        instructor, student = browser.open_page(), browser.open_page(timezone_id="Asia/Tokyo")
        sign_up(instructor, site.read_sign_in_links()[0], "Instructor", "instructor@example.edu")
        set_up_competition(instructor, labelled_table)
        invitation = import_roster(instructor)
        sign_up(student, invitation, "Student 1", "student1@example.edu")
        download_data_and_submit(student)
        announce_freeze_and_grant_submissions(instructor, student)
        release_results_and_grades(instructor)
        read_debrief_and_grade(student)
        gradebook = export_grades(instructor)
    assert gradebook.iloc[:, :2].to_numpy().tolist() == [
        ["student1@example.edu", 100],
        ["student2@example.edu", 0],
    ]


def set_up_competition(instructor, table):
    click_control(instructor, "New course")
    instructor.get_by_label("Name").fill("Machine Learning")
    click_control(instructor, "Create the course")
    click_control(instructor, "Create a competition")
    instructor.get_by_label("Title").fill("Tumours")
    instructor.get_by_label("Labelled table").set_input_files(table)
    expect(instructor.get_by_label("Column to predict")).to_have_value("Label")
    instructor.get_by_label("Metric").select_option("f1")
    instructor.get_by_label("worst area").check()
    instructor.get_by_label("Description").fill("Tell **which** tumours are malignant.")
    click_control(instructor, "Create a draft")
    expect(instructor.locator("#errors")).to_contain_text("positive")
    assert list_accessibility_violations(instructor) == []
    instructor.get_by_label("Positive class").fill("malignant")
    click_control(instructor, "Create a draft")

    click_control(instructor, "Add baselines")
    models = instructor.locator("input[name=models]:enabled")
    expect(models.first).to_be_visible()
    for model in models.all():
        model.set_checked(model.input_value() == "majority")
    click_control(instructor, "Train")
    expect(instructor.locator("#baselines")).to_contain_text("The most common class", timeout=180_000)
    click_control(instructor, "Scheme")
    click_control(instructor, "Save the scheme")
    click_control(instructor, "Review and publish")
    click_control(instructor, "Publish")
    expect(instructor.get_by_text("Students can see it now")).to_be_visible()


def import_roster(instructor):
    """Import the roster, and return the first student's invitation link."""
    dashboard_url = instructor.url
    click_control(instructor, "Enrol your students")
    click_control(instructor, "Import a roster")
    drop_file(instructor, "roster.csv", ROSTER_CSV)
    click_control(instructor, "Import", role="button")
    expect(instructor.get_by_text("Imported the roster")).to_be_visible()
    links = pd.read_csv(download_file(instructor, "Download the links"), index_col="Email")["Link"]
    instructor.goto(dashboard_url)
    return links["student1@example.edu"]


def download_data_and_submit(student):
    student.get_by_role("link", name="Tumours").click()
    expect(student.locator(".deadline")).to_contain_text("your time")
    expect(student.locator(".prose strong")).to_have_text("which")
    open_tab(student, "Data")
    train, test = (
        pd.read_csv(download_file(student, name), index_col="Id") for name in ("train.csv", "test.csv")
    )
    assert "worst area" not in train
    model = RandomForestClassifier(30, random_state=0).fit(train[test.columns], train["Label"])
    sample = download_file(student, "sample_submission.csv").read()
    predictions = pd.Series(model.predict(test), test.index, name="Label").to_csv().encode()

    open_tab(student, "Submit")
    drop_file(student, "forest.csv", predictions)
    click_control(student, "Only check the file")
    expect(student.locator("#result")).to_contain_text("is valid")
    for name, content in {"sample.csv": sample, "forest.csv": predictions}.items():
        drop_file(student, name, content)
        click_control(student, "Submit", role="button")
        expect(student.locator("#result")).to_contain_text(f"{name} has a public score")
    expect(student.locator("#sidebar .figure")).to_have_text("3")
    expect(student.locator("#sidebar li.done")).to_contain_text("Majority")
    expect(student.locator(".chart canvas")).to_be_visible()


def announce_freeze_and_grant_submissions(instructor, student):
    click_control(instructor, "Announcements")
    instructor.get_by_label("Title").fill("The leaderboard freezes today")
    click_control(instructor, "Post")
    click_control(instructor, "Leaderboards")
    instructor.get_by_label("Reason").fill("For suspense")
    click_control(instructor, "Freeze now")
    click_control(instructor, "Teams")
    click_control(instructor, "Student 1")
    grant_form = instructor.locator("form", has=instructor.get_by_role("button", name="Grant"))
    grant_form.locator("input[type=number]").fill("2")
    grant_form.get_by_label("Reason").fill("The cluster was down")
    click_control(instructor, "Grant")
    click_control(instructor, "Audit log")
    expect(instructor.get_by_text("The cluster was down")).to_be_visible()

    open_tab(student, "Overview")
    expect(student.get_by_text("The leaderboard freezes today")).to_be_visible()
    open_tab(student, "Leaderboard")
    expect(student.get_by_text("Later ones still count")).to_be_visible()
    open_tab(student, "Submit")
    expect(student.locator("#sidebar .figure")).to_have_text("5")


def release_results_and_grades(instructor):
    click_control(instructor, "Settings")
    instructor.get_by_label("Deadline", exact=True).fill("2020-01-01T12:00")
    click_control(instructor, "Save the settings")
    click_control(instructor, "Confirm")
    click_control(instructor, "Dashboard")
    click_control(instructor, "Release the results")
    open_tab(instructor, "Manage")
    click_control(instructor, "Gradebook")
    click_control(instructor, "Release the grades")
    expect(instructor.get_by_text("Released on")).to_be_visible()


def read_debrief_and_grade(student):
    student.reload()
    open_tab(student, "Debrief")
    expect(student.get_by_text("malignant").first).to_be_visible()
    open_tab(student, "Grade")
    expect(student.locator("section", has_text="Your grade")).to_contain_text("100")


def export_grades(instructor):
    click_control(instructor, "Export to your LMS")
    instructor.locator("[name=lms]").select_option("moodle")
    click_control(instructor, "Prepare the file")
    return pd.read_csv(download_file(instructor, "Download the file"))
