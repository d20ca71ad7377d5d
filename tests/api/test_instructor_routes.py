"""The API routes that an instructor's script uses: courses, enrolments and competitions."""

import pytest

from competition.accounts.services import add_verified_account
from competition.models import Competition
from tests.support.classroom import ANSWER_KEY_CSV, create_api_client, make_file

COMPETITION_URL = "/api/v1/competitions/pets/"
NEW_COMPETITION = {
    "course": "ml",
    "title": "New one",
    "metric": "accuracy",
    "deadline": "2090-03-01T23:59:00+02:00",
}
LABELLED_TABLE_CSV = "Key,Weight,Label\n" + "".join(
    f"k{row},{row % 7},{'cat' if row % 3 else 'dog'}\n" for row in range(90)
)


@pytest.fixture
def instructor(classroom):
    return create_api_client(classroom.instructor)


def post_competition(instructor, **fields):
    return instructor.post("/api/v1/competitions/", {**NEW_COMPETITION, **fields})


@pytest.mark.parametrize("encoding", ["json", "multipart"])
def test_omitted_field_keeps_its_value_in_json_and_multipart(classroom, instructor, encoding):
    course = instructor.post("/api/v1/courses/", {"name": "Deep Nets"}, format=encoding).json()
    assert (course["slug"], course["accepts_code"], course["time_zone"]) == ("deep-nets", True, "UTC")

    classroom.update_competition(board_hidden=True, total_limit=20)
    updated = instructor.patch(COMPETITION_URL, {"daily_limit": 9}, format=encoding).json()
    assert (updated["daily_limit"], updated["board_hidden"], updated["total_limit"]) == (9, True, 20)

    person_url = f"/api/v1/courses/ml/people/{classroom.add_student().enrolments.get().pk}/"
    instructor.patch(person_url, {"dropped": True}, format=encoding)
    assert instructor.patch(person_url, {"role": "assistant"}, format=encoding).json()["dropped"] is True


def test_create_competition_returns_draft_with_default_settings(instructor):
    created = post_competition(instructor, solution=make_file(ANSWER_KEY_CSV)).json()
    assert (created["slug"], created["you"]["phase"], created["deadline"]) == (
        "new-one",
        "draft",
        "2090-03-01T21:59:00Z",
    )
    assert [created[name] for name in ("grace_minutes", "late_days", "total_limit", "rules")] == [
        0,
        0,
        None,
        "",
    ]
    assert (created["public_rows"], created["private_rows"], created["max_team_size"]) == (10, 37, 4)


@pytest.mark.parametrize(
    ("fields", "invalid_field"),
    [
        ({"deadline": "2090-03-01T23:59:00"}, "deadline"),
        ({"deadline": "2090-03-01"}, "deadline"),
        ({"total_limt": 3}, "total_limt"),
        ({"slug": "pets"}, "slug"),
        ({"daily_limit": 0}, "daily_limit"),
        ({"public_share": "nan"}, "public_share"),
        ({"group_column": "Patient"}, "group_column"),
        ({"opens_at": "2091-01-01T00:00:00Z"}, "opens_at"),
    ],
)
def test_create_competition_names_invalid_field(instructor, fields, invalid_field):
    response = post_competition(instructor, solution=make_file(ANSWER_KEY_CSV), **fields)
    assert (response.status_code, list(response.json()["fields"])) == (400, [invalid_field])
    assert Competition.objects.count() == 1


def test_delete_competition_accepts_only_draft(instructor):
    post_competition(instructor, solution=make_file(ANSWER_KEY_CSV))
    assert instructor.delete("/api/v1/competitions/new-one/").status_code == 204
    assert instructor.delete(COMPETITION_URL).status_code == 409
    assert [competition.slug for competition in Competition.objects.all()] == ["pets"]


def test_patch_competition_rejects_metric(instructor):
    assert instructor.patch(COMPETITION_URL, {"metric": "auc"}, format="json").status_code == 400


def test_create_competition_lists_problems_of_invalid_answer_key(instructor):
    error = post_competition(
        instructor, solution=make_file("Id,Label,Usage\n1,cat,Public\n1,dog,Private\n")
    ).json()
    assert (error["code"], error["problems"][0]["code"]) == ("invalid_solution", "duplicate_ids")


def test_create_competition_from_labelled_table(instructor):
    suggested = instructor.post(
        "/api/v1/courses/ml/table-columns/", {"table": make_file(LABELLED_TABLE_CSV)}
    ).json()
    assert (suggested["target"], suggested["metric"]) == ("Label", "accuracy")
    created = post_competition(
        instructor, table=make_file(LABELLED_TABLE_CSV), target="Label", id_column="Key", test_share=0.5
    ).json()
    assert created["public_rows"] + created["private_rows"] == 45
    files = instructor.get("/api/v1/competitions/new-one/files/").json()["results"]
    assert [file["name"] for file in files] == ["test.csv", "train.csv", "sample_submission.csv"]
    assert b"k17" in instructor.get("/api/v1/competitions/new-one/ids.csv").getvalue()


def test_students_enrol_by_invitation_or_course_code(classroom, instructor):
    people_url = "/api/v1/courses/ml/people/"
    invited, roster_row = (
        instructor.post(people_url, {"email": f"student{number}@example.edu"}).json() for number in (1, 2)
    )
    first, second = (
        create_api_client(add_verified_account(f"private{number}@example.edu")) for number in (1, 2)
    )

    course = first.post(f"/api/v1/invitations/{invited['invitation'].split('/')[-2]}/").json()
    assert (course["role"], course["join_code"]) == ("student", None)

    second.post("/api/v1/join/", {"code": instructor.get("/api/v1/courses/ml/").json()["join_code"]})
    (unconfirmed,) = (
        person for person in instructor.get(people_url).json()["results"] if not person["on_roster"]
    )
    bound = instructor.post(
        f"{people_url}{unconfirmed['id']}/confirm/", {"roster_row_id": roster_row["id"]}
    ).json()
    assert (bound["id"], bound["account"], bound["invitation"]) == (
        roster_row["id"],
        "private2@example.edu",
        None,
    )


def test_people_list_hides_instructor_invitation_from_assistant(classroom, instructor):
    invited = instructor.post(
        "/api/v1/courses/ml/people/", {"email": "new@example.edu", "role": "instructor"}
    )
    response = create_api_client(classroom.add_assistant()).get("/api/v1/courses/ml/people/")
    assert invited.json()["invitation"] not in response.text


def test_token_is_shown_once_and_works_until_revoked(instructor, client):
    created = instructor.post("/api/v1/tokens/", {"name": "Cluster", "submit_only": True}).json()
    headers = {"Authorization": f"Bearer {created['token']}"}
    assert created["token"] not in instructor.get("/api/v1/tokens/").text
    assert client.get("/api/v1/me/", headers=headers).status_code == 200
    assert client.post("/api/v1/tokens/", {"name": "More"}, headers=headers).json()["code"] == "submit_only"
    assert instructor.delete(f"/api/v1/tokens/{created['id']}/").status_code == 204
    assert client.get("/api/v1/me/", headers=headers).status_code == 401
