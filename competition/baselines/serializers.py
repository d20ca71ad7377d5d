"""Serializers of the baselines API."""

from typing import Any

from rest_framework import serializers

from competition.baselines.selectors import BASELINE_KINDS, BASELINE_STATUSES
from competition.baselines.training.services import MAX_SEED
from competition.common.api.fields import OptionalBooleanField
from competition.common.model_fields import build_serializer_field
from competition.models import Baseline
from mlcore.baselines.catalogue import FEATURES, MODELS
from mlcore.datasets import LAYOUTS

MAX_TARGET_COLUMNS = 1000


class BaselineSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.CharField(help_text=f"One of: {', '.join(BASELINE_KINDS)}.")
    status = serializers.CharField(help_text=f"One of: {', '.join(BASELINE_STATUSES)}.")
    required = serializers.BooleanField(help_text="Whether teams must beat it.")  # type: ignore[assignment]
    pass_mark = serializers.BooleanField(help_text="Whether a pass-or-fail part of the grade depends on it.")
    disclosed = serializers.BooleanField(help_text="Whether students may see its report.")
    public_score = serializers.FloatField(allow_null=True)
    private_score = serializers.FloatField(allow_null=True)
    beaten = serializers.BooleanField(help_text="Whether your team's best public score beats it.")
    distance = serializers.FloatField(
        allow_null=True, help_text="From your team's best public score. Null once beaten."
    )
    progress = serializers.FloatField(
        allow_null=True, help_text="From 0 to 1. Null unless training is unfinished."
    )
    message = serializers.CharField(
        allow_blank=True, help_text="The training's current step, or why there is no score."
    )
    report = serializers.DictField(allow_null=True, help_text="Recipe, seed, versions, scores and time.")
    outdated = serializers.BooleanField(
        help_text="For staff: whether its data files or the metric changed after training."
    )


class TrainingDataSerializer(serializers.Serializer):
    """How a model reads the data files. An omitted field is detected, and an empty one is not used."""

    train = serializers.CharField(required=False, allow_blank=True, help_text="The name of a data file.")
    labels = serializers.CharField(
        required=False, allow_blank=True, help_text="If they are in a separate file."
    )
    groups = serializers.CharField(
        required=False, allow_blank=True, help_text="If they are in a separate file."
    )
    test = serializers.CharField(required=False, allow_blank=True)
    target = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MAX_TARGET_COLUMNS
    )
    group_column = serializers.CharField(required=False, allow_blank=True)
    layout = serializers.CharField(
        required=False, allow_blank=True, help_text=f"One of: {', '.join(LAYOUTS)}."
    )


class NewBaselineSerializer(TrainingDataSerializer):
    SOURCE_FIELDS = ("file", "threshold", "model")
    COMMON_FIELDS = ("name", "required")

    name = build_serializer_field(Baseline, "name", required=False, help_text="Optional for a model.")
    required = serializers.BooleanField(default=False)  # type: ignore[assignment]
    file = serializers.FileField(required=False, help_text="Predictions, in the format of a submission.")
    threshold = serializers.FloatField(required=False, help_text="A score to beat on both splits.")
    model = serializers.ChoiceField(list(MODELS), required=False, help_text="A model to train.")
    features = serializers.ChoiceField(list(FEATURES), required=False)
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)
    disclosed = serializers.BooleanField(default=False, help_text="Whether students may see its recipe.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Require exactly one source, and return the arguments of the service for that source."""
        if sum(source in attrs for source in self.SOURCE_FIELDS) != 1:
            raise serializers.ValidationError(f"Give exactly one of: {', '.join(self.SOURCE_FIELDS)}.")
        if "model" in attrs:
            data = {name: attrs.pop(name) for name in TrainingDataSerializer().get_fields() if name in attrs}
            return attrs | {"data": data}
        if "name" not in attrs:
            raise serializers.ValidationError({"name": "This field is required."})
        allowed_fields = (*self.SOURCE_FIELDS, *self.COMMON_FIELDS)
        if model_fields := [name for name in attrs if attrs[name] and name not in allowed_fields]:
            raise serializers.ValidationError(dict.fromkeys(model_fields, "This is only for a model."))
        return {name: value for name, value in attrs.items() if name in allowed_fields}


class BaselineChangeSerializer(serializers.Serializer):
    name = build_serializer_field(Baseline, "name")
    required = OptionalBooleanField()  # type: ignore[assignment]
    disclosed = OptionalBooleanField()
    threshold = serializers.FloatField(help_text="Only for a threshold baseline.")


class StarterQuerySerializer(serializers.Serializer):
    baseline = serializers.IntegerField(
        required=False, help_text="The id of a disclosed baseline. By default, the weakest."
    )
