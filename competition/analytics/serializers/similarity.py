"""Serializers of the similarity report."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from mlcore.probing import ProbeTechnique
from mlcore.similarity import ExemptionReason


@extend_schema_serializer(component_name="FlaggedUpload")
class FlaggedSubmissionSerializer(serializers.Serializer):
    submission_id = serializers.IntegerField()
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    uploader = serializers.CharField(allow_null=True)
    file_name = serializers.CharField()
    received_at = serializers.DateTimeField()
    public_score = serializers.FloatField()
    voided = serializers.BooleanField()


class CopyEvidenceSerializer(serializers.Serializer):
    identical = serializers.BooleanField(help_text="The predictions are the same once the files are read.")
    tolerance = serializers.FloatField(help_text="Numbers this close count as the same answer.")
    mistakes = serializers.IntegerField(help_text="One file's wrong answers, of those that were compared.")
    repeated = serializers.IntegerField(help_text="Of those, the ones that the other file gives too.")
    unusual = serializers.IntegerField(
        help_text="The mistakes that the most similar other file does not make."
    )
    unusual_repeated = serializers.IntegerField()
    differences = serializers.IntegerField(help_text="The rows on which the two disagree.")
    easy_differences = serializers.IntegerField(
        help_text="Of those, the ones that nearly everyone gets right."
    )
    examples = serializers.ListField(
        child=serializers.CharField(), help_text="Ids of repeated, unusual mistakes."
    )


class CopyFlagSerializer(serializers.Serializer):
    first = FlaggedSubmissionSerializer(help_text="The earlier submission, which need not be the original.")
    second = FlaggedSubmissionSerializer()
    same_bytes = serializers.BooleanField()
    evidence = CopyEvidenceSerializer()


class SharedPredictionsSerializer(serializers.Serializer):
    teams = serializers.ListField(child=serializers.CharField())
    public_score = serializers.FloatField()
    equals = serializers.CharField(
        allow_null=True, help_text="The sample submission, a baseline or a staff submission."
    )
    reason = serializers.ChoiceField(list(map(str, ExemptionReason)), help_text="Why they are not flagged.")


class ProbeEvidenceSerializer(serializers.Serializer):
    technique = serializers.ChoiceField(list(map(str, ProbeTechnique)))
    rows = serializers.IntegerField(help_text="How many rows were crafted.")
    public_rows = serializers.IntegerField(help_text="How many of those are public.")
    examples = serializers.ListField(child=serializers.CharField(), help_text="Ids of crafted rows.")


class ProbeFlagSerializer(serializers.Serializer):
    upload = FlaggedSubmissionSerializer(source="submission")
    evidence = ProbeEvidenceSerializer()


class SimilaritySerializer(serializers.Serializer):
    flags = CopyFlagSerializer(many=True)
    shared = SharedPredictionsSerializer(many=True, help_text="Identical predictions that are not flagged.")
    uploads = serializers.IntegerField(
        source="submission_count", help_text="How many scored submissions the teams have."
    )
    compared = serializers.IntegerField(source="compared_count", help_text="How many of those were compared.")
    rows = serializers.IntegerField(source="row_count", help_text="How many rows of each were compared.")
    undetectable = serializers.ListField(
        child=serializers.CharField(),
        help_text="Teams with a submission whose trial copy, with 2% of the rows changed, was not flagged.",
    )
    probes = ProbeFlagSerializer(
        many=True, help_text="Submissions that look crafted to reveal public labels."
    )
