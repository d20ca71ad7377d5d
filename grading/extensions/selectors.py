"""The dates of a competition that an extension can move."""

from competition.models import Competition
from competition.teams.extensions import ExtensionTarget, list_prediction_targets
from grading.deadlines.due_dates import get_dated_parts
from grading.saved_schemes.selectors import get_scheme
from grading.schemes.items import TeamItem


def get_extension_targets(competition: Competition) -> dict[str, ExtensionTarget]:
    """Return everything that can be extended in `competition`, by name. The default target is first."""
    targets = list_prediction_targets(competition)
    for name, part in get_dated_parts(get_scheme(competition)).items():
        needs_submissions = not isinstance(part, TeamItem)
        targets.append(ExtensionTarget(name, part.title, part.due or competition.deadline, needs_submissions))
    return {target.name: target for target in targets}
