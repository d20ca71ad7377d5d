"""The API with which staff inspect and change teams."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.teams.api.base import BaseTeamChangeView
from competition.teams.selectors import get_team_summary, list_participants, list_team_changes
from competition.teams.serializers import (
    ExtraSubmissionsSerializer,
    ParticipantSerializer,
    StudentMoveSerializer,
    TeamChangeSerializer,
    TeamChangeUndoSerializer,
    TeamEditSerializer,
    TeamEffectsSerializer,
    TeamSummarySerializer,
)
from competition.teams.staff_services import (
    grant_extra_submissions,
    move_student,
    undo_team_change,
    update_team,
)


class _TeamSummaryView(BaseTeamChangeView):
    serializer_class = TeamSummarySerializer

    def respond_with_team(self, team_id: int) -> Response:
        return self.respond_with_object(get_team_summary(self.viewer, team_id))


class TeamDetailView(_TeamSummaryView):
    """Any team of the competition. Only instructors can change it."""

    schema_tag = "control"

    @extend_schema(summary="Get a team, for staff")
    def get(self, request: Request, slug: str, team_id: int) -> Response:
        return self.respond_with_team(team_id)

    @extend_schema(summary="Rename, disqualify or reinstate a team", request=TeamEditSerializer)
    def patch(self, request: Request, slug: str, team_id: int) -> Response:
        update_team(self.viewer, team_id, **self.validate_body(TeamEditSerializer))
        return self.respond_with_team(team_id)


class ExtraSubmissionsView(_TeamSummaryView):
    """Extra submissions are used once the daily or the total limit is reached."""

    schema_tag = "control"

    @extend_schema(summary="Grant a team submissions beyond its limits", request=ExtraSubmissionsSerializer)
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        grant_extra_submissions(self.viewer, team_id, **self.validate_body(ExtraSubmissionsSerializer))
        return self.respond_with_team(team_id)


class ParticipantListView(CompetitionAPIView):
    """The students who have an account, and any other team members."""

    schema_tag = "control"
    serializer_class = ParticipantSerializer

    @extend_schema(summary="List the students and their teams", responses=ParticipantSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_participants(self.viewer))


class MoveParticipantView(_TeamSummaryView):
    """Instructors can also move a student after the team deadline."""

    schema_tag = "control"

    @extend_schema(summary="Move a student, or assign one who has no team", request=StudentMoveSerializer)
    def post(self, request: Request, slug: str, user_id: int) -> Response:
        body = self.validate_body(StudentMoveSerializer)
        change_request = self.pop_change_request(body)
        team = move_student(self.viewer, user_id, **body, request=change_request)
        return self.respond_with_team(team.pk)


class TeamChangeListView(CompetitionAPIView):
    """The team changes that have not been undone."""

    schema_tag = "control"
    serializer_class = TeamChangeSerializer

    @extend_schema(
        summary="List the joins, merges, leaves and moves, newest first",
        responses=TeamChangeSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_team_changes(self.viewer))


class TeamChangeUndoView(BaseTeamChangeView):
    """The students who moved return to their previous team, with their work."""

    schema_tag = "control"
    serializer_class = TeamEffectsSerializer

    @extend_schema(summary="Undo a team change", request=TeamChangeUndoSerializer)
    def post(self, request: Request, slug: str, change_id: int) -> Response:
        body = self.validate_body(TeamChangeUndoSerializer)
        effects = undo_team_change(self.viewer, change_id, body["reason"], self.pop_change_request(body))
        return self.respond_with_object({"effects": effects})
