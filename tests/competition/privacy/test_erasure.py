"""Erasing one student or a whole course."""

import json
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection, models
from django.utils import timezone

from competition.accounts.services import add_verified_account
from competition.baselines.services import create_threshold_baseline
from competition.common import storage
from competition.common.exceptions import ServiceError
from competition.common.hooks import hooks
from competition.courses.enrolments import invite_person
from competition.exports.cloning import clone_competition, suggest_clone_deadline
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Submission, User
from competition.notifications.announcements import create_announcement
from competition.notifications.ical import get_calendar_feed_path
from competition.privacy.services import erase_student
from competition.privacy.text_fields import TEXT_FIELD_REGISTRY
from competition.submissions.moderation import void_submission
from competition.tasks import run_sweep
from competition.teams.extensions import grant_extension
from competition.teams.services import join_team, rename_team
from competition.teams.staff_services import grant_extra_submissions, move_student
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from grading.gradebook.snapshots import get_latest_release, read_released_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.saved_schemes.selectors import get_scheme
from grading.saved_schemes.serialization import parse_scheme
from grading.saved_schemes.services import save_scheme
from heldout.ops.backups.create import create_backup
from tests.support.classroom import (
    Classroom,
    create_api_client,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)
from tests.support.concurrency import run_concurrently

PERSONAL_DATA_MARKERS = ["zelda", "quixote", "0099887", "migraine"]
SCHEME_PARTS = [
    {"kind": "target", "title": "Board", "points": 90},
    {"kind": "team_item", "title": "Report", "points": 10},
]


def list_stored_files():
    return {path for path in (settings.DATA_DIR / "files").rglob("*") if path.is_file()}


@pytest.fixture
def find_personal_data(django_capture_on_commit_callbacks):
    """A function that runs `action`, and returns the markers in the database or in this test's files."""
    existing_files = list_stored_files()

    def find_markers(action=lambda: None):
        with django_capture_on_commit_callbacks(execute=True):
            action()
        rows = [list(model.objects.values()) for model in apps.get_models()]
        files = [path.read_bytes() for path in list_stored_files() - existing_files]
        stored_text = json.dumps([rows, files], default=str).lower()
        return [word for word in PERSONAL_DATA_MARKERS if word in stored_text]

    return find_markers


@pytest.fixture
def zelda(classroom, find_personal_data):
    """A student without teammates, whose personal data is in many tables."""
    enrolment = invite_person(classroom.staff, "zelda@example.edu", "Zelda Quixote")
    classroom.course.enrolments.filter(pk=enrolment.pk).update(student_number="0099887")
    user = add_verified_account("zelda@example.edu")
    save_scheme(classroom.get_viewer(), parse_scheme({"parts": SCHEME_PARTS}))
    create_threshold_baseline(classroom.get_viewer(), "Pass mark", 0.1, required=True)
    classroom.submit(user, public=9, private=30, description="By Zelda")
    classroom.submit(user, content=make_file("Zelda Quixote's CV", "zelda.csv"))
    set_override(classroom.get_viewer(), enrolment.pk, Decimal(50), "Migraine in the exam")
    create_announcement(classroom.get_viewer(), "Well done", "Zelda Quixote leads.")
    get_calendar_feed_path(classroom.get_viewer(user))
    return user


def grade_and_release(classroom, user):
    submit_report(
        classroom.get_viewer(user),
        "report",
        make_file("%PDF-1.4 by Zelda", "r.pdf"),
        received_at=timezone.now(),
    )
    set_mark(
        classroom.get_viewer(), "report", classroom.get_viewer(user).team.pk, Decimal(8), "Good work, Zelda"
    )
    classroom.release_results()
    release_grades(classroom.get_viewer())


def erase_user(classroom, user, reason="Zelda Quixote asked for it"):
    erase_student(classroom.staff, user.enrolments.get(course=classroom.course).pk, reason)


def list_private_ranks(classroom):
    return [
        (row.rank, row.team_id, row.score)
        for row in get_leaderboard(classroom.get_viewer(), Split.PRIVATE).rows
        if row.team_id
    ]


def test_erase_student_leaves_no_personal_data_and_keeps_ranks(classroom, zelda, find_personal_data):
    rename_team(classroom.get_viewer(zelda), "The Quixotes")
    classmate = classroom.add_student()
    classroom.submit(classmate)
    grade_and_release(classroom, zelda)
    before = list_private_ranks(classroom)
    assert find_personal_data() == PERSONAL_DATA_MARKERS
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    assert list_private_ranks(classroom) == before
    assert classroom.competition.audit_entries.filter(action="publish").exists()
    for page in ("/c/pets/manage/teams/", "/c/pets/manage/submissions/", "/courses/ml/audit-log/"):
        assert create_web_client(classroom.instructor).get(page).status_code == 200


