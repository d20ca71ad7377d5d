"""The rate limit on wrong join codes. It applies per account, because a class can share one IP address."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.cache import cache
from django.utils import timezone

from competition.common.exceptions import NotFoundError, RateLimitError
from competition.models import User

MAX_WRONG_CODES = 10
WRONG_CODE_PERIOD = timedelta(minutes=10)


@contextmanager
def limit_wrong_codes(user: User) -> Iterator[None]:
    """Count a `NotFoundError` from the block as a wrong code entered by `user`.

    Raise `RateLimitError` on entry after `MAX_WRONG_CODES` within `WRONG_CODE_PERIOD`. Use it outside any
    transaction.
    """
    cache_key, now = f"guesses:{user.pk}", timezone.now()
    failure_times = [
        failed_at for failed_at in cache.get(cache_key, []) if failed_at > now - WRONG_CODE_PERIOD
    ]
    if len(failure_times) >= MAX_WRONG_CODES:
        raise RateLimitError(
            "too_many_guesses",
            "Too many wrong codes. Try again in ten minutes.",
            failure_times[0] + WRONG_CODE_PERIOD,
        )
    try:
        yield
    except NotFoundError:
        cache.set(cache_key, [*failure_times, now], WRONG_CODE_PERIOD.total_seconds())
        raise
