"""From an empty site to a scored leaderboard, in a browser, on real robot data."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score

from tests.support.browser_steps import click_control, drop_file, open_tab, sign_up
from tests.support.site import SINGLE_PROCESS, Site


def write_lda_predictions(data_directory, output_path):
    """Write an LDA's predictions to `output_path`, and return scikit-learn's public and private accuracy."""

    def load_features(name):
        signals = np.load(data_directory / name)
        return np.hstack([signals.mean(axis=2), signals.std(axis=2)])

    model = LinearDiscriminantAnalysis().fit(
        load_features("X_train.npy"), pd.read_csv(data_directory / "y_train.csv")["Surface"]
    )
    predicted = pd.Series(model.predict(load_features("X_test.npy")), name="Predicted").rename_axis("Id")
    predicted.rename("Surface").to_csv(output_path)
    joined = pd.read_csv(data_directory / "solution.csv").join(predicted, on="Id")
    splits = [joined[joined["Usage"] == usage] for usage in ("Public", "Private")]
    return [f"{accuracy_score(split['Surface'], split['Predicted']):.5f}" for split in splits]


def test_first_competition_from_sign_up_to_private_leaderboard(browser, real_data, tmp_path):
    data_directory, predictions_path = real_data / "robot-terrain", tmp_path / "lda.csv"
    public_score, private_score = write_lda_predictions(data_directory, predictions_path)
    with Site(tmp_path, **SINGLE_PROCESS) as site:
        instructor = browser.open_page()
        sign_up(instructor, site.read_sign_in_links()[0], "Instructor", "instructor@example.edu")
        click_control(instructor, "New course")
        instructor.get_by_label("Name").fill("Pattern Recognition")
        instructor.get_by_label("Time zone").select_option("Europe/Helsinki")
        click_control(instructor, "Create the course")
        open_tab(instructor, "People")
        course_code = instructor.locator(".figure").inner_text()

        open_tab(instructor, "Competitions")
        click_control(instructor, "New competition")
        click_control(instructor, "From a solution file")
        instructor.get_by_label("Title").fill("Robots")
        instructor.get_by_label("Solution file").set_input_files(data_directory / "solution.csv")
        click_control(instructor, "Create a draft")
        click_control(instructor, "Add the data files")
        data_file_names = ["X_train.npy", "y_train.csv", "X_test.npy", "groups.csv"]
        instructor.locator("input[type=file]").set_input_files(
            [data_directory / name for name in data_file_names]
        )
        click_control(instructor, "Upload")
        expect(instructor.get_by_text("Added groups.csv")).to_be_visible()
        click_control(instructor, "Settings")
        instructor.get_by_label("Rules").fill("Use **no** outside data.")
        click_control(instructor, "Save the settings")
        click_control(instructor, "Dashboard")
        click_control(instructor, "Publish")
        expect(instructor.get_by_text("Students can see it now")).to_be_visible()

        students = [browser.open_page() for _ in range(5)]
        for number, student in enumerate(students, start=1):
            sign_up(
                student, f"{site.url}/accounts/signup/", f"Student {number}", f"student{number}@example.edu"
            )
            student.get_by_label("Course code").fill(course_code.lower())
            click_control(student, "Join")
            student.get_by_role("link", name="Robots").click()
            open_tab(student, "Team")
            click_control(student, "I accept the rules")
            open_tab(student, "Team")
        first, *others, fifth = students
        first.get_by_label("Team name").fill("Wheels <b>&</b> gears")
        click_control(first, "Create the team")
        team_code = first.locator("#team-code").inner_text()
        for student in [*others, fifth]:
            student.get_by_label("Team code").fill(team_code)
            click_control(student, "Join")
            expect(student.get_by_text("is full" if student is fifth else "You are in")).to_be_visible()

        open_tab(first, "Data")
        with first.expect_download() as download:
            click_control(first, "X_test.npy")
        assert download.value.path().read_bytes() == (data_directory / "X_test.npy").read_bytes()

        open_tab(first, "Submit")
        first.evaluate("window.notReloaded = true")
        drop_file(first, "short.csv", b"Id,Surface\n0,lava\n")
        click_control(first, "Submit", role="button")
        expect(first.locator("#result")).to_contain_text("are missing")
        expect(first.locator("#result")).to_contain_text("lava")
        drop_file(first, "lda.csv", predictions_path.read_bytes())
        click_control(first, "Submit", role="button")
        expect(first.locator("#result .figure")).to_have_text(public_score)
        expect(first.locator("#sidebar .figure")).to_have_text("4")
        assert first.evaluate("window.notReloaded")
        click_control(first, "Select")
        expect(first.get_by_role("button", name="Selected")).to_be_visible()

        open_tab(others[0], "Leaderboard")
        expect(others[0].locator("tr.own")).to_contain_text("Wheels <b>&</b> gears")
        expect(others[0].locator("tr.own")).to_contain_text(public_score)
        assert private_score not in others[0].content()

        click_control(instructor, "Settings")
        instructor.get_by_label("Deadline", exact=True).fill("2020-01-01T12:00")
        click_control(instructor, "Save the settings")
        click_control(instructor, "Confirm")
        click_control(instructor, "Dashboard")
        click_control(instructor, "Release the results")
        expect(instructor.get_by_text("Released the private results")).to_be_visible()
        expect(others[0].locator("tr.own")).to_contain_text(private_score)
