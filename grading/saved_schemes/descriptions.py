"""The description of a scheme that students read."""

from typing import NamedTuple

from competition.common.dates import format_datetime
from competition.leaderboard.ranking import select_pass_mark
from competition.leaderboard.standings import BaselineScore, get_standings
from competition.models import Competition
from grading.schemes import Scheme
from grading.schemes.leaderboard_parts import TargetPart
from grading.schemes.part import Part
from grading.schemes.values import format_full_list


class PartDescription(NamedTuple):
    """A part, and the text that says how its points are earned."""

    part: Part
    text: str


class SchemeDescription(NamedTuple):
    """The description of each part, and the terms that apply to the whole grade."""

    rules: list[PartDescription]
    terms: list[str]


def describe_scheme(competition: Competition, scheme: Scheme) -> SchemeDescription:
    """Describe `scheme` with the time zone, the pass mark and the late period of `competition`."""
    zone = competition.course.zone
    pass_mark_text = _describe_pass_mark(competition) if scheme.has_pass_mark else ""
    rules = []
    for part in scheme.parts:
        text = part.describe(lambda timestamp: format_datetime(timestamp, zone))
        if isinstance(part, TargetPart) and pass_mark_text:
            text += f" {pass_mark_text}"
        rules.append(PartDescription(part, text))
    return SchemeDescription(rules, scheme.describe_terms(has_late_period=competition.late_days > 0))


def _describe_pass_mark(competition: Competition) -> str:
    """Name the baselines of the pass mark, with the scores that every student may see."""
    baselines = select_pass_mark(list(competition.baselines.all()))
    if not baselines:
        return "" if competition.grade_releases.exists() else "The pass mark has not been chosen yet."
    scores_by_id = {scores.id: scores for scores in get_standings(competition).list_baseline_scores()}
    labels = (
        f"“{baseline}” ({_describe_scores(competition, scores_by_id.get(baseline.pk))})"
        for baseline in baselines
    )
    return f"The pass mark is {format_full_list(labels)}."


def _describe_scores(competition: Competition, scores: BaselineScore | None) -> str:
    if scores is None:
        return "not scored yet"
    public, private = (f"{score:.{competition.score_digits}f}" for score in (scores.public, scores.private))
    if scores.submission_id is None:
        return f"{public} on both splits"
    return f"public score {public}" + (f", private score {private}" if competition.released_at else "")
