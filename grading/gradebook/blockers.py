"""Blockers: conditions under which a grade would depend on an assumption, and is not calculated."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from competition.leaderboard.ranking import select_pass_mark
from competition.leaderboard.standings import Standings
from competition.models import Competition, Solution
from competition.scoring.unscored import filter_unsettled_evaluations
from grading.gradebook.grade_inputs import GradeInputs
from grading.schemes import Scheme
from mlcore.formatting import format_count, format_list
from mlcore.metrics import get_metric


class GradeFinding(NamedTuple):
    """A problem or a note about a competition's grades. If `blocks` is true, it prevents their release."""

    code: str
    message: str
    blocks: bool = True
    enrolment_ids: frozenset[int] | None = None
    """The affected students, or None for the whole class."""


def get_affected_enrolment_ids(findings: Iterable[GradeFinding]) -> set[int]:
    """Return the union of the `enrolment_ids` of `findings`."""
    return {pk for finding in findings for pk in finding.enrolment_ids or ()}


def find_grade_blockers(inputs: GradeInputs, scheme: Scheme, solution: Solution) -> list[GradeFinding]:
    """Return the reasons why some or all students have no calculated grade under `scheme` and `solution`."""
    return [
        *find_baseline_blockers(inputs.competition, scheme, solution),
        *_find_missing_scores(inputs, scheme, solution),
    ]


def find_baseline_blockers(
    competition: Competition, scheme: Scheme, solution: Solution
) -> Iterator[GradeFinding]:
    """Yield a finding for each undecided or unscored baseline that `scheme` depends on."""
    baselines = list(competition.baselines.all())
    pass_mark = select_pass_mark(baselines) if scheme.has_pass_mark else []
    if scheme.has_pass_mark and not baselines:
        message = "There is no pass mark. Add a baseline for teams to beat, or choose another scheme."
        yield GradeFinding("no_baselines", message)
    elif scheme.has_pass_mark and not pass_mark:
        yield GradeFinding(
            "pass_mark_not_chosen",
            f"There are {format_count(len(baselines), 'baseline')}, and none is the pass mark. "
            "Mark the one that teams must beat as required.",
        )
    for message in scheme.list_baseline_mismatches(len(baselines)):
        yield GradeFinding("scheme_does_not_fit", message)
    scored_ids = {scores.id for scores in Standings(competition, solution).list_baseline_scores()}
    metric = get_metric(solution.metric)
    for baseline in baselines if scheme.uses_all_baselines else pass_mark:
        if baseline.pk not in scored_ids:
            message = f"The baseline “{baseline}” has no score. Wait for it, or remove it."
            yield GradeFinding("baseline_not_scored", message)
        elif baseline.thresholds and not metric.is_within_bounds(baseline.thresholds[metric.name]):
            message = f"The threshold of “{baseline}” must be {metric.describe_bounds()} for {metric.title}."
            yield GradeFinding("bad_threshold", message)


def _find_missing_scores(inputs: GradeInputs, scheme: Scheme, solution: Solution) -> Iterator[GradeFinding]:
    """Yield a finding for the students without an override whose team has an unsettled submission."""
    if not scheme.uses_submissions:
        return
    team_ids = set(filter_unsettled_evaluations(inputs.competition, solution).values_list("team", flat=True))
    team_names = {
        enrolment_id: team.name
        for enrolment_id, team in inputs.teams.items()
        if team.id in team_ids and enrolment_id not in inputs.overrides
    }
    if team_names:
        message = "These teams have a submission that failed, or that does not fit the answer key"
        names = format_list(sorted(set(team_names.values())))
        yield GradeFinding(
            "uploads_without_score", f"{message}: {names}.", enrolment_ids=frozenset(team_names)
        )
