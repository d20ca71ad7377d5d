"""Serializers of the leaderboard API."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.api.fields import OffsetDateTimeField
from competition.leaderboard.ranking import Split


class LeaderboardQuerySerializer(serializers.Serializer):
    split = serializers.ChoiceField([split.value for split in Split], default=Split.PUBLIC.value)
    as_of = OffsetDateTimeField(required=False, help_text="For staff: the leaderboard at this time.")


@extend_schema_serializer(component_name="BoardRow")
class LeaderboardRowSerializer(serializers.Serializer):
    """A team or a baseline on the leaderboard."""

    rank = serializers.IntegerField(allow_null=True, help_text="Null for a baseline.")
    team = serializers.CharField(help_text="The name of the team or baseline.")
    team_id = serializers.IntegerField(allow_null=True)
    score = serializers.FloatField(allow_null=True)
    entries = serializers.IntegerField(help_text="The number of submissions that count.")
    baseline = serializers.BooleanField()
    required = serializers.BooleanField(help_text="A baseline that must be beaten.")  # type: ignore[assignment]
    pass_mark = serializers.BooleanField(
        help_text="A baseline on which a pass-or-fail part of the grade depends."
    )
    submitted_at = serializers.DateTimeField(allow_null=True)
    beaten = serializers.IntegerField(help_text="The number of baselines that the score beats.")
    move = serializers.IntegerField(allow_null=True, help_text="The public rank minus the private rank.")
