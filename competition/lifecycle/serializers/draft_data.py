"""Serializers that change a draft's data and accept a finding."""

from typing import Any

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.lifecycle.serializers.creation import ColumnRolesSerializer, ShareField
from mlcore.review.finding import ACCEPTABLE_CODES, MAX_SUBJECT_LENGTH


class TableSplitSerializer(serializers.Serializer):
    """How a labelled table was split."""

    options = serializers.DictField(help_text="The target, column roles and shares. Null means detection.")
    column_names = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())


class NewSplitSerializer(ColumnRolesSerializer):
    """The options to change when the table is split again."""

    public_share = ShareField(required=False)
    confirm = OptionalBooleanField(
        default=False,
        help_text="Continue even if uploaded baselines are deleted, or it was published before.",
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if unknown_names := [name for name in self.initial_data if name not in self.fields]:
            raise serializers.ValidationError({ascii(unknown_names[0])[1:-1]: "There is no such field here."})
        return values


class ColumnNameSerializer(serializers.Serializer):
    """The column to drop."""

    name = serializers.CharField(max_length=MAX_SUBJECT_LENGTH)


class ChangedFilesSerializer(serializers.Serializer):
    """The result of dropping a column."""

    files = serializers.ListField(child=serializers.CharField(), help_text="The files that had the column.")


class AcceptedFindingSerializer(serializers.Serializer):
    """An error of the data checks that is accepted as harmless."""

    code = serializers.ChoiceField(ACCEPTABLE_CODES)
    subject = serializers.CharField(max_length=MAX_SUBJECT_LENGTH, help_text="As `findings/` returns it.")
