"""The errors with which services reject a request. Pages and the API show the same `code` and `detail`."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.core.exceptions import ObjectNotUpdated
from django.db import IntegrityError
from django.utils import timezone

from mlcore import InvalidFile, Problem

logger = logging.getLogger(__name__)


class ServiceError(Exception):
    """A rejected request, with a stable `code`, a `detail` for the user, and an HTTP `status`."""

    status = 400

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class InvalidFileError(ServiceError):
    """An uploaded file has one or more `problems`."""

    def __init__(self, code: str, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(code, " ".join(problem.message for problem in self.problems))


@contextmanager
def translate_file_errors(code: str) -> Iterator[None]:
    """Reraise `mlcore.InvalidFile` from the block as `InvalidFileError`, with `code` and its problems."""
    try:
        yield
    except InvalidFile as error:
        raise InvalidFileError(code, error.problems) from None


class ForbiddenError(ServiceError):
    """The user may not perform this action, at least not now."""

    status = 403


class RoleRequiredError(ForbiddenError):
    """The user's role does not permit this action, at any time or in any state."""


class NotFoundError(ServiceError):
    """The object does not exist, or the user may not know that it exists."""

    status = 404

    def __init__(self, object_name: str) -> None:
        super().__init__("not_found", f"There is no such {object_name}, or you have no access to it.")


class ConflictError(ServiceError):
    """The action conflicts with the current state."""

    status = 409


class ConfirmationRequiredError(ConflictError):
    """The action has an effect that the user may not intend. Pages ask for confirmation and post again."""


type ConfirmCallback = Callable[[str, str], None]
"""Takes a code and an effect. Raises `ConfirmationRequiredError` unless the user has confirmed that code."""


def assume_confirmed(code: str, detail: str) -> None:
    """Do nothing: the `ConfirmCallback` of API routes and commands, whose callers state what they intend."""


class StaleVersionError(ServiceError):
    """The resource has changed since the client read it."""

    status = 412

    def __init__(self) -> None:
        super().__init__(
            "stale_version", "The resource has changed since you read it. Read it again, then retry."
        )


class ConcurrentChangeError(ConflictError):
    """The database rejected a write because another request changed the same rows at the same time."""

    CAUSES = (IntegrityError, ObjectNotUpdated)

    def __init__(self, cause: Exception) -> None:
        logger.warning("A write conflicted with another", exc_info=cause)
        super().__init__(
            "concurrent_change", "Someone changed this at the same time. Check it, and try again."
        )


class PayloadTooLargeError(ServiceError):
    """An uploaded file is larger than `max_bytes`."""

    status = 413

    def __init__(self, max_bytes: int) -> None:
        limit = f"{max_bytes // 2**20} MB" if max_bytes >= 2**20 else f"{max_bytes // 2**10} KB"
        super().__init__("too_large", f"The file is over the limit of {limit}.")


class RateLimitError(ServiceError):
    """A quota or rate limit is exhausted until `resets_at`, or permanently if that is None."""

    status = 429

    def __init__(self, code: str, detail: str, resets_at: datetime | None) -> None:
        super().__init__(code, detail)
        self.resets_at = resets_at


class TooManyRequestsError(RateLimitError):
    """The account already has `max_count` requests in progress, of the kind that `plural_name` names."""

    RETRY_AFTER_SECONDS = 1

    def __init__(self, max_count: int, plural_name: str) -> None:
        super().__init__(
            "too_many_requests",
            f"Your account already has {max_count} {plural_name} in progress. Try again in a moment.",
            timezone.now() + timedelta(seconds=self.RETRY_AFTER_SECONDS),
        )
