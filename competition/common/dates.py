"""Calendar arithmetic, validation and formatting of dates and times in a course's time zone."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError

MIN_YEAR, MAX_YEAR = 1971, 2999


def validate_year(timestamp: datetime) -> None:
    """Raise `ValidationError` unless the year of `timestamp` is from `MIN_YEAR` to `MAX_YEAR`."""
    if not MIN_YEAR <= timestamp.year <= MAX_YEAR:
        raise ValidationError(f"Give a time between the years {MIN_YEAR} and {MAX_YEAR}.")


def add_days(timestamp: datetime, days: int, zone: ZoneInfo) -> datetime:
    """Return the same wall-clock time in `zone`, `days` calendar days after `timestamp`."""
    if days == 0:
        # Arithmetic on a local time resets `fold`, which tells the two passes of a repeated hour apart.
        return timestamp
    return (timestamp.astimezone(zone) + timedelta(days=days)).astimezone(UTC)


def get_day_bounds(timestamp: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """Return, in UTC, the start of the day in `zone` that contains `timestamp` and the start of the next."""
    local_date = timestamp.astimezone(zone).date()
    start = datetime.combine(local_date, time.min, zone)
    end = datetime.combine(local_date + timedelta(days=1), time.min, zone)
    return start.astimezone(UTC), end.astimezone(UTC)


def format_datetime(timestamp: datetime, zone: ZoneInfo) -> str:
    """Return `timestamp` with its date, time and zone, such as 'Fri 5 Mar 2027, 23:59 EET'."""
    local = timestamp.astimezone(zone)
    time_of_day = f"{local:%H:%M:%S}" if local.second else f"{local:%H:%M}"
    zone_name = f"{local:%Z}" if f"{local:%Z}".isalpha() else f"UTC{local:%Z}"
    return f"{local:%a} {local.day} {local:%b %Y}, {time_of_day} {zone_name}"
