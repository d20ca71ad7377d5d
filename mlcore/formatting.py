"""Formatting of values, lists and counts for messages that users read."""

from collections.abc import Sequence

# The number of offending values or lines that a message shows.
MAX_EXAMPLES = 3
_MAX_QUOTED_LENGTH = 40


def quote_value(value: object) -> str:
    """Return `value` in single quotes, truncated, with unprintable characters replaced by spaces."""
    text = str(value)
    printable = "".join(char if char.isprintable() else " " for char in text[:_MAX_QUOTED_LENGTH])
    return f"'{printable}…'" if len(text) > _MAX_QUOTED_LENGTH else f"'{printable}'"


def format_list(items: Sequence[object], limit: int = 10) -> str:
    """Join up to `limit` of `items`: 'a', 'a and b', 'a, b and c', or 'a, b and 7 more'."""
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def format_quoted_list(items: Sequence[object], limit: int = 10) -> str:
    """Join up to `limit` of `items` as `format_list` does, each quoted by `quote_value`."""
    return format_list([quote_value(item) for item in items], limit)


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with its noun: '1 row' or '1,200 rows'. `plural` defaults to `singular` plus 's'."""
    return f"1 {singular}" if count == 1 else f"{count:,} {plural or singular + 's'}"
