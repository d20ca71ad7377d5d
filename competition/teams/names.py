"""Validation and generation of team names, which are unique among a competition's teams and baselines."""

import unicodedata
from itertools import count
from typing import cast

from competition.common.exceptions import ConflictError, ServiceError
from competition.models import Competition, Team

MAX_TEAM_NAME_LENGTH = cast(int, Team._meta.get_field("name").max_length)
# A numbered name is a stem, a space and up to five digits.
MAX_STEM_LENGTH = MAX_TEAM_NAME_LENGTH - 6


def validate_team_name(competition: Competition, name: str, renamed_team: Team | None = None) -> str:
    """Return `name` normalised.

    Raise `ServiceError` if it is empty or too long, and `ConflictError` if a baseline or a team other than
    `renamed_team` has it.
    """
    name = _normalise_name(name)
    if not 0 < len(name) <= MAX_TEAM_NAME_LENGTH:
        raise ServiceError("bad_name", f"A team name must have 1 to {MAX_TEAM_NAME_LENGTH} characters.")
    require_no_team_named(competition, name, renamed_team)
    if _fold_name(name) in _list_baseline_names(competition):
        raise ConflictError("name_taken", f"There is a baseline called “{name}”. Choose another name.")
    return name


def require_no_team_named(competition: Competition, name: str, renamed_team: Team | None = None) -> None:
    """Raise `ConflictError` if an active team other than `renamed_team` has `name`, in any case or form."""
    if _fold_name(name) in _list_team_names(competition, renamed_team):
        raise ConflictError("name_taken", f"There is already a team called “{name}”. Choose another name.")


def generate_team_name(competition: Competition, preferred_name: str) -> str:
    """Return `preferred_name`, with the lowest number appended that makes it unique if it is taken."""
    taken_names = _list_team_names(competition) | _list_baseline_names(competition)
    name = _normalise_name(preferred_name)[:MAX_TEAM_NAME_LENGTH].rstrip() or "Team"
    if _fold_name(name) not in taken_names:
        return name
    numbered_names = (f"{name[:MAX_STEM_LENGTH].rstrip()} {number}" for number in count(2))
    return next(numbered for numbered in numbered_names if _fold_name(numbered) not in taken_names)


def _normalise_name(name: str) -> str:
    """Remove control and invisible characters, with which one team could impersonate another."""
    words = unicodedata.normalize("NFC", name).split()
    return " ".join(filter(None, ("".join(filter(str.isprintable, word)) for word in words)))


def _fold_name(name: str) -> str:
    """Return the form in which names are compared: without case and compatibility variants."""
    return unicodedata.normalize("NFKC", _normalise_name(name)).casefold()


def _list_team_names(competition: Competition, excluded_team: Team | None = None) -> set[str]:
    teams = competition.teams.active().exclude(pk__in=[excluded_team.pk] if excluded_team else [])
    return set(map(_fold_name, teams.values_list("name", flat=True)))


def _list_baseline_names(competition: Competition) -> set[str]:
    return set(map(_fold_name, competition.baselines.values_list("name", flat=True)))
