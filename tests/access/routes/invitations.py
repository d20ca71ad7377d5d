"""The routes of `competition.invitations`."""

from competition.courses.enrolments import invite_person
from tests.access.route_spec import EVERYONE, INSTRUCTOR, SIGNED_IN, STAFF, RouteSpec


def create_invitation(scenario):
    return {"secret": invite_person(scenario.classroom.staff, "new@example.edu").invitation}


ROUTES = [
    RouteSpec("invitation", EVERYONE, prepare=create_invitation),
    RouteSpec("invitation_links", STAFF),
    RouteSpec("mail_invitations", INSTRUCTOR, "post"),
    RouteSpec("api:accept_invitation", SIGNED_IN, "post", create_invitation),
    RouteSpec("api:invitation_links", STAFF),
    RouteSpec("api:mail_invitations", INSTRUCTOR, "post"),
    RouteSpec("api:mail_invitations", INSTRUCTOR),
]
