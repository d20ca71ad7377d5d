"""The field with which staff choose a file's text encoding, for forms and for serializers."""

from django import forms
from rest_framework import serializers

from mlcore.tables import ENCODINGS

MAX_ENCODING_NAME_LENGTH = 40


def build_encoding_form_field() -> forms.ChoiceField:
    """Return an optional choice among `ENCODINGS`. An empty value means that the encoding is detected."""
    return forms.ChoiceField(
        choices=[("", "Detect automatically"), *ENCODINGS.items()],
        required=False,
        help_text="Choose another encoding if some characters look wrong.",
    )


def build_encoding_api_field() -> serializers.CharField:
    """Return an optional field for the name of an encoding."""
    return serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_ENCODING_NAME_LENGTH,
        help_text="The encoding of a text file, such as `windows-1250` or `gbk`. Detected if omitted.",
    )
