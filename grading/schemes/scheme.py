"""The grading scheme: its parts, and the settings that apply to their sum."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from itertools import count
from typing import Annotated, Literal, Self, get_args
from zlib import crc32

from pydantic import Field, field_validator, model_validator

from grading.schemes.items import Item, StudentItem, TeamItem
from grading.schemes.leaderboard_parts import CheckpointPart, DistancePart, LadderPart, RankPart, TargetPart
from grading.schemes.part import Part
from grading.schemes.values import (
    DECIMAL_PLACES,
    HUNDRED,
    ZERO,
    Percent,
    Points,
    StrictModel,
    Title,
    format_decimal,
    format_full_list,
    format_points,
)
from mlcore.formatting import format_count

AnyPart = TargetPart | LadderPart | DistancePart | RankPart | CheckpointPart | TeamItem | StudentItem
PART_CLASSES: dict[str, type[Part]] = {part.model_fields["kind"].default: part for part in get_args(AnyPart)}
MAX_PARTS = 30
ROUNDING_MODES = {"nearest": ROUND_HALF_UP, "up": ROUND_CEILING, "down": ROUND_FLOOR}


class Band(StrictModel):
    """A label, such as a letter grade, for a range of grades."""

    label: Title
    percent: Percent
    """The minimum percentage of the full points that earns the label."""


class Scheme(StrictModel):
    """The rules by which a competition is graded."""

    parts: list[Annotated[AnyPart, Field(discriminator="kind")]] = Field(min_length=1, max_length=MAX_PARTS)
    out_of: Points | None = None
    """Defaults to the sum of the parts that are not bonuses."""
    cap: Points | None = None
    decimals: int = Field(default=2, ge=0, le=DECIMAL_PLACES)
    rounding: Literal["nearest", "up", "down"] = "nearest"
    ties_count: bool = False
    late_penalty: Percent = Decimal(10)
    """The percentage that is deducted for each started late day."""
    late_penalty_limit: Percent = HUNDRED
    bands: list[Band] = Field(default=[], max_length=30)

    @field_validator("bands")
    @classmethod
    def _validate_bands(cls, bands: list[Band]) -> list[Band]:
        percents = {band.percent for band in bands}
        if bands and (ZERO not in percents or len(percents) < len(bands)):
            raise ValueError("Each band needs a different percentage, and the lowest must start at 0.")
        return sorted(bands, key=lambda band: band.percent, reverse=True)

    @model_validator(mode="after")
    def _validate_full_points(self) -> Self:
        if not self.full_points:
            raise ValueError(
                "The scheme must be out of more than 0 points. Bonuses do not count towards that."
            )
        return self

    @model_validator(mode="after")
    def _assign_keys(self) -> Self:
        # Items come first: a scheme stored without checkpoint keys must keep those of its items.
        keyed_parts = [*self.items, *self.checkpoints]
        keys = [part.key for part in keyed_parts if part.key]
        if len(set(keys)) < len(keys):
            raise ValueError("Two parts have the same key.")
        for part in keyed_parts:
            if not part.key:
                part.key = _generate_unique_key(part.title, keys)
                keys.append(part.key)
        return self

    @property
    def checkpoints(self) -> list[CheckpointPart]:
        return [part for part in self.parts if isinstance(part, CheckpointPart)]

    @property
    def items(self) -> list[Item]:
        return [part for part in self.parts if isinstance(part, Item)]

    @property
    def report_items(self) -> list[TeamItem]:
        """The items for which teams submit a report."""
        return [part for part in self.parts if isinstance(part, TeamItem) and part.hand_in]

    @property
    def has_pass_mark(self) -> bool:
        return any(isinstance(part, TargetPart) for part in self.parts)

    @property
    def uses_all_baselines(self) -> bool:
        return any(part.uses_all_baselines for part in self.parts)

    @property
    def uses_submissions(self) -> bool:
        return any(part.is_leaderboard_part for part in self.parts) or bool(self.checkpoints)

    @property
    def full_points(self) -> Decimal:
        """What the grade is out of."""
        if self.out_of is not None:
            return self.out_of
        regular = sum((part.points for part in self.parts if not part.bonus), ZERO)
        return regular if self.cap is None else min(regular, self.cap)

    @property
    def has_late_penalty(self) -> bool:
        return self.get_late_penalty_percent(1) > 0

    def get_late_penalty_percent(self, days_late: int) -> Decimal:
        """Return the penalty for `days_late` started days that free late days do not cover."""
        return min(self.late_penalty * days_late, self.late_penalty_limit)

    def round_points(self, points: Decimal) -> Decimal:
        """Round `points` according to `decimals` and `rounding`."""
        return points.quantize(Decimal(1).scaleb(-self.decimals), ROUNDING_MODES[self.rounding])

    def get_band(self, points: Decimal) -> str:
        """Return the label of the highest band that `points` reach, or an empty string."""
        reached_bands = (band for band in self.bands if points * HUNDRED >= band.percent * self.full_points)
        return next((band.label for band in reached_bands), "")

    def list_baseline_mismatches(self, baseline_count: int) -> list[str]:
        """Return a message for each part that cannot be used with `baseline_count` baselines."""
        return [
            f"“{part.title}” {mismatch}."
            for part in self.parts
            if (mismatch := part.find_baseline_mismatch(baseline_count))
        ]

    def describe_terms(self, *, has_late_period: bool) -> list[str]:
        """Return the sentences that tell students about rounding, ties, lateness and bands."""
        terms = [self._describe_total()]
        if any(part.is_leaderboard_part for part in self.parts):
            tie_rule = "beats it" if self.ties_count else "does not beat it, unless it is a perfect score"
            terms.append(f"A score that equals a baseline {tie_rule}.")
            if has_late_period:
                terms.append(self._describe_late_submissions())
        titles = [f"“{item.title}”" for item in self.report_items if item.takes_late]
        if has_late_period and titles:
            penalty = "has no penalty"
            if self.has_late_penalty:
                penalty = f"loses {self._describe_late_penalty('its mark')}"
            terms.append(f"A late file for {format_full_list(titles)} {penalty}.")
        if self.bands:
            bands = (f"{band.label} from {format_decimal(band.percent)}%" for band in self.bands)
            terms.append(f"The bands are {format_full_list(bands)}.")
        return terms

    def _describe_total(self) -> str:
        cap = "" if self.cap is None else f", and is capped at {format_decimal(self.cap)}"
        verb = "rounded" if self.rounding == "nearest" else f"rounded {self.rounding}"
        precision = format_count(self.decimals, "decimal") if self.decimals else "whole points"
        return f"The grade is out of {format_points(self.full_points)}. It is {verb} to {precision}{cap}."

    def _describe_late_submissions(self) -> str:
        if not self.has_late_penalty:
            return "A late submission has no penalty, but earns no rank."
        penalty = self._describe_late_penalty("its leaderboard points")
        return f"A late submission loses {penalty}. It counts only if it raises your grade."

    def _describe_late_penalty(self, base_description: str) -> str:
        text = f"{format_decimal(self.get_late_penalty_percent(1))}% of {base_description}"
        if self.late_penalty < self.late_penalty_limit:
            text += " for each started day"
            if self.late_penalty_limit < HUNDRED:
                text += f", up to {format_decimal(self.late_penalty_limit)}%"
        return text


def _generate_unique_key(title: str, used_keys: list[str]) -> str:
    words = re.findall("[a-z0-9]+", title.lower())
    if not title.isascii():
        # Without a checksum, all titles in a non-Latin script would share one key, and a new item would
        # inherit the marks of a removed one.
        words.append(f"{crc32(title.encode()):08x}")
    stem = "-".join(words) or "item"
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(key for key in candidates if key not in used_keys)


DEFAULT_SCHEME = Scheme(parts=[TargetPart(title="Baselines", points=HUNDRED)])
