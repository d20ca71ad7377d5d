"""Serializer fields that reject input which DRF's own fields would have to guess at."""

from datetime import datetime

from rest_framework import serializers
from rest_framework.fields import empty

from competition.common.dates import validate_year


class OffsetDateTimeField(serializers.DateTimeField):
    """A date and time that must include a UTC offset, because a guessed zone could shift a deadline."""

    def to_internal_value(self, value: datetime | str) -> datetime:
        timestamp = super().to_internal_value(value)
        validate_year(timestamp)
        return timestamp

    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None:
            raise serializers.ValidationError(
                "Give a date, a time and an offset, such as 2030-03-01T23:59:00+02:00."
            )
        return super().enforce_timezone(value)


class OptionalBooleanField(serializers.BooleanField):
    """A boolean that keeps its default if a multipart body omits it. DRF would read that as False."""

    default_empty_html = empty
