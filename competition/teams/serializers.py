"""Serializers of the team API."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.common.api.serializers import CodeSerializer, StaffReasonSerializer
from competition.common.model_fields import build_serializer_field
from competition.models import Team
from competition.teams.change_requests import NO_TEAM
from competition.teams.staff_services import MAX_EXTRA_SUBMISSIONS_PER_GRANT


class ExpectedTeamSerializer(serializers.Serializer):
    """The precondition of a team change."""

    expected_team_id = serializers.IntegerField(
        required=False,
        min_value=NO_TEAM,
        help_text="The student's team as you last saw it, or 0 for none. If it differs, the response is 409.",
    )


class TeamDryRunSerializer(serializers.Serializer):
    """The option to preview a team change."""

    dry_run = OptionalBooleanField(
        required=False, help_text='Change nothing, and return 200 with `{"effects": [sentences]}`.'
    )


class TeamEffectsSerializer(serializers.Serializer):
    """What a team change moves, and what it leaves behind."""

    effects = serializers.ListField(child=serializers.CharField(), help_text="A sentence for each effect.")


class TeamNameSerializer(ExpectedTeamSerializer):
    """A request to create or rename your team."""

    name = build_serializer_field(Team, "name")


class LeaveTeamSerializer(ExpectedTeamSerializer, TeamDryRunSerializer):
    """A request to leave your team."""


class TeamCodeSerializer(CodeSerializer, ExpectedTeamSerializer, TeamDryRunSerializer):
    """A request to join or merge into the team that has `code`."""


class TeamSerializer(serializers.Serializer):
    """A team, as its members see it."""

    id = serializers.IntegerField()
    name = serializers.CharField()
    join_code = serializers.CharField()
    members = serializers.ListField(source="users", child=serializers.CharField())
    disqualified = serializers.BooleanField()

    def to_representation(self, team: Team) -> dict[str, object]:
        users = [membership.user for membership in team.active_memberships]  # type: ignore[attr-defined]
        return super().to_representation({**vars(team), "users": users})


class ParticipantSerializer(serializers.Serializer):
    """A student and their team."""

    user_id = serializers.IntegerField()
    name = serializers.CharField()
    email = serializers.CharField()
    team_id = serializers.IntegerField(allow_null=True)
    active = serializers.BooleanField(
        help_text="False for a dropped student, who does not count towards the team size."
    )


class TeamSummarySerializer(serializers.Serializer):
    """A team, as staff see it."""

    id = serializers.IntegerField()
    name = serializers.CharField()
    members = ParticipantSerializer(many=True)
    uploads = serializers.IntegerField(help_text="The number of charged submissions.")
    last_upload_at = serializers.DateTimeField(allow_null=True)
    extra_uploads = serializers.IntegerField(
        help_text="The number of extra submissions granted, whether used or not."
    )
    disqualified = serializers.BooleanField()


class TeamEditSerializer(StaffReasonSerializer):
    """A request to rename, disqualify or reinstate a team."""

    name = build_serializer_field(Team, "name", required=False)
    disqualified = OptionalBooleanField(required=False)


@extend_schema_serializer(component_name="UploadGrant")
class ExtraSubmissionsSerializer(StaffReasonSerializer):
    """A request to grant or revoke extra submissions."""

    count = serializers.IntegerField(
        min_value=-MAX_EXTRA_SUBMISSIONS_PER_GRANT,
        max_value=MAX_EXTRA_SUBMISSIONS_PER_GRANT,
        help_text="A negative number revokes extra submissions.",
    )


class StudentMoveSerializer(StaffReasonSerializer, ExpectedTeamSerializer, TeamDryRunSerializer):
    """A request to move a student."""

    team_id = serializers.IntegerField(allow_null=True, help_text="Null for a team of their own.")
    bring_uploads = OptionalBooleanField(
        default=True, help_text="Whether the work that is the student's alone moves too."
    )


class TeamChangeSerializer(serializers.Serializer):
    """A recorded join, merge, leave or move."""

    id = serializers.IntegerField()
    kind = serializers.CharField(help_text="join, merge, leave or move.")
    summary = serializers.CharField(source="__str__")
    user_id = serializers.IntegerField(source="student.pk", allow_null=True)
    source_id = serializers.IntegerField(allow_null=True, help_text="The team before the change.")
    target_id = serializers.IntegerField(allow_null=True, help_text="The team after the change.")
    created_at = serializers.DateTimeField()


class TeamChangeUndoSerializer(StaffReasonSerializer, TeamDryRunSerializer):
    """A request to undo a team change."""
