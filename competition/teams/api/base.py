"""The base class of the API views that change teams."""

from typing import Any

from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.http import get_received_at
from competition.teams.change_requests import TeamChangeRequest, UnconfirmedTeamChangeError
from competition.teams.serializers import TeamEffectsSerializer


class BaseTeamChangeView(CompetitionAPIView):
    """Supports the request fields `expected_team_id` and `dry_run`."""

    def pop_change_request(self, body: dict[str, Any]) -> TeamChangeRequest:
        """Remove `expected_team_id` and `dry_run` from `body`, and return them with the time of receipt."""
        return TeamChangeRequest(
            get_received_at(self.request),
            expected_team_id=body.pop("expected_team_id", None),
            dry_run=body.pop("dry_run", False),
        )

    def handle_exception(self, exc: Exception) -> Response:
        """Respond to a dry run, which ends in `UnconfirmedTeamChangeError`, with 200 and its effects."""
        if isinstance(exc, UnconfirmedTeamChangeError):
            return Response(TeamEffectsSerializer(exc).data)
        return super().handle_exception(exc)
