"""A small site as one release stored it, which every later release must open.

`python -m tests.upgrade.release_fixture build` adds this release's site to `releases/`. Never change an
earlier one. With `show`, it migrates the site in HELDOUT_DATA_DIR and prints its results.
"""

import json
import os
import sys
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

lazy from django.db import connection

from heldout.environment import set_up_django
lazy from competition.datafiles.services import add_data_file
lazy from competition.models import ApiToken, User
lazy from competition.submissions.final_selection import set_final_selection
lazy from grading.gradebook.overrides import set_override
lazy from grading.gradebook.releases import release_grades
lazy from grading.marking.services import set_mark
lazy from grading.saved_schemes.selectors import get_scheme
lazy from grading.saved_schemes.services import save_scheme
lazy from grading.schemes.presets import build_presets
lazy from heldout.ops.backups.create import create_backup
lazy from tests.support.classroom import Classroom, create_api_client, make_file

RELEASES = Path(__file__).parent / "releases"
LEADERBOARD_COLUMNS = ("rank", "team", "score", "entries", "baseline", "submitted_at")


def populate_site():
    classroom = Classroom()
    add_data_file(classroom.get_viewer(), make_file("Id,Weight\n100,4.2\n101,30.5\n", "train.csv"))
    classroom.add_baseline("Simple", 5, 20, required=True)
    classroom.add_baseline("Strong", 8, 30)
    save_scheme(classroom.get_viewer(), build_presets(classroom.competition.deadline)["ladder"].scheme)
    owls, (owl, _) = classroom.add_team("Pöllöt")
    _, (fox,) = classroom.add_team("Foxes", size=1)
    solo_student, absent_student = classroom.add_student(), classroom.add_student()
    selected = classroom.submit(owl, 6, 35)
    for user, public, private in [(owl, 9, 25), (owl, 8, 26), (fox, 9, 31), (solo_student, 4, 10)]:
        classroom.submit(user, public, private)
    classroom.submit(fox, content=make_file("Id,Label\n0,cat\n"))
    set_final_selection(classroom.get_viewer(owl), selected.pk, True)
    classroom.release_results()
    code_item = next(part for part in get_scheme(classroom.competition).parts if part.title == "Code")
    set_mark(classroom.get_viewer(), code_item.key, owls.pk, Decimal("1.75"), "Tidy.")
    set_override(classroom.get_viewer(), absent_student.enrolments.get().pk, None, "On leave")
    release_grades(classroom.get_viewer())


def collect_results():
    """Return what the API gives the instructor, reduced to the fields that scripts rely on."""
    api = create_api_client(User.objects.get(is_operator=True))

    def send_get(path):
        return api.get(f"/api/v1/competitions/pets/{path}", headers={"Host": "localhost"})

    def list_rows(path, *columns):
        return [[row[column] for column in columns] for row in send_get(path).json()["results"]]

    submissions = list_rows("submissions/", "id", "status", "received_at", "picked")
    return {
        "public": list_rows("leaderboard/", *LEADERBOARD_COLUMNS),
        "private": list_rows("leaderboard/?split=private", *LEADERBOARD_COLUMNS),
        "grades": list_rows("grades/", "email", "team", "points"),
        "uploads": submissions,
        "files": [
            send_get(path).getvalue().decode()
            for path in ("files/train.csv", f"submissions/{submissions[0][0]}/file/")
        ],
    }


def build_fixture():
    output_directory = RELEASES / version("heldout")
    output_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as directory:
        os.environ.pop("DATABASE_URL", None)
        os.environ.pop("HELDOUT_S3_BUCKET", None)
        os.environ["HELDOUT_DATA_DIR"] = directory
        set_up_django(migrate=True)
        populate_site()
        (output_directory / "results.json").write_text(
            json.dumps(collect_results(), ensure_ascii=False) + "\n"
        )
        ApiToken.objects.all().delete()
        create_backup(output_directory / "backup.zip")
        write_data_directory(Path(directory), output_directory / "data-folder.zip")


def write_data_directory(directory, output_path):
    connection.close()
    with ZipFile(output_path, "w", ZIP_DEFLATED) as archive:
        for path in sorted(directory.rglob("*")):
            if path.name != "secret_key":
                archive.write(path, path.relative_to(directory))


def print_results():
    set_up_django(migrate=True)
    print(json.dumps(collect_results()))


if __name__ == "__main__":
    {"build": build_fixture, "show": print_results}[sys.argv[1]]()
