"""The pages that show and accept invitations."""

from django.test import Client

from competition.courses.enrolments import invite_person
from competition.invitations.selectors import get_invitation_path
from competition.models import Role
from tests.support.accounts import sign_up
from tests.support.classroom import create_web_client


def test_invitation_binds_one_account_with_any_email(classroom):
    path = get_invitation_path(classroom.staff, invite_person(classroom.staff, "listed@example.edu"))
    assert sign_up("private@example.org", path).get("/courses/ml/").status_code == 200
    assert classroom.course.enrolments.roster().get().user.email == "private@example.org"
    assert Client().get(path).status_code == 404


def test_assistant_cannot_read_instructor_invitation(classroom):
    staff_row = invite_person(classroom.staff, "colleague@example.edu", role=Role.INSTRUCTOR)
    student_row = invite_person(classroom.staff, "listed@example.edu")
    client = create_web_client(classroom.add_assistant())
    visible_text = client.get("/courses/ml/people/invitations.csv").getvalue().decode()
    visible_text += client.get(f"/courses/ml/people/{staff_row.pk}/").text
    assert student_row.invitation in visible_text
    assert staff_row.invitation not in visible_text
