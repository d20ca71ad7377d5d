"""Serializers of the answer key API."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.api.serializers import ProblemSerializer, StaffReasonSerializer
from competition.common.encoding_fields import build_encoding_api_field
from competition.common.model_fields import MAX_REASON_LENGTH, build_serializer_field
from competition.corrections.selectors import VersionState
from competition.models import Solution
from competition.scoring.answer_keys import MAX_OTHER_METRICS
from mlcore.classes import MAX_CLASSES


class DryRunSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Only preview the changes.")


class SwitchOptionsSerializer(serializers.Serializer):
    thresholds = serializers.DictField(
        source="new_thresholds",
        child=serializers.FloatField(),
        default=dict,
        help_text="If the metric changes, the new value of each threshold baseline, by its name.",
    )
    base_version = serializers.IntegerField(
        default=None,
        help_text="The `number` of the version that you read. If it is not the latest, the status is 409.",
    )


class SolutionSwitchSerializer(SwitchOptionsSerializer, StaffReasonSerializer):
    pass


class CorrectionSerializer(DryRunSerializer, SwitchOptionsSerializer):
    """A correction of the answer key or the metric. Omitted fields keep their values."""

    solution = serializers.FileField(required=False)
    encoding = build_encoding_api_field()
    metric = build_serializer_field(Solution, "metric", required=False)
    other_metrics = serializers.ListField(
        child=serializers.CharField(), max_length=MAX_OTHER_METRICS, required=False
    )
    positive_class = build_serializer_field(Solution, "positive_class")
    extra_classes = serializers.ListField(
        child=build_serializer_field(Solution, "positive_class", allow_blank=False),
        max_length=MAX_CLASSES,
        required=False,
    )
    reason = serializers.CharField(max_length=MAX_REASON_LENGTH, allow_blank=True, default="")

    def validate(self, attrs: dict[str, object]) -> dict[str, object]:
        if attrs.keys() <= {"dry_run", "reason", "encoding", "new_thresholds", "base_version"}:
            raise serializers.ValidationError("Send an answer key as `solution`, a `metric`, or both.")
        return attrs


class SolutionVersionSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="solution.pk")
    number = serializers.IntegerField(source="solution.number")
    state = serializers.CharField(help_text=", ".join(VersionState.values))
    metric = serializers.CharField(source="solution.metric")
    other_metrics = serializers.ListField(source="solution.other_metrics", child=serializers.CharField())
    positive_class = serializers.CharField(source="solution.positive_class")
    extra_classes = serializers.ListField(source="solution.extra_classes", child=serializers.CharField())
    public_rows = serializers.IntegerField(source="solution.public_rows")
    private_rows = serializers.IntegerField(source="solution.private_rows")
    reason = serializers.CharField(source="solution.reason")
    created_at = serializers.DateTimeField(source="solution.created_at")


class RescoringProgressSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    total = serializers.IntegerField()


@extend_schema_serializer(component_name="KeyChanges")
class AnswerKeyDiffSerializer(serializers.Serializer):
    changed_labels = serializers.IntegerField(allow_null=True, help_text="Null if they cannot be compared.")
    added_rows = serializers.IntegerField()
    removed_rows = serializers.IntegerField(help_text="Rows that are omitted or newly Ignored.")
    moved_rows = serializers.IntegerField(help_text="Rows whose split has changed.")
    new_classes = serializers.ListField(child=serializers.CharField())


@extend_schema_serializer(component_name="TeamPlace")
class TeamRanksSerializer(serializers.Serializer):
    public_rank = serializers.IntegerField(allow_null=True)
    public_score = serializers.FloatField(allow_null=True)
    private_rank = serializers.IntegerField(allow_null=True)
    private_score = serializers.FloatField(allow_null=True)


class RankChangeSerializer(serializers.Serializer):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    before = TeamRanksSerializer()
    after = TeamRanksSerializer()


class GradeChangeSerializer(serializers.Serializer):
    enrolment_id = serializers.IntegerField()
    student = serializers.CharField()
    before = serializers.FloatField(allow_null=True)
    after = serializers.FloatField(allow_null=True)


@extend_schema_serializer(component_name="Misfit")
class UnscorableSubmissionSerializer(serializers.Serializer):
    submission_id = serializers.IntegerField()
    owner = serializers.CharField()
    file_name = serializers.CharField()
    received_at = serializers.DateTimeField()
    status = serializers.CharField()
    problems = ProblemSerializer(many=True)


class ThresholdChangeSerializer(serializers.Serializer):
    baseline_id = serializers.IntegerField()
    name = serializers.CharField()
    before = serializers.FloatField(allow_null=True)
    after = serializers.FloatField(
        allow_null=True, help_text="The version cannot be applied while it is null."
    )


class SolutionPreviewSerializer(serializers.Serializer):
    version = SolutionVersionSerializer()
    ready = serializers.BooleanField(help_text="Until it is true, the lists are empty.")
    progress = RescoringProgressSerializer()
    key = AnswerKeyDiffSerializer(source="answer_key_diff", allow_null=True)
    teams = RankChangeSerializer(many=True)
    grades = GradeChangeSerializer(many=True, help_text="The students whose points change.")
    misfits = UnscorableSubmissionSerializer(
        source="unscorable_submissions",
        many=True,
        help_text="Submissions that have no score under this version.",
    )
    thresholds = ThresholdChangeSerializer(many=True, help_text="Empty unless the metric changes.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="How an uploaded file was read.")
