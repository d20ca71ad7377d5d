"""/healthz, /metrics and the status page."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from competition.common import storage
from competition.models import Lane, Submission
from heldout.models import Worker
from heldout.ops import health
from heldout.ops.heartbeats import record_heartbeat
from tests.support.classroom import create_api_client, create_web_client, make_file, make_predictions
from tests.support.site import find_free_port

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


@pytest.fixture(autouse=True)
def live_workers(db, monkeypatch):
    monkeypatch.setattr(health, "LOW_DISK_BYTES", 1)
    record_heartbeat(Lane.UPLOADS)
    for lane in (Lane.REQUESTS, Lane.BACKGROUND):
        Worker.objects.create(name=f"elsewhere:{lane}", lane=lane, seen_at=timezone.now())


def test_healthz_reports_queue_depth_oldest_wait_and_live_workers(classroom, client):
    student, now = classroom.add_student(), timezone.now()
    classroom.submit(student)
    for seconds in (30, 10):
        classroom.submit(student, at=now - timedelta(seconds=seconds), score=False)
    with time_machine.travel(now, tick=False):
        assert client.get("/healthz").json() == {
            "status": "ok",
            "problems": [],
            "queue_depth": 2,
            "oldest_wait_seconds": 30,
            "live_workers": 3,
        }
    with time_machine.travel(now + timedelta(minutes=1)):
        response = client.get("/healthz")
        page = create_web_client(classroom.instructor).get("/site/status/")
    assert (response.status_code, response.json()["status"], response.json()["live_workers"]) == (
        200,
        "degraded",
        0,
    )
    assert response.json()["problems"] == [
        "no_uploads_worker",
        "no_requests_worker",
        "no_background_worker",
        "long_wait",
    ]
    assert "No worker is running in the uploads lane." in page.text


def test_healthz_reports_redis_down(client, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{find_free_port()}"
    assert client.get("/healthz").json()["problems"] == ["redis_down"]


def test_full_disk_rejects_submission_and_degrades_health(classroom, client, monkeypatch):
    monkeypatch.setattr(storage, "RESERVED_BYTES", 2**60)
    response = create_api_client(classroom.add_student()).post(
        "/api/v1/competitions/pets/submissions/", {"file": make_predictions()}
    )
    assert (response.status_code, response.json()["code"]) == (507, "disk_full")
    assert not Submission.objects.exists()
    assert client.get("/healthz").json()["problems"] == ["low_disk"]


def test_metrics_require_token_and_report_queue(classroom, client, settings):
    student = classroom.add_student()
    classroom.submit(student)
    classroom.submit(student, content=make_file("nonsense"))
    classroom.submit(student, score=False)
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "right"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401

    text = client.get("/metrics", headers={"Authorization": "Bearer right"}).text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["heldout_queue_depth", "uploads"] == values["heldout_live_workers", "uploads"] == 1
    assert [values["heldout_recent_results", status] for status in ("scored", "invalid", "failed")] == [
        1,
        1,
        0,
    ]
    assert 0 < values["heldout_recent_wait_seconds", "median"] <= values["heldout_recent_wait_seconds", "p95"]