def test_erase_student_keeps_teammate_submissions_extension_and_grade(classroom, zelda, find_personal_data):
    team, (teammate,) = classroom.add_team("Owls", size=1)
    join_team(classroom.get_viewer(zelda), team.join_code)
    classroom.update_competition(deadline=timezone.now() - timedelta(hours=1), late_days=2)
    classroom.submit(zelda, public=10, private=37)
    extended_deadline = timezone.now() + timedelta(days=1)
    grant_extension(
        classroom.get_viewer(), extended_deadline, "Migraine", enrolment_id=zelda.enrolments.get().pk
    )

    def get_ranks_and_points():
        points = hooks.grading.calculate_points(classroom.competition, classroom.competition.active_solution)
        return list_private_ranks(classroom), points[teammate.enrolments.get().pk]

    before = get_ranks_and_points()
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    assert get_ranks_and_points() == before
    assert (before[0], classroom.get_viewer(teammate).team.name) == ([(1, team.pk, 1.0)], "Owls")


@pytest.mark.parametrize("is_adopted", [False, True])
def test_erase_student_deletes_solo_report_after_join_unless_adopted(classroom, zelda, is_adopted):
    team, (teammate,) = classroom.add_team("Owls", size=1)
    solo_report = submit_report(
        classroom.get_viewer(zelda), "report", make_file("Solo"), received_at=timezone.now()
    )
    set_mark(classroom.get_viewer(), "report", solo_report.team_id, Decimal(4), "Weak, but you were ill")
    if not is_adopted:
        submit_report(classroom.get_viewer(teammate), "report", make_file("Team"), received_at=timezone.now())
    join_team(classroom.get_viewer(zelda), team.join_code)
    erase_user(classroom, zelda)
    response = create_web_client(teammate).get(f"/c/pets/grade/files/{solo_report.pk}/")
    assert response.status_code == (200 if is_adopted else 404)
    assert classroom.competition.marks.exists() == is_adopted
    assert team.reports.count() == 1


def test_erase_student_redacts_shared_feedback_and_released_grades(classroom, zelda, find_personal_data):
    team, (teammate,) = classroom.add_team("Owls", size=1)
    join_team(classroom.get_viewer(zelda), team.join_code)
    submit_report(
        classroom.get_viewer(teammate),
        "report",
        make_file("%PDF-1.4", "zelda.pdf"),
        received_at=timezone.now(),
    )
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(8), "Good plots, Zelda")
    classroom.release_results()
    release_grades(classroom.get_viewer())
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    assert "Good plots, [removed]" in create_web_client(teammate).get("/c/pets/grade/").text


def test_erase_student_renames_team_generated_from_former_name(classroom, zelda, find_personal_data):
    teammate = classroom.add_student()
    join_team(classroom.get_viewer(teammate), classroom.get_viewer(zelda).team.join_code)
    classroom.course.audit_entries.all().delete()
    classroom.competition.announcements.all().delete()
    User.objects.filter(pk=zelda.pk).update(name="Z", email="z@example.edu")
    zelda.enrolments.update(name="", email="z@example.edu")
    assert find_personal_data(lambda: erase_user(classroom, zelda, "They asked for it")) == []
    assert classroom.get_viewer(teammate).team.name.startswith("Anonymous")


def test_erase_student_redacts_first_name_in_rows_of_own_team(classroom, zelda, find_personal_data):
    team, _ = classroom.add_team("Zelda99 and me", size=1)
    other_team, (other_teammate,) = classroom.add_team("Owls", size=1)
    join_team(classroom.get_viewer(zelda), team.join_code)
    move_student(classroom.get_viewer(), zelda.pk, other_team.pk, "They fell out")
    submission = classroom.submit(
        other_teammate, content=make_file(make_predictions().read(), "zelda_v2.csv"), description="Zelda's"
    )
    grant_extra_submissions(classroom.get_viewer(), other_team.pk, 1, "Zelda has a migraine")
    grant_extra_submissions(classroom.get_viewer(), other_team.pk, 1, "The cluster was down")
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    submission.refresh_from_db()
    assert (submission.file_name, classroom.get_viewer(other_teammate).team.name) == (
        "[removed]_v2.csv",
        "Owls",
    )
    assert classroom.course.audit_entries.filter(reason="The cluster was down").exists()


def test_erase_student_keeps_account_used_in_another_course(classroom, zelda):
    other_classroom = Classroom("other", "other-pets")
    invite_person(other_classroom.staff, zelda.email)
    submission = other_classroom.submit(zelda, description="Mine")
    erase_user(classroom, zelda)
    submission.refresh_from_db()
    assert (submission.uploader, submission.description, submission.team.name) == (zelda, "Mine", str(zelda))


