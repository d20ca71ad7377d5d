"""The rules that Kaggle's routes and their signed URLs enforce."""

from datetime import timedelta

import pytest
import time_machine
from django.core.files.storage import default_storage
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from competition.kaggle.signed_urls import SIGNED_URL_LIFETIME
from competition.kaggle.urls import COMPETITION_CALLS
from competition.models import ApiToken, Submission
from tests.support.classroom import create_api_client, make_predictions, run_workers

CONTENT = make_predictions().read()


class KaggleTestClient:
    """Sends the requests of Kaggle's client through Django's test client."""

    def __init__(self, user):
        self.api = create_api_client(user)

    def call_method(self, name, **fields):
        route = f"/api/v1/competitions.CompetitionApiService/{name}"
        return self.api.post(route, {"competitionName": "pets", **fields}, format="json")

    def start_upload(self):
        return self.call_method("StartSubmissionUpload", fileName="a.csv", contentLength=len(CONTENT)).json()

    def send_file(self, upload, content=CONTENT):
        return Client().put(upload["createUrl"], content)

    def confirm_upload(self, upload):
        return self.call_method(
            "CreateSubmission", blobFileTokens=upload["token"], submissionDescription="Mine"
        ).json()


@pytest.fixture
def kaggle_client(classroom):
    return KaggleTestClient(classroom.add_student())


def list_stored_files(classroom):
    directory = f"submissions/{classroom.competition.pk}"
    return set(default_storage.listdir(directory)[1] if default_storage.exists(directory) else [])


def test_upload_after_deadline_is_rejected_despite_earlier_url(classroom, kaggle_client):
    upload, files_before = kaggle_client.start_upload(), list_stored_files(classroom)
    classroom.close_competition()
    kaggle_client.send_file(upload)
    assert kaggle_client.confirm_upload(upload)["message"].startswith("Submissions closed on")
    assert (Submission.objects.count(), list_stored_files(classroom)) == (0, files_before)


def test_upload_before_deadline_counts_despite_late_confirmation(classroom, kaggle_client):
    upload = kaggle_client.start_upload()
    kaggle_client.send_file(upload)
    classroom.close_competition()
    assert kaggle_client.confirm_upload(upload)["message"] == "Successfully submitted to Pets.\n"
    assert Submission.objects.values_list("arrived", "description").get() == ("on_time", "Mine")


def test_create_submission_reports_invalid_file(kaggle_client):
    upload = kaggle_client.start_upload()
    kaggle_client.send_file(upload, CONTENT.replace(b"cat", b"cow"))
    run_workers()
    message = kaggle_client.confirm_upload(upload)["message"]
    assert message.startswith("The file cannot be scored")
    assert "'cow'" in message


def test_upload_urls_requested_in_advance_do_not_exceed_daily_limit(classroom, kaggle_client):
    classroom.update_competition(daily_limit=2)
    uploads, files_before = [kaggle_client.start_upload() for _ in range(5)], list_stored_files(classroom)
    for upload in uploads:
        kaggle_client.send_file(upload)
    assert (Submission.objects.count(), len(list_stored_files(classroom) - files_before)) == (2, 2)
    assert "today's limit of 2" in kaggle_client.confirm_upload(uploads[-1])["message"]


def test_repeated_upload_to_one_url_creates_one_submission(kaggle_client):
    upload = kaggle_client.start_upload()
    kaggle_client.send_file(upload)
    first = Submission.objects.values().get()
    for content in (CONTENT, make_predictions(public=10).read()):
        kaggle_client.send_file(upload, content)
    assert Submission.objects.values().get() == first


@pytest.mark.parametrize("content", [CONTENT[:-5], CONTENT + b"more"], ids=["short", "long"])
def test_upload_with_other_size_than_announced_is_rejected(kaggle_client, content):
    upload = kaggle_client.start_upload()
    kaggle_client.send_file(upload, content)
    assert "changed while it was being sent" in kaggle_client.confirm_upload(upload)["message"]
    assert not Submission.objects.exists()


def test_signed_url_is_rejected_if_expired_altered_or_token_revoked(kaggle_client):
    upload, download = (
        kaggle_client.start_upload(),
        kaggle_client.call_method("DownloadDataFiles")["Location"],
    )

    def get_status_codes():
        return {kaggle_client.send_file(upload).status_code, Client().get(download).status_code}

    with time_machine.travel(timezone.now() + SIGNED_URL_LIFETIME + timedelta(seconds=2)):
        assert get_status_codes() == {404}
    assert Client().get(download.replace("/download/e", "/download/f")).status_code == 404
    assert get_status_codes() == {200}
    ApiToken.objects.all().delete()
    assert get_status_codes() == {404}


FIELD_NAMES = (
    "competitionName fileName contentLength blobFileTokens ref submissionId page pageSize pageToken search"
)
UNUSUAL_VALUES = (
    st.sampled_from([None, True, -1, 0, 1, 10**30, 1e300, "", "9" * 40, "\0", "../x", [], {}]) | st.text()
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.dictionaries(st.sampled_from(FIELD_NAMES.split()), UNUSUAL_VALUES))
def test_malformed_request_gets_error_in_kaggle_format(kaggle_client, fields):
    for view in COMPETITION_CALLS:
        response = kaggle_client.call_method(view.__name__, **fields)
        if response.status_code not in (200, 302):
            assert response.json()["code"] == response.status_code in (400, 404)
