"""Creating submissions: idempotency keys, the size limit, and cleanup after a rejection."""

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from competition.models import Team
from tests.support.assertions import assert_raises_code
from tests.support.classroom import make_file, make_predictions

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def test_rejected_or_repeated_submission_leaves_no_file_or_team(classroom):
    student, directory = classroom.add_student(), f"submissions/{classroom.competition.pk}"
    first = classroom.submit(student, idempotency_key="a")
    files = default_storage.listdir(directory)[1]
    assert classroom.submit(student, idempotency_key="a") == first
    with assert_raises_code("idempotency_key_reused"):
        classroom.submit(student, content=make_predictions(public=9), idempotency_key="a")
    classroom.close_competition()
    with assert_raises_code("closed"):
        classroom.submit(classroom.add_student())
    assert default_storage.listdir(directory)[1] == files
    assert Team.objects.count() == 1


def test_submit_page_idempotency_key_applies_per_file(classroom, client):
    client.force_login(classroom.add_student())
    redirect_urls = [
        client.post(
            reverse("submit", args=["pets"]),
            {"file": make_predictions(public=correct_count), "idempotency_key": "page"},
        ).url
        for correct_count in (3, 3, 9)
    ]
    assert redirect_urls[0] == redirect_urls[1] != redirect_urls[2]
    assert classroom.competition.submissions.count() == 2


def test_create_submission_rejects_oversized_file(classroom):
    with assert_raises_code("too_large"):
        classroom.submit(classroom.add_student(), content=make_file(bytes(33 * 2**20)))


def test_repeated_submission_after_deadline_returns_first(classroom):
    student = classroom.add_student()
    first = classroom.submit(student, idempotency_key="a")
    classroom.close_competition()
    assert classroom.submit(student, idempotency_key="a") == first
