"""Serializers that create a competition, and that list competitions and metrics."""

import dataclasses
import math
from typing import Any

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.common.api.serializers import StrictModelSerializer
from competition.common.encoding_fields import build_encoding_api_field
from competition.common.model_fields import build_serializer_field
from competition.lifecycle.labelled_tables import MAX_SHARE_PERCENT, MIN_SHARE_PERCENT, SplitOptions
from competition.lifecycle.serializers.competitions import CompetitionSerializer
from competition.lifecycle.services import COMPETITION_SETTINGS
from competition.models import Competition, Solution
from competition.scoring.answer_keys import ScoringOptions

# The limits of column, class and metric names, which are stored in JSON fields.
MAX_NAME_LENGTH = 200
MAX_NAME_COUNT = 10_000
DETECTION_HELP = "Detected if omitted. Empty means that there is none."


class ShareField(serializers.FloatField):
    """A fraction of the rows, from `MIN_SHARE_PERCENT` to `MAX_SHARE_PERCENT`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=MIN_SHARE_PERCENT / 100, max_value=MAX_SHARE_PERCENT / 100, **options)

    def to_internal_value(self, data: Any) -> float:
        share = super().to_internal_value(data)
        # NaN would pass both range validators.
        if math.isnan(share):
            self.fail("invalid")
        return share


def _build_name_list_field(help_text: str) -> serializers.ListField:
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    return serializers.ListField(child=name, required=False, max_length=MAX_NAME_COUNT, help_text=help_text)


def _build_name_field(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, max_length=MAX_NAME_LENGTH, help_text=help_text
    )


class CourseFilterSerializer(serializers.Serializer):
    """The query parameter of the competition list."""

    course = serializers.SlugField(required=False)


class OwningCourseSerializer(serializers.Serializer):
    """The course of a new competition, which is validated first to check permissions."""

    course = serializers.SlugField()


class ColumnRolesSerializer(serializers.Serializer):
    """The options that determine how a labelled table is split."""

    id_column = _build_name_field(
        f"With `table`: it is replaced, because ids often leak labels. {DETECTION_HELP}"
    )
    group_column = _build_name_field(
        "With `table`: each group stays in one split. With `time_column`, the series to forecast. "
        + DETECTION_HELP
    )
    series_column = _build_name_field(
        f"With `table`: rows with the same value are one sample, with one id. {DETECTION_HELP}"
    )
    time_column = _build_name_field(
        "With `table`: training rows come first, then public and private ones. Detected if omitted. "
        "Empty means a random split."
    )
    drop_columns = _build_name_list_field("With `table`: columns that leak the target.")
    test_share = ShareField(required=False, help_text=f"With `table`: initially {SplitOptions.test_share}.")


class TableReadingSerializer(serializers.Serializer):
    """The options with which a file is read."""

    encoding = build_encoding_api_field()
    has_header = OptionalBooleanField(required=False, help_text="With `table`: detected if omitted.")


class NewCompetitionSerializer(ColumnRolesSerializer, TableReadingSerializer, StrictModelSerializer):
    """A new competition, with either a `solution` or a labelled `table`."""

    course = serializers.SlugField()
    metric = build_serializer_field(Solution, "metric", help_text="A name from `metrics/`.")
    other_metrics = _build_name_list_field("Shown beside the metric. They do not affect ranks.")
    positive_class = build_serializer_field(
        Solution, "positive_class", help_text="For a two-class metric, when the classes are names."
    )
    extra_classes = _build_name_list_field("Valid labels that no test row has.")
    public_share = ShareField(
        default=ScoringOptions.public_share, help_text="Used if the file has no Usage column."
    )

    solution = serializers.FileField(required=False, help_text="Ids and true answers. Or send `table`.")
    table = serializers.FileField(required=False, help_text="Labelled rows, which are split for you.")
    target = _build_name_field("With `table`: the column to predict.")

    class Meta:
        model = Competition
        fields = (
            *("course", "slug", *COMPETITION_SETTINGS, "solution", "table"),
            *("metric", "other_metrics", "positive_class", "extra_classes", "public_share"),
            *(field.name for field in dataclasses.fields(SplitOptions)),
        )
        extra_kwargs = {"slug": {"required": False, "help_text": "Generated from the title if omitted."}}

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if ("solution" in values) == ("table" in values):
            raise serializers.ValidationError({"solution": "Send one file: a `solution` or a `table`."})
        if "table" in values and not values.get("target"):
            raise serializers.ValidationError({"target": "Name the table's column to predict."})
        table_fields = extract_dataclass_values(values, SplitOptions).keys() - {"encoding"}
        if "solution" in values and table_fields:
            raise serializers.ValidationError(dict.fromkeys(table_fields, "This applies only to a `table`."))
        return values


class CreatedCompetitionSerializer(CompetitionSerializer):
    """A new draft, with notes on how its file was read."""

    notes = serializers.ListField(child=serializers.CharField(), help_text="How the file was read and split.")

    class Meta(CompetitionSerializer.Meta):
        fields = (*CompetitionSerializer.Meta.fields, "notes")


class TableSerializer(TableReadingSerializer):
    """A labelled table to inspect."""

    table = serializers.FileField()


class SuggestedColumnsSerializer(serializers.Serializer):
    """The suggested metric and column roles of a labelled table."""

    names = serializers.ListField(child=serializers.CharField())
    target = serializers.CharField(allow_null=True)
    id_column = serializers.CharField(allow_null=True)
    group_column = serializers.CharField(allow_null=True)
    series_column = serializers.CharField(allow_null=True)
    time_column = serializers.CharField(allow_null=True)
    metric = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="How the file was read.")


class MetricSerializer(serializers.Serializer):
    """A metric that a competition can use."""

    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    higher_is_better = serializers.BooleanField()


def extract_dataclass_values(
    values: dict[str, Any], options_class: type[ScoringOptions] | type[SplitOptions]
) -> dict[str, Any]:
    """Return the items of `values` whose keys are fields of `options_class`."""
    return {
        field.name: values[field.name] for field in dataclasses.fields(options_class) if field.name in values
    }
