"""A whole term as one release stored it, with the API's responses at its end and the client's source.

`python -m tests.upgrade.term_fixture build` adds this release's term to `terms/`. Never change an earlier
one. With `replay FILE`, it migrates the site in HELDOUT_DATA_DIR, repeats the requests that FILE records, and
prints the responses.
"""

import hashlib
import json
import os
import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import time_machine
lazy from icalendar import Calendar
lazy from rest_framework.test import APIClient

from heldout.environment import set_up_django
from tests.upgrade.release_fixture import write_data_directory
lazy from competition.accounts.services import add_verified_account
lazy from competition.accounts.tokens import create_token
lazy from heldout.ops.backups.create import create_backup
lazy from tests.support.classroom import ANSWER_KEY_CSV, make_file, make_predictions, run_workers
lazy from tests.support.training_data import make_table_dataset, train_all_in_process

TERMS = Path(__file__).parent / "terms"
CLIENT_SOURCE_PATTERNS = [
    "heldout/__*__.py",
    "heldout/client/*.py",
    "heldout/cli/_*.py",
    *(
        f"heldout/cli/{name}.py"
        for name in ("check", "download", "leaderboard", "login", "submissions", "submit")
    ),
]
START = datetime(2026, 9, 1, 9, tzinfo=UTC)
DEADLINE = START + timedelta(days=10)
END = START + timedelta(days=30)
SCHEME = {
    "parts": [
        {"kind": "target", "title": "Baseline", "points": 40},
        {"kind": "checkpoint", "title": "Checkpoint", "points": 10, "due": "2026-09-05T09:00:00Z"},
        {"kind": "team_item", "title": "Report", "points": 30, "due": "2026-09-13T09:00:00Z"},
        {"kind": "student_item", "title": "Exam", "points": 20},
    ]
}


class ApiAccount:
    """One user's API requests, all sent with the same token."""

    def __init__(self, token):

        self.token = token
        self.client = APIClient(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})

    def send_request(self, method, path, **data):
        has_file = any(hasattr(value, "read") for value in data.values())
        options = {} if method == "get" else {"format": "multipart" if has_file else "json"}
        url = path if path.startswith("/") else f"/api/v1/{path}"
        response = getattr(self.client, method)(url, data, **options)
        assert response.status_code < 300, (path, response.status_code, response.getvalue())
        return response

    def post(self, path, **data):
        return self.send_request("post", path, **data).data

    def read_response(self, path):
        """Return JSON as it is, a calendar's event ids and start times, or the digest of a file."""
        response = self.send_request("get", path)
        if "json" in response["Content-Type"]:
            return response.json()
        if path.endswith(".ics"):
            events = Calendar.from_ical(response.content).events
            return {str(event["uid"]): event.start.isoformat() for event in events}
        return hashlib.sha256(response.getvalue()).hexdigest()


def create_account(email, **options):

    return ApiAccount(create_token(add_verified_account(email, **options), "Laptop")[1])


def create_competition(instructor, slug, solution, files, **settings):

    settings |= {"course": "ml", "slug": slug, "title": slug.title(), "deadline": DEADLINE.isoformat()}
    instructor.post("competitions/", solution=make_file(solution), metric="accuracy", **settings)
    for name, content in files.items():
        instructor.post(f"competitions/{slug}/files/", file=make_file(content, name))
    instructor.post(f"competitions/{slug}/publish/")


def simulate_term(clock):
    """Run the term through the API, and return each account by name."""
    names = ["ada", "bo", "cy", "di", "eli", "fay", "gus"]
    instructor = create_account("instructor@example.edu", can_teach=True)
    instructor.post("courses/", slug="ml", name="Machine learning", time_zone="Europe/Helsinki")
    roster = "name,email\n" + "".join(f"{name.title()} Öst,{name}@example.edu\n" for name in names)
    instructor.post("courses/ml/roster/", file=make_file(roster))
    students = {name: create_account(f"{name}@example.edu") for name in names}
    ada, bo, cy, di, eli, fay, _ = students.values()
    people = instructor.read_response("courses/ml/people/")["results"]
    enrolment_ids = {person["email"].partition("@")[0]: person["id"] for person in people}

    def submit_predictions(student, public, private, slug="pets"):
        clock.shift(timedelta(minutes=1))
        submission = student.post(f"competitions/{slug}/submissions/", file=make_predictions(public, private))
        run_workers()
        return submission

    def submit_report(student, text):
        clock.shift(timedelta(minutes=1))
        student.post("competitions/pets/items/report/reports/", file=make_file(text, "report.txt"))

    def set_mark(item, owner_id, points, feedback=""):
        clock.shift(timedelta(minutes=1))
        path = f"competitions/pets/items/{item}/marks/{owner_id}/"
        instructor.send_request("put", path, points=points, feedback=feedback)

    # `pets` has every kind of record, `signals` a trained baseline, and `open` no required baseline.
    training_file = {"train.csv": "Id,Weight,Label\n100,4.2,cat\n101,30.5,dog\n"}
    create_competition(instructor, "pets", ANSWER_KEY_CSV, training_file, late_days=3, rules="Be fair.")
    create_competition(instructor, "open", ANSWER_KEY_CSV, training_file)
    table = make_table_dataset()
    create_competition(instructor, "signals", table.solution, table.files)
    instructor.post("competitions/signals/baselines/", name="LDA", model="lda", required=True)
    train_all_in_process()
    instructor.post("competitions/signals/baselines/", name="Half", threshold=0.5)
    instructor.post(
        "competitions/pets/baselines/", name="Simple", file=make_predictions(5, 20), required=True
    )
    for name, threshold in [("Low", 0.3), ("Middle", 0.6), ("High", 0.95)]:
        instructor.post("competitions/open/baselines/", name=name, threshold=threshold)
    instructor.send_request("put", "competitions/pets/scheme/", **SCHEME)
    instructor.post("competitions/pets/announcements/", title="Welcome", body="Read the *rules*.")
    for student in students.values():
        student.post("competitions/pets/rules/accept/")

    owls = ada.post("competitions/pets/teams/", name="Pöllöt")
    foxes = bo.post("competitions/pets/teams/", name="Foxes")
    for student in (cy, fay):
        student.post("competitions/pets/teams/join/", code=foxes["join_code"])
    selected = submit_predictions(ada, 6, 35)
    for student, public, private in [(ada, 9, 25), (bo, 8, 26), (di, 4, 10)]:
        submit_predictions(student, public, private)
    submit_predictions(ada, 8, 30, "open")
    ada.send_request("patch", f"competitions/pets/submissions/{selected['id']}/", picked=True)
    submit_report(bo, "The Foxes' report")
    set_mark("report", foxes["id"], 21, "Clear, but short.")
    fay.post("competitions/pets/teams/leave/")
    bo.post("competitions/pets/teams/merge/", code=owls["join_code"])

    extended = (DEADLINE + timedelta(days=2)).isoformat()
    instructor.post(
        "competitions/pets/extensions/", enrolment_id=enrolment_ids["eli"], deadline=extended, reason="Ill"
    )
    clock.move_to(DEADLINE + timedelta(hours=30))
    submit_predictions(eli, 9, 31)
    submit_predictions(di, 8, 29)
    clock.move_to(DEADLINE + timedelta(days=3))
    for student, points in [(eli, 27), (di, 15)]:
        submit_report(student, "A report")
        set_mark("report", student.read_response("competitions/pets/teams/own/")["id"], points)
    set_mark("exam", enrolment_ids["ada"], 17.5)
    override = f"competitions/pets/grades/{enrolment_ids['gus']}/override/"
    instructor.send_request("put", override, points=None, reason="On leave")

    clock.move_to(END)
    for slug in ("pets", "open"):
        instructor.post(f"competitions/{slug}/release/")
        instructor.post(f"competitions/{slug}/grades/release/")
    return {"instructor": instructor, **students}


