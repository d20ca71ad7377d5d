"""Serializers of the debrief."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.analytics.serializers.uncertainty import TeamIntervalSerializer


def _build_matrix_field(cell_class: type[serializers.Field], help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(child=cell_class()), help_text=help_text)


class FinalResultSerializer(serializers.Serializer):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    submission_id = serializers.IntegerField(help_text="The final submission, which has both scores.")
    public_score = serializers.FloatField()
    private_score = serializers.FloatField()
    public_rank = serializers.IntegerField()
    private_rank = serializers.IntegerField()
    move = serializers.IntegerField(help_text="Ranks gained from public to private.")


class BaselineResultSerializer(serializers.Serializer):
    name = serializers.CharField()
    submission_id = serializers.IntegerField(allow_null=True)
    public_score = serializers.FloatField()
    private_score = serializers.FloatField()


@extend_schema_serializer(component_name="RaceStep")
class ScorePointSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    score = serializers.FloatField()


@extend_schema_serializer(component_name="Runner")
class TeamScoreHistorySerializer(serializers.Serializer):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    steps = ScorePointSerializer(source="points", many=True, help_text="Each new best public score.")


class DebriefSerializer(serializers.Serializer):
    teams = FinalResultSerializer(many=True)
    baselines = BaselineResultSerializer(many=True)
    race = TeamScoreHistorySerializer(
        source="score_histories", many=True, help_text="The score histories of the top teams and of your own."
    )
    median = ScorePointSerializer(many=True)


class RocCurveSerializer(serializers.Serializer):
    name = serializers.CharField()
    auc = serializers.FloatField()
    points = _build_matrix_field(serializers.FloatField, "False and true positive rates.")


class ConfusionSerializer(serializers.Serializer):
    classes = serializers.ListField(child=serializers.CharField())
    counts = _build_matrix_field(
        serializers.IntegerField, "A row for each true class, a column for each predicted one."
    )


class ResidualsSerializer(serializers.Serializer):
    target = serializers.CharField()
    mean = serializers.FloatField()
    points = _build_matrix_field(
        serializers.FloatField, "The prediction and its residual, for a sample of the rows."
    )
    edges = serializers.ListField(child=serializers.FloatField(), help_text="Of the histogram's bins.")
    counts = serializers.ListField(child=serializers.IntegerField())


class DiagnosisSerializer(serializers.Serializer):
    curves = RocCurveSerializer(many=True)
    confusion = ConfusionSerializer(allow_null=True)
    residuals = ResidualsSerializer(many=True)


@extend_schema_serializer(component_name="OwnDebrief")
class TeamDebriefSerializer(serializers.Serializer):
    overview = DebriefSerializer(source="class_debrief")
    result = FinalResultSerializer(allow_null=True)
    place = TeamIntervalSerializer(source="interval", allow_null=True)
    diagnosis = DiagnosisSerializer(allow_null=True)


class HardRowSerializer(serializers.Serializer):
    id = serializers.CharField()
    target = serializers.CharField()
    truth = serializers.CharField()
    wrong = serializers.IntegerField(help_text="How many teams' final submissions got it wrong.")
    answer = serializers.CharField(help_text="Their most common prediction, or the mean for numbers.")
