"""Serializers of the uncertainty report."""

from rest_framework import serializers

from competition.analytics.uncertainty import LeadVerdict
from competition.leaderboard.ranking import Split


class UncertaintyQuerySerializer(serializers.Serializer):
    split = serializers.ChoiceField([split.value for split in Split], default=Split.PRIVATE.value)


class LeadSerializer(serializers.Serializer):
    over = serializers.CharField(help_text="The other team, or the baseline.")
    lead = serializers.FloatField(
        help_text="Positive if the team is better, whatever the metric's direction."
    )
    margin = serializers.FloatField(help_text="A lead within this is noise, at 95%.")
    verdict = serializers.ChoiceField([verdict.value for verdict in LeadVerdict])


class ScoreIntervalSerializer(serializers.Serializer):
    score = serializers.FloatField()
    low = serializers.FloatField(help_text="The lower end of the score's 95% interval.")
    high = serializers.FloatField()


class TeamIntervalSerializer(ScoreIntervalSerializer):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    rank = serializers.IntegerField()
    best_rank = serializers.IntegerField()
    worst_rank = serializers.IntegerField()
    wins = serializers.FloatField(help_text="The share of resamples in which the team ranks first.")
    tied_with_leader = serializers.BooleanField()
    next_team = LeadSerializer(allow_null=True)
    baselines = LeadSerializer(many=True)


class BaselineIntervalSerializer(ScoreIntervalSerializer):
    name = serializers.CharField()
    required = serializers.BooleanField()  # type: ignore[assignment]
    ahead = serializers.IntegerField(help_text="How many teams are clearly ahead of it.")
    within_noise = serializers.IntegerField()
    behind = serializers.IntegerField()


class UncertaintySerializer(serializers.Serializer):
    split = serializers.CharField()
    rows = serializers.IntegerField(source="row_count")
    groups = serializers.IntegerField(
        source="group_count", allow_null=True, help_text="If rows are grouped, whole groups are resampled."
    )
    teams = TeamIntervalSerializer(many=True)
    baselines = BaselineIntervalSerializer(many=True)
