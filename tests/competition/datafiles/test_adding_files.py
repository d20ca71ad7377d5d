"""Adding and replacing data files, and what students then download."""

import io
import pickle
import zipfile

import pytest

from competition.datafiles.services import add_data_file
from competition.scoring.data_checks import get_data_file_paths
from competition.submissions.selectors import get_submission_result
from tests.competition.lifecycle.helpers import add_file, create_draft, download_file
from tests.support.classroom import ANSWER_KEY_CSV, LABELS, create_web_client, make_file, run_workers

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("earlier_submission_count", [0, 1])
def test_class_only_in_training_file_is_scored_as_wrong(classroom, earlier_submission_count):
    student = classroom.add_student()
    for _ in range(earlier_submission_count):
        classroom.submit(student)
    add_data_file(classroom.get_viewer(), make_file("Id,Label\n100,cat\n101,dog\n102,ferret\n", "train.csv"))
    run_workers()
    ferrets = make_file("Id,Label\n" + "".join(f"{row},ferret\n" for row in range(len(LABELS))))
    submission = classroom.submit(student, content=ferrets)
    assert get_submission_result(classroom.get_viewer(student), submission).public_score == 0


def test_class_in_other_case_creates_no_answer_key_version(classroom):
    add_data_file(classroom.get_viewer(), make_file("Id,Label\n100,CAT\n101,DOG\n", "train.csv"))
    assert classroom.get_viewer().competition.solutions.count() == 1


def test_data_archive_reflects_replaced_file(classroom):
    client = create_web_client(classroom.add_student())
    for content in ("old", "new"):
        add_data_file(classroom.get_viewer(), make_file(content, "../notes.txt"))
        archive = zipfile.ZipFile(io.BytesIO(client.get("/c/pets/data.zip").getvalue()))
        assert archive.namelist() == ["notes.txt", "sample_submission.csv"]
        assert archive.read("notes.txt").decode() == content


def test_html_data_file_is_served_as_attachment(classroom):
    add_data_file(classroom.get_viewer(), make_file("<script>alert(1)</script>", "page.html"))
    response = create_web_client(classroom.add_student()).get("/c/pets/data/page.html")
    assert response["Content-Disposition"].startswith("attachment")
    assert response["Content-Type"] == "application/octet-stream"


def test_add_file_replaces_generated_file_only_with_replace_flag(draft_api):
    create_draft(draft_api)
    generated = download_file(draft_api, "train.csv")
    assert add_file(draft_api, "a,b\n", "train.csv").json()["code"] == "file_exists"
    assert download_file(draft_api, "train.csv") == generated
    assert add_file(draft_api, "a,b\n", "train.csv", replace=True).status_code == 201
    assert [add_file(draft_api, text, "notes.txt").status_code for text in ("old", "new")] == [201, 201]
    assert add_file(draft_api, "newer", "notes.txt", replace=False).status_code == 409


def test_files_page_reports_each_file_of_an_upload(classroom):
    uploads = [make_file("one", "a.txt"), make_file(ANSWER_KEY_CSV, "b.csv"), make_file("three", "c.txt")]
    client = create_web_client(classroom.instructor)
    page = client.post("/c/pets/manage/files/", {"files": uploads}, follow=True).text
    assert [text in page for text in ("Added a.txt", "Did not add b.csv", "Added c.txt")] == [True] * 3
    assert list(get_data_file_paths(classroom.competition)) == ["a.txt", "c.txt"]


def test_files_page_confirms_unchecked_file_in_published_competition(classroom):
    client, content = create_web_client(classroom.instructor), pickle.dumps(ANSWER_KEY_CSV)
    confirmation_page = client.post("/c/pets/manage/files/", {"files": make_file(content, "a.pkl")})
    assert ("Could not check" in confirmation_page.text, classroom.competition.files.count()) == (True, 0)
    client.post("/c/pets/manage/files/", {"files": make_file(content, "a.pkl"), "accept": "a.pkl"})
    assert classroom.competition.files.get().name == "a.pkl"


def test_files_page_confirms_replacing_file(classroom):
    add_data_file(classroom.get_viewer(), make_file("old", "a.txt"))
    client = create_web_client(classroom.instructor)
    assert (
        "Replace the existing a.txt"
        in client.post("/c/pets/manage/files/", {"files": make_file("new", "a.txt")}).text
    )
    assert client.get("/c/pets/data/a.txt").getvalue() == b"old"
    client.post("/c/pets/manage/files/", {"files": make_file("new", "a.txt"), "replace": "a.txt"})
    assert client.get("/c/pets/data/a.txt").getvalue() == b"new"
