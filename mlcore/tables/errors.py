"""The errors of the table readers."""

from mlcore.exceptions import InvalidFile


def make_too_large_error(detail: str) -> InvalidFile:
    """Return the `too_large` error. `detail` completes "The file ...", as in "has more than 10 rows"."""
    return InvalidFile.from_problem(
        "too_large", f"The file {detail}, which is the limit. Is it the right file?"
    )


def make_unreadable_error(message: str) -> InvalidFile:
    """Return the `unreadable` error with `message`."""
    return InvalidFile.from_problem("unreadable", message)
