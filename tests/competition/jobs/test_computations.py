"""Stored results: when they are reused, recomputed and deleted."""

import math
from datetime import timedelta
from typing import NamedTuple

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from competition.common.exceptions import ConflictError
from competition.common.storage import StorageUnavailableError, save_with_rollback
from competition.jobs.cleanup import delete_expired_jobs
from competition.jobs.computations import computation
from competition.jobs.exceptions import JobFailedError
from competition.jobs.files import JobFile, save_job_file
from competition.jobs.queue import REPLACED_RESULT_LIFETIME, RESULT_LIFETIME
from competition.models import Competition, DataFile, Job
from competition.privacy.redaction import filter_mentioned_students
from competition.privacy.services import erase_student
from tests.support.assertions import assert_raises_code

pytestmark = pytest.mark.both_databases

calls = []


class Description(NamedTuple):
    title: str
    value: float


@computation("Describing", version=lambda competition, _: competition.title)
def describe_competition(competition: Competition, value: float) -> Description:
    calls.append(competition.title)
    match competition.title:
        case "Conflict":
            raise ConflictError("conflict", "It conflicts.")
        case "Outage":
            raise StorageUnavailableError
        case "Changing":
            Competition.objects.update(title="Changed")
        case "Deleting":
            Competition.objects.update(title="Deleted")
            raise FileNotFoundError
        case "Missing":
            raise FileNotFoundError
    return Description(competition.title, value or math.inf)


@computation("Saving")
def save_files(competition: Competition) -> tuple[JobFile, str, str]:
    with (
        save_with_rollback("data", ContentFile(b"kept")) as referenced,
        save_with_rollback("data", ContentFile(b"lost")) as orphan,
    ):
        DataFile.objects.create(competition=competition, name="kept.txt", file=referenced, size=4)
    return save_job_file(b"result"), referenced, orphan


@pytest.fixture
def describe(classroom):
    calls.clear()

    def get_description(title, value=1.5):
        classroom.update_competition(title=title)
        viewer = classroom.get_viewer(classroom.instructor)
        return describe_competition.get_result(viewer, viewer.competition, value)

    return get_description


def travel_by(duration):
    return time_machine.travel(timezone.now() + duration)


def test_get_result_computes_once_for_each_version_and_argument(describe):
    results = [describe("First"), describe("First"), describe("Second"), describe("Second", 0)]
    assert results == [("First", 1.5), ("First", 1.5), ("Second", 1.5), ("Second", math.inf)]
    assert calls == ["First", "Second", "Second"]


def test_get_result_does_not_reuse_result_whose_inputs_changed_meanwhile(describe):
    describe("Changing")
    describe("Changing")
    assert calls == ["Changing", "Changing"]


def test_get_result_restarts_only_if_missing_file_is_no_longer_an_input(describe):
    assert describe("Deleting").title == "Deleted"
    with pytest.raises(FileNotFoundError):
        describe("Missing")
    assert calls == ["Deleting", "Deleted", "Missing"]


def test_find_previous_result_returns_latest_version_for_same_arguments(classroom, describe):
    describe("First")
    describe("Second")
    classroom.update_competition(title="Third")
    assert describe_competition.find_previous_result(classroom.competition, 1.5) == ("Second", 1.5)
    assert describe_competition.find_previous_result(classroom.competition, 2.5) is None


@pytest.mark.parametrize(
    ("title", "code", "status", "call_count"),
    [("Conflict", "conflict", 409, 1), ("Outage", "storage_unavailable", 503, 2)],
)
def test_get_result_stores_only_errors_that_inputs_cause(describe, title, code, status, call_count):
    for _ in range(2):
        with pytest.raises(JobFailedError) as raised:
            describe(title)
        assert (raised.value.code, raised.value.status) == (code, status)
    assert len(calls) == call_count


def test_delete_expired_jobs_keeps_only_latest_version(describe):
    for title in ("First", "Second", "Third"):
        describe(title)
    with travel_by(REPLACED_RESULT_LIFETIME + timedelta(seconds=1)):
        delete_expired_jobs()
    assert "Third" in Job.objects.get(title="Describing").result


def test_delete_expired_jobs_deletes_only_files_that_no_row_refers_to(classroom):
    viewer = classroom.get_viewer(classroom.instructor)
    result, referenced, orphan = save_files.get_result(viewer, viewer.competition)
    assert (default_storage.size(result.path), result.size) == (6, 6)
    with travel_by(RESULT_LIFETIME + timedelta(seconds=1)):
        delete_expired_jobs()
    assert list(map(default_storage.exists, (result.path, referenced, orphan))) == [False, True, False]
    assert not Job.objects.exists()


def test_erase_student_discards_stored_results(classroom, describe):
    student = classroom.add_student()
    describe("First")
    erase_student(classroom.get_viewer(classroom.instructor), student.enrolments.get().pk, "On request")
    assert not Job.objects.exclude(result="").exists()
    assert describe("First").title == "First"
    assert calls == ["First", "First"]


def test_filter_mentioned_students_ignores_stored_results(classroom):
    enrolments = list(classroom.add_student().enrolments.all())
    enrolments[0].name = "Zebulon Quillfeather"
    enrolments[0].email = enrolments[0].user.email = enrolments[0].user.name = ""
    course = classroom.competition.course
    Job.objects.create(course=course, timeout_seconds=1, result='["Zebulon Quillfeather"]')
    assert filter_mentioned_students(course, enrolments) == []


def test_get_result_reports_deleted_argument(classroom):
    viewer = classroom.get_viewer(classroom.instructor)
    with assert_raises_code("not_found"):
        describe_competition.get_result(viewer, Competition(pk=10**6), 1.0)
