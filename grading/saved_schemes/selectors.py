"""Queries for a competition's grading scheme."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from competition.common.exceptions import NotFoundError
from competition.common.hooks import BaselineRules
from competition.common.versions import compute_version
from competition.models import Competition
from grading.models import SavedScheme
from grading.saved_schemes.serialization import serialize_scheme
from grading.schemes import DEFAULT_SCHEME, Scheme
from grading.schemes.items import Item
from grading.schemes.presets import SchemePreset, build_presets


def get_scheme(competition: Competition) -> Scheme:
    """Return the saved scheme of `competition`, or `DEFAULT_SCHEME`."""
    saved_scheme = SavedScheme.objects.filter(competition=competition).first()
    return Scheme.model_validate(saved_scheme.data) if saved_scheme else DEFAULT_SCHEME


def get_baseline_rules(competition: Competition) -> BaselineRules:
    """Return the settings of the scheme that also apply to the leaderboard."""
    scheme = get_scheme(competition)
    return BaselineRules(scheme.ties_count, scheme.has_pass_mark)


def get_opening_time(competition: Competition) -> datetime:
    """Return the earliest time at which a team could submit. A draft counts as published now."""
    return max(filter(None, [competition.opens_at, competition.published_at or timezone.now()]))


def get_presets(competition: Competition) -> dict[str, SchemePreset]:
    """Return the preset schemes by name, with dates that fit `competition`."""
    local_deadline = competition.deadline.astimezone(competition.course.zone)
    return build_presets(local_deadline, get_opening_time(competition))


def get_scheme_item(competition: Competition, key: str) -> Item:
    """Return the item of the scheme with `key`, or raise `NotFoundError`."""
    for item in get_scheme(competition).items:
        if item.key == key:
            return item
    raise NotFoundError("item")


def get_scheme_version(competition: Competition) -> str:
    """Return a digest of the scheme, which `save_scheme` takes as `base_version`."""
    return compute_version(serialize_scheme(get_scheme(competition)))


def dump_scheme(competition: Competition) -> dict[str, Any] | None:
    """Return the saved scheme as data that TOML can hold, or None if `competition` uses the default."""
    return SavedScheme.objects.filter(competition=competition).values_list("data", flat=True).first()
