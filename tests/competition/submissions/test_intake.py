"""A release waits for requests that were received in time, and nothing counts after it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone
from waitress.adjustments import Adjustments

from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import get_leaderboard
from competition.lifecycle.services import release_results
from competition.models import SubmissionTiming
from competition.models.intake import IntakeWatermark
from competition.submissions import intake
from competition.submissions.intake import publish_watermark, require_requests_complete, track_request
from competition.submissions.services import create_submission
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from heldout.server.request import TRACKED_ROUTES, RequestParser
from tests.grading.helpers import REPORT, offset_from_deadline, set_scheme
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, make_file, make_predictions, run_workers
from tests.support.routes import SERVED_ROUTES


class BlockingFile(ContentFile):
    """A file that cannot be read until `resume` is set."""

    def __init__(self, content):
        super().__init__(content, name="slow.csv")
        self.is_reading, self.resume = Event(), Event()

    def chunks(self, chunk_size=None):
        self.is_reading.set()
        assert self.resume.wait(60)
        return super().chunks(chunk_size)


@pytest.fixture(autouse=True)
def short_timeout(monkeypatch):
    monkeypatch.setattr(intake, "WAIT_TIMEOUT_SECONDS", 0.1)


def list_private_teams(classroom):
    return [row.team for row in get_leaderboard(classroom.get_viewer(), Split.PRIVATE).rows]


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_release_is_rejected_while_on_time_submission_is_being_stored():
    classroom, content = Classroom(), BlockingFile(make_predictions().read())
    student = classroom.add_student()

    def submit_file():
        try:
            return classroom.submit(student, content=content, score=False)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(submit_file)
        assert content.is_reading.wait(60)
        with assert_raises_code("still_receiving"):
            try:
                classroom.release_results()
            finally:
                content.resume.set()
    assert future.result().arrived == SubmissionTiming.ON_TIME
    run_workers()
    release_results(classroom.get_viewer())
    assert list_private_teams(classroom) == ["Student 1"]


@pytest.mark.parametrize(
    ("completed_offset_seconds", "heartbeat_age_seconds", "is_rejected"),
    [(-1, 0, True), (1, 0, False), (-1, 60, False)],
)
def test_release_waits_only_for_live_process_behind_the_deadline(
    classroom, completed_offset_seconds, heartbeat_age_seconds, is_rejected
):
    classroom.close_competition()
    IntakeWatermark.objects.create(
        process="elsewhere:1",
        completed_before=offset_from_deadline(classroom, seconds=completed_offset_seconds),
        seen_at=timezone.now() - timedelta(seconds=heartbeat_age_seconds),
    )
    if is_rejected:
        with assert_raises_code("still_receiving"):
            release_results(classroom.get_viewer())
    else:
        assert release_results(classroom.get_viewer()).released_at


def test_publish_watermark_stops_at_oldest_pending_request(db):
    received_at = timezone.now() - timedelta(seconds=5)
    with track_request(received_at), track_request(timezone.now()):
        publish_watermark()
        assert IntakeWatermark.objects.get().completed_before == received_at
    publish_watermark()
    assert IntakeWatermark.objects.get().completed_before > received_at


def test_nothing_counts_after_release_when_clock_steps_back(classroom):
    set_scheme(classroom, REPORT)
    student = classroom.add_student()
    classroom.close_competition()
    stale_viewer = classroom.get_viewer(student)
    classroom.release_results()
    release_grades(classroom.get_viewer())
    with time_machine.travel(offset_from_deadline(classroom, minutes=-5)):
        submission = create_submission(stale_viewer, make_predictions(), received_at=timezone.now())
        run_workers()
        with assert_raises_code("closed"):
            submit_report(
                classroom.get_viewer(student), "report", make_file("Report"), received_at=timezone.now()
            )
    assert submission.arrived == SubmissionTiming.PRACTICE
    assert list_private_teams(classroom) == []


def test_parser_tracks_submission_from_last_byte_until_closed(db):
    parser = RequestParser(Adjustments())
    request_line = b"POST /api/v1/competitions/pets/submissions/ HTTP/1.1\r\n"
    parser.received(request_line + b"Host: 127.0.0.1\r\nContent-Length: 2\r\n\r\n")
    parser.received(b"a")
    require_requests_complete(timezone.now())
    parser.received(b"b")
    with assert_raises_code("still_receiving"):
        require_requests_complete(timezone.now())
    parser.close()
    require_requests_complete(timezone.now())
    assert set(SERVED_ROUTES) >= TRACKED_ROUTES
