"""A frozen or hidden leaderboard reveals nothing of other teams' submissions."""

import re

import pytest
from django.utils import timezone

from tests.support.classroom import create_api_client, create_web_client

LEADERBOARD_URL, API_URL = "/c/pets/leaderboard/", "/api/v1/competitions/pets/"
KAGGLE_URL = "/api/v1/competitions.CompetitionApiService/"


def get_poll_headers(client, path):
    return {"X-Board-Version": re.search(r'"X-Board-Version": "([^"]+)"', client.get(path).text)[1]}


def read_responses(api, web_client):
    """Return the status, ETag and body of each response that a student can get about the competition."""
    responses = [
        api.get(API_URL + path) for path in ("", "leaderboard/", "teams/", "baselines/", "lateness/")
    ]
    for method in ("ListCompetitions", "GetLeaderboard"):
        responses.append(api.post(KAGGLE_URL + method, {"competitionName": "pets"}, format="json"))
    responses += [
        web_client.get(path) for path in (LEADERBOARD_URL, f"{LEADERBOARD_URL}projector/", "/c/pets/")
    ]
    volatile = r'(name="csrfmiddlewaretoken" value|data-now)="[^"]*"'
    return [
        (response.status_code, response.get("ETag"), re.sub(volatile, "", response.text))
        for response in responses
    ]


@pytest.mark.parametrize("is_hidden", [False, True])
def test_concealed_leaderboard_responses_and_ids_ignore_other_teams_submissions(classroom, is_hidden):
    watcher, rival, newcomer = classroom.add_student(), classroom.add_student(), classroom.add_student()
    classroom.submit(rival)
    classroom.update_competition(
        board_hidden=is_hidden, board_frozen_at=None if is_hidden else timezone.now()
    )
    first = classroom.submit(watcher)
    clients = create_api_client(watcher), create_web_client(watcher)
    before = read_responses(*clients)
    for student in (rival, newcomer):
        classroom.submit(student, public=9)
    assert read_responses(*clients) == before
    assert abs(classroom.submit(watcher).pk - first.pk) > 3


@pytest.mark.parametrize("path", [LEADERBOARD_URL, f"{LEADERBOARD_URL}projector/"])
def test_frozen_leaderboard_poll_returns_204_until_visible_rows_change(classroom, path):
    client, rival = create_web_client(classroom.add_student()), classroom.add_student()
    classroom.update_competition(board_frozen_at=timezone.now())
    headers = get_poll_headers(client, path)
    classroom.submit(rival)
    assert client.get(path, headers=headers).status_code == 204
    classroom.update_competition(board_frozen_at=None)
    assert client.get(path, headers=headers).status_code == 200
