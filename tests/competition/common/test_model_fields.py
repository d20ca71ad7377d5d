"""Form and serializer fields that take their limits from a model field."""

from competition.common.model_fields import build_form_field, build_serializer_field
from competition.models import Competition


def test_build_form_field_takes_range_and_default_from_model():
    field = build_form_field(Competition, "max_team_size", required=False)
    assert (field.min_value, field.max_value, field.initial, field.required) == (1, 50, 4, False)


def test_build_serializer_field_takes_range_from_model_and_accepts_default():
    field = build_serializer_field(Competition, "max_team_size", default=3)
    assert (field.min_value, field.max_value, field.default) == (1, 50, 3)


def test_build_serializer_field_omits_uniqueness_check(classroom):
    field = build_serializer_field(Competition, "slug")
    assert (field.max_length, field.run_validation(classroom.slug)) == (60, classroom.slug)
