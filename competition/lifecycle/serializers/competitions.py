"""Serializers that describe a competition and change its settings."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers

from competition.common.api.serializers import StrictModelSerializer
from competition.common.deadlines import CompetitionPhase, get_viewer_window
from competition.common.model_fields import MAX_REASON_LENGTH
from competition.common.permissions import CompetitionViewer
from competition.lifecycle.services import COMPETITION_SETTINGS
from competition.models import Competition, Role


class CompetitionSettingsSerializer(StrictModelSerializer):
    """The settings that an instructor can change."""

    reason = serializers.CharField(
        required=False, max_length=MAX_REASON_LENGTH, help_text="For the audit log."
    )

    class Meta:
        model = Competition
        fields = (*COMPETITION_SETTINGS, "reason")


@extend_schema_serializer(component_name="OwnPlace")
class ViewerStatusSerializer(serializers.Serializer):
    """Your role, team and deadlines in a competition."""

    role = serializers.ChoiceField(Role.choices, allow_null=True, help_text="Null for an outsider.")
    team = serializers.CharField(allow_null=True)
    must_accept_rules = serializers.BooleanField()
    phase = serializers.ChoiceField(CompetitionPhase.choices)
    deadline = serializers.DateTimeField(help_text="Includes any extension.")
    closes_at = serializers.DateTimeField(help_text="The last time at which a submission can earn credit.")


class CompetitionSummarySerializer(serializers.ModelSerializer):
    """A competition in a list."""

    course = serializers.CharField(source="course.slug")
    metric = serializers.CharField(source="active_solution.metric")

    class Meta:
        model = Competition
        fields: tuple[str, ...] = ("slug", "course", "title", "metric", "opens_at", "deadline")
        fields += ("published_at", "released_at")


class CompetitionSerializer(CompetitionSummarySerializer):
    """A competition, with its settings and your status in it."""

    time_zone = serializers.CharField(source="course.time_zone")
    higher_is_better = serializers.BooleanField(source="metric.higher_is_better")
    other_metrics = serializers.ListField(
        source="active_solution.other_metrics", child=serializers.CharField()
    )
    public_rows = serializers.IntegerField(source="active_solution.public_rows")
    private_rows = serializers.IntegerField(source="active_solution.private_rows")
    format_help = serializers.CharField(source="active_solution.format_help")
    you = serializers.SerializerMethodField()

    class Meta:
        model = Competition
        fields = (
            *dict.fromkeys(CompetitionSummarySerializer.Meta.fields + COMPETITION_SETTINGS),
            *("time_zone", "higher_is_better", "other_metrics", "public_rows", "private_rows"),
            *("format_help", "you"),
        )

    @extend_schema_field(ViewerStatusSerializer)
    def get_you(self, competition: Competition) -> object:
        viewer: CompetitionViewer = self.context["viewer"]
        window = get_viewer_window(viewer)
        status = {
            "role": viewer.role,
            "team": viewer.team,
            "must_accept_rules": viewer.must_accept_rules,
            "phase": window.get_phase(timezone.now()),
            "deadline": window.deadline,
            "closes_at": window.closes_at,
        }
        return ViewerStatusSerializer(status).data


class FindingSerializer(serializers.Serializer):
    """A result of the data checks."""

    level = serializers.CharField(help_text="An `error` prevents publishing the competition.")
    code = serializers.CharField()
    message = serializers.CharField()
    subject = serializers.CharField(help_text="The column or file that it concerns, or empty.")
    is_acceptable = serializers.BooleanField(help_text="Whether `findings/accept/` can accept this error.")
