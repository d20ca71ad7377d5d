"""The value types of a grading scheme, with their limits, and functions that round and format them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, PlainSerializer

from mlcore.formatting import format_list

ZERO, HUNDRED = Decimal(0), Decimal(100)
MAX_DIGITS = 12
DECIMAL_PLACES = 4
MAX_POINTS = 100_000
MAX_TITLE_LENGTH = 60
MAX_KEY_LENGTH = 80
_POINTS_QUANTUM = Decimal(1).scaleb(-DECIMAL_PLACES)


class StrictModel(BaseModel):
    """A model that rejects unknown fields, because ignoring a misspelt field would change grades."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, use_attribute_docstrings=True)


def _validate_printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("Use printable characters only.")
    return text


def _validate_year(timestamp: datetime) -> datetime:
    if not 1970 < timestamp.year < 3000:
        raise ValueError("Enter a date between the years 1971 and 2999.")
    return timestamp.astimezone(UTC)


Number = Annotated[Decimal, PlainSerializer(float, return_type=float, when_used="json")]
Points = Annotated[Number, Field(ge=0, le=MAX_POINTS, decimal_places=DECIMAL_PLACES)]
Percent = Annotated[Number, Field(ge=0, le=100, decimal_places=2)]
Title = Annotated[str, Field(min_length=1, max_length=MAX_TITLE_LENGTH), AfterValidator(_validate_printable)]
Instant = Annotated[AwareDatetime, AfterValidator(_validate_year)]


def quantize_points(points: Decimal) -> Decimal:
    """Round `points` to `DECIMAL_PLACES`, the precision that is shown and stored."""
    # Adding zero turns a negative zero into a positive one.
    return points.quantize(_POINTS_QUANTUM, ROUND_HALF_UP) + ZERO


def format_decimal(number: Decimal) -> str:
    """Format `number` without trailing zeros or an exponent."""
    return f"{number.normalize():f}"


def format_points(points: Decimal) -> str:
    """Format `points` with their unit, as in '1 point' or '2.5 points'."""
    return f"{format_decimal(points)} {'point' if points == 1 else 'points'}"


def format_full_list(words: Iterable[str]) -> str:
    """Join `words` as `format_list` does, without truncating the list."""
    all_words = list(words)
    return format_list(all_words, limit=len(all_words))
