"""Template filters for grades."""

from decimal import Decimal

from django import template

from grading.schemes.values import format_decimal

register = template.Library()


@register.filter
def points(value: Decimal | None) -> str:
    """Format `value` with a typographic minus sign, or return a dash for None."""
    return "–" if value is None else format_decimal(value).replace("-", "−")