def test_erase_student_keeps_name_with_same_prefix(classroom):
    students = [classroom.add_student() for _ in range(12)]
    erase_user(classroom, students[0])
    entries = classroom.course.audit_entries.filter(action="people").order_by("pk")
    summaries = entries.values_list("summary", flat=True)
    assert (summaries[0], summaries[11]) == ("Added [removed] as student", "Added Student 12 as student")


def test_erase_student_rejects_staff(classroom):
    with pytest.raises(ServiceError, match="Only a student"):
        erase_user(classroom, classroom.add_assistant())


def test_erase_course_deletes_students_and_keeps_competition_cloneable(classroom, zelda, find_personal_data):
    classroom.add_baseline("Simple", 6, 20)
    assistant = classroom.add_assistant()
    client, url = create_api_client(classroom.instructor), "/api/v1/courses/ml/erase/"
    classroom.add_team("Owls")
    classroom.update_competition(description="Zelda Quixote collected the data.")
    classroom.competition.solutions.update(reason="Zelda found a wrong label.")
    fields = {"confirmation": "ml", "reason": "Retention period is over"}
    assert client.post(url, fields).data["code"] == "not_finished"
    grade_and_release(classroom, zelda)
    assert client.post(url, {**fields, "confirmation": "yes"}).data["code"] == "not_confirmed"
    assert find_personal_data() == PERSONAL_DATA_MARKERS
    assert find_personal_data(lambda: client.post(url, fields)) == []
    assert set(User.objects.all()) == {classroom.instructor, assistant}
    assert [entry.reason for entry in classroom.course.audit_entries.all()] == ["Retention period is over"]
    clone = clone_competition(
        classroom.get_viewer(), suggest_clone_deadline(classroom.competition)
    ).competition
    assert (clone.baselines.count(), len(get_scheme(clone).parts)) == (2, 2)


def test_erase_student_redacts_every_registered_field_in_its_course_only(classroom, zelda):
    classmate, other_classroom = classroom.add_student(), Classroom("other", "other-pets")
    classroom.submit(classmate)
    grant_extension(
        classroom.get_viewer(),
        timezone.now() + timedelta(days=9),
        "x",
        team_id=classroom.get_viewer(classmate).team.pk,
    )
    other_classroom.update_competition(description="Zelda Quixote")
    updated_queries = []
    for text_fields in TEXT_FIELD_REGISTRY:
        for name in f"{text_fields.remarks} {text_fields.reasons} {text_fields.content}".split():
            if row := text_fields.filter_rows(classroom.course).order_by("pk").last():
                text = "Ask Zelda Quixote"
                is_json = isinstance(text_fields.model._meta.get_field(name), models.JSONField)
                rows = text_fields.model.objects.filter(pk=row.pk)
                rows.update(**{name: [{"note": text}] if is_json else text})
                updated_queries.append(rows.values_list(name))
    erase_user(classroom, zelda)
    assert len(updated_queries) > 15
    assert [str(rows.query) for rows in updated_queries if "Zelda" in str(list(rows))] == []
    assert other_classroom.competition.description == "Zelda Quixote"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shared code with Zelda Quixote (zelda@example.edu)", "Shared code with [removed] ([removed])"),
        ("From Quixote, at zelda.quixote@mail.example.org", "From [removed], at [removed]"),
    ],
)
def test_erase_student_redacts_classmate_texts(classroom, zelda, find_personal_data, text, expected):
    classmate = classroom.add_student()
    submission, enrolment = classroom.submit(classmate, description=text), classmate.enrolments.get()
    set_override(classroom.get_viewer(), enrolment.pk, Decimal(70), text)
    set_mark(classroom.get_viewer(), "report", submission.team_id, Decimal(8), text)
    grade_and_release(classroom, zelda)
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    submission.refresh_from_db()
    released = read_released_grades(get_latest_release(classroom.competition))[enrolment.pk].grade
    audit_entry = classroom.course.audit_entries.filter(action="override").first()
    texts = {
        submission.description,
        enrolment.overrides.get().reason,
        released.lines[1].feedback,
        audit_entry.reason,
    }
    assert (texts, released.points) == ({expected}, 70)


def test_erase_student_keeps_scheme_valid_and_marks_attached(classroom, zelda, find_personal_data):
    title = "Review of the talk by Zelda Quixote"
    save_scheme(
        classroom.get_viewer(),
        parse_scheme({"parts": [SCHEME_PARTS[0], {**SCHEME_PARTS[1], "title": title}]}),
    )
    classmate = classroom.add_student()
    team_id = classroom.submit(classmate).team_id
    set_mark(classroom.get_viewer(), get_scheme(classroom.competition).items[0].key, team_id, Decimal(8), "")
    User.objects.filter(pk=zelda.pk).update(name="Team Item")
    assert find_personal_data(lambda: erase_user(classroom, zelda)) == []
    points = hooks.grading.calculate_points(classroom.competition, classroom.competition.active_solution)
    assert points == {classmate.enrolments.get().pk: 98}