def list_requests(accounts):
    """Return the paths to record, by the name of the account that reads them."""
    instructor, pets = accounts["instructor"], "competitions/pets"
    paths = [
        f"competitions/{slug}/{path}"
        for slug in ("pets", "open", "signals")
        for path in ("", "leaderboard/", "leaderboard/?split=private", "baselines/", "files/train.csv")
    ]
    paths += [f"competitions/{slug}/grades/" for slug in ("pets", "open")]
    paths += ["courses/ml/grades/", "courses/ml/people/", f"{pets}/grades/release/"]
    list_names = ("scheme", "submissions", "teams", "extensions", "announcements", "items/report/marks")
    paths += [f"{pets}/{name}/" for name in list_names]
    for row in instructor.read_response(f"{pets}/items/report/marks/")["results"]:
        paths.append(f"{pets}/reports/{row['report']['id']}/file/")
    requests = {"instructor": paths}
    for name in accounts.keys() - {"instructor"}:
        feed = accounts[name].read_response("courses/ml/calendar/")["link"].partition("localhost")[2]
        requests[name] = ["tokens/", f"{pets}/grades/own/", "competitions/open/grades/own/", feed]
    return requests


def record_responses(token, paths):
    account = ApiAccount(token)
    return {"token": token, "responses": {path: account.read_response(path) for path in paths}}


def read_client_sources():
    """Return the source of the client and of its commands, by path."""
    root = Path(__file__).parents[2]
    paths = sorted(path for pattern in CLIENT_SOURCE_PATTERNS for path in root.glob(pattern))
    return {path.relative_to(root).as_posix(): path.read_text() for path in paths}


def build_fixture():
    output_directory = TERMS / version("heldout")
    output_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as directory, time_machine.travel(START) as clock:
        os.environ.pop("DATABASE_URL", None)
        os.environ.pop("HELDOUT_S3_BUCKET", None)
        os.environ["HELDOUT_DATA_DIR"] = directory
        set_up_django(migrate=True)

        accounts = simulate_term(clock)
        requests = sorted(list_requests(accounts).items())
        recorded = {name: record_responses(accounts[name].token, paths) for name, paths in requests}
        instructor = accounts["instructor"]
        schema = instructor.send_request("get", "schema/", format="json").json()
        documents = {"responses.json": recorded, "openapi.json": schema, "client.json": read_client_sources()}
        for name, content in documents.items():
            (output_directory / name).write_text(json.dumps(content, ensure_ascii=False) + "\n")
        for slug in ("pets", "signals"):
            bundle = instructor.send_request("get", f"competitions/{slug}/export/bundle.zip")
            (output_directory / f"bundle-{slug}.zip").write_bytes(bundle.getvalue())
        create_backup(output_directory / "backup.zip")
        write_data_directory(Path(directory), output_directory / "data-folder.zip")


def replay_requests(path):
    with time_machine.travel(END + timedelta(hours=1)):
        set_up_django(migrate=True)
        recorded = json.loads(Path(path).read_text())
        replayed = {
            name: record_responses(account["token"], account["responses"])
            for name, account in recorded.items()
        }
    print(json.dumps(replayed))


if __name__ == "__main__":
    # Calendar event ids are derived from the secret key.
    os.environ["HELDOUT_SECRET_KEY"] = "the upgrade fixture's key, which protects nothing" * 2
    {"build": build_fixture, "replay": replay_requests}[sys.argv[1]](*sys.argv[2:])
