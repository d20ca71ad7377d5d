"""Students' acceptance of a competition's rules. An acceptance applies only to the text that they read."""

from django.utils import timezone

from competition.common.exceptions import ConfirmCallback, ConflictError
from competition.common.locking import lock_row
from competition.common.permissions import CompetitionViewer
from competition.common.versions import compute_version
from competition.models import Competition
from mlcore.formatting import format_count


def get_rules_version(rules: str) -> str:
    """Return a version of the text `rules` that ignores changes of whitespace."""
    return compute_version(rules.split())


def accept_rules(viewer: CompetitionViewer, shown_version: str = "") -> None:
    """Record the viewer's acceptance. Raise `ConflictError` if `shown_version` is given and outdated."""
    with lock_row(competition := viewer.competition):
        if shown_version and shown_version != get_rules_version(competition.rules):
            raise ConflictError("rules_changed", "The rules changed while you were reading. Read them again.")
        competition.acceptances.update_or_create(
            user=viewer.user, defaults={"is_current": True, "accepted_at": timezone.now()}
        )


def has_outdated_acceptance(viewer: CompetitionViewer) -> bool:
    """Return whether the rules have changed since `viewer` accepted them."""
    return viewer.competition.acceptances.filter(user=viewer.user, is_current=False).exists()


def expire_acceptances(competition: Competition, previous_rules: str, confirm: ConfirmCallback) -> None:
    """Require a new acceptance from everyone if the rules of `competition` differ from `previous_rules`."""
    if get_rules_version(competition.rules) == get_rules_version(previous_rules):
        return
    expired_count = competition.acceptances.filter(is_current=True).update(is_current=False)
    if expired_count and competition.rules.strip():
        confirm(
            "rules_changed",
            f"{format_count(expired_count, 'student')} accepted the current rules, and must accept the new "
            "ones before submitting again, including from scripts.",
        )