def test_erase_student_keeps_teammate_audit_entry(classroom, zelda):
    teammate, team = classroom.add_student(), classroom.get_viewer(zelda).team
    join_team(classroom.get_viewer(teammate), team.join_code)
    submission = classroom.submit(teammate)
    void_submission(classroom.get_viewer(), submission.pk, "Trained on the test set")
    erase_user(classroom, zelda)
    entry = classroom.course.audit_entries.get(action="submission")
    assert entry.reason == "Trained on the test set"
    assert entry.summary == f"Voided submission {submission.pk} of “{classroom.get_viewer(teammate).team}”"


def test_erase_student_keeps_common_words_and_classmate_names(classroom):
    student, classmate = classroom.add_student(), classroom.add_student()
    for user, name in ((student, "Adam Okafor"), (classmate, "Ngozi Okafor")):
        user.enrolments.update(name=name)
        User.objects.filter(pk=user.pk).update(name=name)
    submission = classroom.submit(classmate, description="Adam optimiser, by Okafor. Thanks to Adam Okafor")
    erase_user(classroom, student)
    submission.refresh_from_db()
    assert submission.description == "Adam optimiser, by Okafor. Thanks to [removed]"


def test_erase_student_keeps_namesake_team_and_reasons(classroom, zelda):
    enrolment = invite_person(classroom.staff, "other@example.edu", "Zelda Quixote")
    namesake = add_verified_account("other@example.edu")
    name = classroom.submit(namesake).team.name
    set_override(classroom.get_viewer(), enrolment.pk, Decimal(60), "Regraded")
    erase_user(classroom, zelda)
    reasons = classroom.course.audit_entries.filter(action="override").values_list("reason", flat=True)
    assert (classroom.get_viewer(namesake).team.name, list(reasons)) == (name, ["Regraded", "[removed]"])


def test_sweep_deletes_queued_invalid_submission_of_erased_student(classroom, zelda, find_personal_data):
    classroom.submit(zelda, content=make_file("Zelda Quixote's second CV"), score=False)
    erase_user(classroom, zelda)
    run_workers()
    assert Submission.objects.filter(charged=False).count() == 1
    find_personal_data(run_sweep)
    assert not Submission.objects.filter(charged=False).exists()


def read_database_files():
    database = Path(connection.settings_dict["NAME"])
    # Closing any descriptor of the file would release this process's POSIX locks on it.
    return subprocess.run(["cat", database, f"{database}-wal"], capture_output=True).stdout.lower()


@pytest.mark.django_db(transaction=True)
def test_erase_student_purges_sqlite_files_and_later_backups(classroom, zelda, tmp_path):
    connection.cursor().execute("PRAGMA secure_delete = OFF")
    classroom.update_competition(description="Zelda Quixote " * 2000)
    classroom.update_competition(description="")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM competition_user").fetchone()
        erase_user(classroom, zelda)
        assert b"quixote" in read_database_files()
    run_sweep()
    create_backup(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as backup:
        stored = read_database_files() + b"".join(map(backup.read, backup.namelist())).lower()
    assert [word for word in PERSONAL_DATA_MARKERS if word.encode() in stored] == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("has_other_course", [False, True])
def test_submission_is_rejected_if_student_is_erased_during_upload(
    classroom, zelda, monkeypatch, has_other_course
):
    if has_other_course:
        invite_person(Classroom("other", "other-pets").staff, zelda.email)
    client, get_upload_name = create_api_client(zelda), storage.get_upload_name
    monkeypatch.setattr(
        storage, "get_upload_name", lambda file: erase_user(classroom, zelda) or get_upload_name(file)
    )
    response = client.post("/api/v1/competitions/pets/submissions/", {"file": make_predictions()})
    assert response.status_code == 404
    assert not classroom.competition.teams.filter(name__contains="Zelda").exists()


@pytest.mark.django_db(transaction=True)
def test_write_by_account_erased_in_mid_request_gets_conflict(classroom, zelda, monkeypatch):
    client = create_api_client(zelda)
    monkeypatch.setattr(
        "competition.notifications.api.get_calendar_feed_path",
        lambda viewer: erase_user(classroom, zelda) or get_calendar_feed_path(viewer),
    )
    assert client.get("/api/v1/courses/ml/calendar/").status_code == 409


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_erase_student_twice_during_submissions_acts_once(classroom, zelda):
    erase_zelda = partial(erase_student, classroom.staff, zelda.enrolments.get().pk, "They asked for it")
    submit = partial(classroom.submit, zelda, score=False, description="By Zelda")
    outcomes = run_concurrently([erase_zelda, erase_zelda, submit, submit, submit])
    assert set(outcomes[:2]) == {None, "not_found"}
    assert not Submission.objects.exclude(description="").exists()
