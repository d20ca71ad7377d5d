"""The API with which students create and change their own team."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.exceptions import NotFoundError
from competition.common.permissions import RequiredRole
from competition.models import Team
from competition.teams.api.base import BaseTeamChangeView
from competition.teams.selectors import get_team_with_memberships, list_visible_teams
from competition.teams.serializers import (
    LeaveTeamSerializer,
    TeamCodeSerializer,
    TeamEffectsSerializer,
    TeamNameSerializer,
    TeamSerializer,
)
from competition.teams.services import create_team, join_team, leave_team, merge_teams, rename_team


class _TeamView(BaseTeamChangeView):
    serializer_class = TeamSerializer
    read_role = write_role = RequiredRole.ANYONE

    def respond_with_team(self, team: Team, status: int = 200) -> Response:
        return self.respond_with_object(get_team_with_memberships(team), status)


class TeamListView(_TeamView):
    """The teams whose join code you may see."""

    @extend_schema(summary="List your team, or for staff every team", responses=TeamSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_visible_teams(self.viewer))

    @extend_schema(summary="Create a team", request=TeamNameSerializer, responses={201: TeamSerializer})
    def post(self, request: Request, slug: str) -> Response:
        body = self.validate_body(TeamNameSerializer)
        team = create_team(self.viewer, body["name"], self.pop_change_request(body))
        return self.respond_with_team(team, status=201)


class OwnTeamView(_TeamView):
    """Your current team."""

    @extend_schema(summary="Get your team")
    def get(self, request: Request, slug: str) -> Response:
        if self.viewer.team is None:
            raise NotFoundError("team")
        return self.respond_with_team(self.viewer.team)

    @extend_schema(summary="Rename your team", request=TeamNameSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        body = self.validate_body(TeamNameSerializer)
        return self.respond_with_team(rename_team(self.viewer, body["name"], self.pop_change_request(body)))


class JoinTeamView(_TeamView):
    """If you are a team of one, your work moves with you."""

    @extend_schema(summary="Join the team that has the code", request=TeamCodeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        body = self.validate_body(TeamCodeSerializer)
        return self.respond_with_team(join_team(self.viewer, body["code"], self.pop_change_request(body)))


class MergeTeamView(_TeamView):
    """All members of your team move, with its work."""

    @extend_schema(summary="Merge your team into the team that has the code", request=TeamCodeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        body = self.validate_body(TeamCodeSerializer)
        return self.respond_with_team(merge_teams(self.viewer, body["code"], self.pop_change_request(body)))


class LeaveTeamView(_TeamView):
    """The team keeps its work, and its submissions still count against your limits."""

    @extend_schema(
        summary="Leave your team",
        request=LeaveTeamSerializer,
        responses={200: TeamEffectsSerializer, 204: None},
    )
    def post(self, request: Request, slug: str) -> Response:
        leave_team(self.viewer, self.pop_change_request(self.validate_body(LeaveTeamSerializer)))
        return Response(status=204)
