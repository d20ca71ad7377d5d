"""Conversion between a `Scheme` and plain data."""

from typing import Any

import pydantic
from django.core.exceptions import ValidationError

from grading.schemes import Scheme

type ErrorLocation = tuple[int | str, ...]


def serialize_scheme(scheme: Scheme) -> dict[str, Any]:
    """Return `scheme` as data that both JSON and TOML can hold."""
    return scheme.model_dump(mode="json", exclude_none=True)


def parse_scheme(data: object) -> Scheme:
    """Validate `data` as a scheme. Raise Django's `ValidationError`, keyed by each field's dotted path."""
    try:
        return Scheme.model_validate(data)
    except pydantic.ValidationError as error:
        messages_by_path = {
            ".".join(map(str, location)) or "scheme": message
            for location, message in list_validation_errors(error)
        }
        raise ValidationError(messages_by_path) from None


def list_validation_errors(error: pydantic.ValidationError) -> list[tuple[ErrorLocation, str]]:
    """Return the location and the user-facing message of each failure in `error`."""
    return [
        (details["loc"], details["msg"].removeprefix("Value error, ").rstrip(".") + ".")
        for details in error.errors()
    ]
