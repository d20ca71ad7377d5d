"""Serializers of the submission API."""

from django.db.models import BigIntegerField
from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.api.serializers import (
    ProblemSerializer,
    StaffReasonSerializer,
    UploadedFileSerializer,
)
from competition.models import SubmissionTiming
from competition.models.submissions import EvaluationStatus
from competition.submissions.selectors import MAX_WAIT_SECONDS
from competition.submissions.services import MAX_DESCRIPTION_LENGTH
from competition.submissions.settlements import SettlementAction


class ScorePairSerializer(serializers.Serializer):
    """The scores under an additional metric."""

    public = serializers.FloatField(allow_null=True)
    private = serializers.FloatField(allow_null=True)


# Used only for the schema: for speed, responses contain the fields of `SubmissionResult` directly.
class SubmissionSerializer(serializers.Serializer):
    """A submission and its result."""

    id = serializers.IntegerField()
    team_id = serializers.IntegerField(allow_null=True)
    team = serializers.CharField(allow_null=True, help_text="Null for baselines and trial submissions.")
    uploader = serializers.CharField(allow_null=True)
    file_name = serializers.CharField()
    size = serializers.IntegerField()
    file_deleted = serializers.BooleanField(help_text="Whether the stored file has been deleted.")
    description = serializers.CharField(allow_blank=True)
    received_at = serializers.DateTimeField()
    timing = serializers.ChoiceField(SubmissionTiming.choices)
    picked = serializers.BooleanField()
    voided = serializers.BooleanField()
    status = serializers.ChoiceField(EvaluationStatus.choices)
    public_score = serializers.FloatField(allow_null=True)
    private_score = serializers.FloatField(allow_null=True, help_text="Null for students until release.")
    other_scores = serializers.DictField(child=ScorePairSerializer())
    problems = ProblemSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class PredictionsSerializer(UploadedFileSerializer):
    """A predictions file to submit."""

    description = serializers.CharField(
        default="",
        allow_blank=True,
        help_text=f"The first {MAX_DESCRIPTION_LENGTH} characters are kept.",
    )


class WaitQuerySerializer(serializers.Serializer):
    """The query parameter for long polling."""

    wait = serializers.FloatField(
        default=0,
        min_value=0,
        help_text=f"Seconds to wait for the result, capped at {MAX_WAIT_SECONDS}. "
        "A busy server may respond sooner: poll while the status is `queued` or `scoring`.",
    )


class SubmissionFilterSerializer(serializers.Serializer):
    """The query parameters of the submission list."""

    own = serializers.BooleanField(default=False, help_text="For staff: only your own trial submissions.")
    team = serializers.IntegerField(
        required=False, min_value=1, max_value=BigIntegerField.MAX_BIGINT, help_text="A team's id."
    )


@extend_schema_serializer(component_name="Pick")
class FinalSelectionSerializer(serializers.Serializer):
    """A request to select or deselect a final submission."""

    picked = serializers.BooleanField(help_text="Whether your team selects it as a final submission.")


@extend_schema_serializer(component_name="Verdict")
class FileCheckSerializer(serializers.Serializer):
    """The result of validating a file."""

    valid = serializers.BooleanField()
    problems = ProblemSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class QuotaSerializer(serializers.Serializer):
    """Your team's submission limits and its use of them."""

    remaining = serializers.IntegerField(help_text="The number of submissions that you can make now.")
    resets_at = serializers.DateTimeField(allow_null=True, help_text="Null once the total limit is reached.")
    daily_limit = serializers.IntegerField()
    used_today = serializers.IntegerField()
    total_limit = serializers.IntegerField(allow_null=True)
    used_total = serializers.IntegerField()
    extra_left = serializers.IntegerField(help_text="Unused extra submissions that staff have granted.")
    explanation = serializers.CharField(
        allow_blank=True, help_text="States how many used submissions came from members' earlier teams."
    )


class UnscoredSubmissionSerializer(serializers.Serializer):
    """A submission whose missing score blocks the grades."""

    submission_id = serializers.IntegerField()
    team_id = serializers.IntegerField()
    team = serializers.CharField(source="team.name")
    file_name = serializers.CharField(source="submission.file_name")
    received_at = serializers.DateTimeField()
    status = serializers.CharField(help_text="`failed`, or `invalid` under a corrected answer key.")
    problems = ProblemSerializer(many=True)


class SettlementSerializer(StaffReasonSerializer):
    """A request to retry submissions or waive their missing scores."""

    action = serializers.ChoiceField(
        SettlementAction.values, help_text="Score the failed ones again, or grade the teams without them."
    )
    submission_ids = serializers.ListField(child=serializers.IntegerField(), allow_empty=False)
