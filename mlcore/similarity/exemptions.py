"""Rules that exempt identical predictions of several teams from being flagged.

The content cannot distinguish a copy from two runs of one stock model, so the rules use the submission
history: a stock model is a team's first submission, and some teams later improve on it.
"""

from collections.abc import Collection, Sequence
from enum import StrEnum

from mlcore.similarity.answer_matrix import PredictionFile

# With fewer mistakes, two good models can coincide.
MIN_MISTAKES = 3
MIN_COLLUSION_GROUP_SIZE = 3


class ExemptionReason(StrEnum):
    """Why identical predictions are not flagged."""

    REFERENCE = "reference"
    """They equal the sample, a baseline or a staff submission."""
    STARTER = "starter"
    """They are the starter script's output."""
    FIRST_ATTEMPT = "first_attempt"
    """They were a first submission, which the team later improved on."""
    BELOW_BASELINES = "below_baselines"
    """They are every team's first submission, and do not beat the baselines."""
    FEW_MISTAKES = "few_mistakes"
    """They have fewer than `MIN_MISTAKES` wrong answers."""
    NOT_COUNTED = "not_counted"
    """They count for none of the later teams."""


def list_earliest_per_team(files: Sequence[PredictionFile]) -> list[PredictionFile]:
    """Return each team's earliest file of `files`, which are oldest first, in the same order."""
    earliest: dict[int | None, PredictionFile] = {}
    for file in files:
        earliest.setdefault(file.team, file)
    return list(earliest.values())


def find_starter_output(
    groups: Sequence[Sequence[PredictionFile]], first_submissions: Collection[PredictionFile]
) -> int | None:
    """Return the index of the group of identical files that is the starter script's output, or None.

    Descriptions can be forged, so only one group qualifies: the one that the most teams' first submissions
    attribute to the script, and only if at least two do.
    """
    counts = [sum(file.claims_starter and file in first_submissions for file in group) for group in groups]
    return counts.index(max(counts)) if max(counts, default=0) > 1 else None


def find_exemption(
    files: Sequence[PredictionFile], first_submissions: Collection[PredictionFile], mistake_count: int
) -> ExemptionReason | None:
    """Return why the identical `files` of several teams are not flagged, or None if they are flagged."""
    earliest = list_earliest_per_team(files)
    if any(file.team is None for file in earliest):
        return ExemptionReason.REFERENCE
    is_group = len(earliest) >= MIN_COLLUSION_GROUP_SIZE
    beats_baselines = any(file.beats_baselines if is_group else file.beats_any_baseline for file in files)
    is_colluding_group = is_group and beats_baselines
    superseded = [file for file in earliest if file in first_submissions and file.is_superseded]
    # One superseded submission exempts neither a colluding group nor sanctioned files, because its author may
    # have shared it.
    min_superseded = 2 if is_colluding_group or any(file.is_sanctioned for file in files) else 1
    if len(superseded) >= min_superseded:
        return ExemptionReason.FIRST_ATTEMPT
    if not beats_baselines and all(file in first_submissions for file in earliest):
        return ExemptionReason.BELOW_BASELINES
    if mistake_count < MIN_MISTAKES and not is_colluding_group:
        return ExemptionReason.FEW_MISTAKES
    if not any(file.is_counted for file in files if file.team != earliest[0].team):
        return ExemptionReason.NOT_COUNTED
    return None
