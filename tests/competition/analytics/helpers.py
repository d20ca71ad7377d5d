"""Requests and set-up that the analytics tests share."""

from tests.support.classroom import create_api_client, create_web_client


def get_json(user, route, status=200):
    response = create_api_client(user).get(f"/api/v1/competitions/pets/{route}")
    assert response.status_code == status, response.text
    return response.json()


def get_page_html(user, path):
    response = create_web_client(user).get(f"/c/pets/{path}")
    assert response.status_code == 200
    return response.text


def add_team_with_submission(classroom, name, *scores, **options):
    _, (student,) = classroom.add_team(name, size=1)
    classroom.submit(student, *scores, **options)
    return student
