"""Run a competition from creation to release through the API of a running site."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score

from tests.support.site import wait_until


@dataclass
class ClassificationTask:
    """`solution` has the columns id, label and Usage. `predicted` is an LDA's labels for its rows."""

    files: dict
    solution: pd.DataFrame
    predicted: np.ndarray

    def make_predictions_csv(self):
        id_column, label = self.solution.columns[:2]
        return pd.DataFrame({id_column: self.solution[id_column], label: self.predicted}).to_csv(index=False)

    def compute_accuracy(self, usage):
        rows = (self.solution["Usage"] == usage).to_numpy()
        return accuracy_score(self.solution.iloc[rows, 1], self.predicted[rows])


def make_digits_task():
    """Return a task on scikit-learn's digits dataset."""
    table = (
        load_digits(as_frame=True).frame.sample(frac=1, random_state=0, ignore_index=True).rename_axis("Id")
    )
    train, test = table[:1200], table[1200:].drop(columns="target")
    usage = np.where(test.index % 3 == 0, "Public", "Private")
    solution = table[1200:][["target"]].assign(Usage=usage).reset_index()
    predicted = LinearDiscriminantAnalysis().fit(train[test.columns], train["target"]).predict(test)
    return ClassificationTask(
        {"train.csv": train.to_csv().encode(), "test.csv": test.to_csv().encode()}, solution, predicted
    )


def load_robot_terrain_task(real_data):
    directory = real_data / "robot-terrain"

    def load_features(name):
        windows = np.load(directory / name).astype(float)
        return np.hstack([windows.mean(axis=2), windows.std(axis=2)])

    model = LinearDiscriminantAnalysis().fit(
        load_features("X_train.npy"), pd.read_csv(directory / "y_train.csv")["Surface"]
    )
    solution = pd.read_csv(directory / "solution.csv")
    files = {name: (directory / name).read_bytes() for name in ("X_train.npy", "y_train.csv", "X_test.npy")}
    return ClassificationTask(files, solution, model.predict(load_features("X_test.npy"))[solution["Id"]])


def assert_json(response, status=200):
    """Assert that `response` has `status`, and return its JSON body."""
    assert response.status_code == status, response.text
    return response.json()


def format_time_from_now(**delta):
    return (datetime.now(UTC) + timedelta(**delta)).isoformat()


def open_competition(site, task, students=1, **settings):
    """Publish the task in a new course. Returns its slug, and API clients for the instructor and students."""
    slug = f"task-{uuid4().hex[:8]}"
    emails = [f"student{number}@{slug}.example.edu" for number in range(1, students + 1)]
    instructor, *enrolled = site.create_api_sessions(
        f"instructor@{slug}.example.edu", *emails, instructor=True
    )
    course = {"slug": slug, "name": "Pattern Recognition", "time_zone": "Europe/Helsinki"}
    assert_json(instructor.post("courses/", json=course), 201)
    for number, email in enumerate(emails, start=1):
        assert_json(
            instructor.post(f"courses/{slug}/people/", json={"email": email, "name": f"Student {number}"}),
            201,
        )
    fields = {"course": slug, "slug": slug, "title": "A task", "metric": "accuracy", "daily_limit": 5}
    fields |= {"deadline": format_time_from_now(days=7), **settings}
    solution = {"solution": ("solution.csv", task.solution.to_csv(index=False))}
    assert_json(instructor.post("competitions/", data=fields, files=solution), 201)
    for name, content in task.files.items():
        assert_json(instructor.post(f"competitions/{slug}/files/", files={"file": (name, content)}), 201)
    assert enrolled[0].get(f"competitions/{slug}/").status_code == 404
    assert_json(instructor.post(f"competitions/{slug}/publish/"))
    return slug, instructor, enrolled


def submit_and_wait(api, slug, content):
    """Submit `content`, and return the submission once it has a result."""
    route = f"competitions/{slug}/submissions/"
    created = assert_json(api.post(f"{route}?wait=30", files={"file": ("predictions.csv", content)}), 201)

    def get_finished_submission():
        submission = assert_json(api.get(f"{route}{created['id']}/?wait=30"))
        return submission["status"] not in ("queued", "scoring") and submission

    return wait_until(get_finished_submission, description="the score")


def run_api_journey(site, task):
    """Form a full team, submit an LDA's predictions, and check both leaderboards against scikit-learn."""
    slug, instructor, (first, *teammates, fifth) = open_competition(site, task, students=5)
    route = f"competitions/{slug}/"

    team = assert_json(first.post(f"{route}teams/", json={"name": "Fisher's four"}), 201)
    for teammate in teammates:
        assert (
            assert_json(teammate.post(f"{route}teams/join/", json={"code": team["join_code"]}))["id"]
            == team["id"]
        )
    assert (
        assert_json(fifth.post(f"{route}teams/join/", json={"code": team["join_code"]}), 409)["code"]
        == "team_full"
    )

    for name, content in task.files.items():
        assert first.get(f"{route}files/{name}").content == content
    assert (
        submit_and_wait(fifth, slug, first.get(f"{route}files/sample_submission.csv").content)["status"]
        == "scored"
    )
    submission = submit_and_wait(teammates[0], slug, task.make_predictions_csv())
    assert submission["public_score"] == round(task.compute_accuracy("Public"), 5)
    assert submission["private_score"] is None

    best, sample = assert_json(fifth.get(f"{route}leaderboard/"))["results"]
    assert (best["rank"], best["team"], best["entries"], best["baseline"]) == (1, "Fisher's four", 1, False)
    assert (best["score"], sample["rank"]) == (submission["public_score"], 2)
    assert assert_json(first.get(f"{route}leaderboard/?split=private"), 403)["code"] == "not_released"

    assert_json(instructor.patch(route, json={"deadline": format_time_from_now(seconds=-1)}))
    late = first.post(f"{route}submissions/", files={"file": task.make_predictions_csv()})
    assert assert_json(late, 403)["code"] == "closed"
    assert_json(instructor.post(f"{route}release/"))
    for api, digit_count in ((first, 5), (instructor, 12)):
        final = assert_json(api.get(f"{route}leaderboard/?split=private"))["results"][0]
        assert final["score"] == pytest.approx(task.compute_accuracy("Private"), abs=0.5 * 10**-digit_count)
