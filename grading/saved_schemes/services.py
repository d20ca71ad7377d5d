"""Saving a competition's grading scheme."""

from collections.abc import Callable
from datetime import datetime

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.versions import compute_version
from grading.models import SavedScheme
from grading.saved_schemes.descriptions import describe_scheme
from grading.saved_schemes.selectors import get_scheme_version
from grading.saved_schemes.serialization import parse_scheme, serialize_scheme
from grading.schemes import Scheme
from grading.schemes.items import TeamItem
from grading.schemes.leaderboard_parts import CheckpointPart
from grading.schemes.values import format_decimal


def save_scheme(viewer: CompetitionViewer, scheme: Scheme, base_version: str = "") -> None:
    """Replace the scheme of the viewer's competition.

    `base_version` is the `get_scheme_version` that the author last read. If it is given, raise
    `ConflictError` if a different scheme has been saved since.
    """
    viewer.require_instructor()
    data = serialize_scheme(scheme)
    with lock_competition(competition := viewer.competition):
        if base_version and get_scheme_version(competition) not in (base_version, compute_version(data)):
            raise ConflictError(
                "scheme_changed",
                "Someone saved another scheme after you opened the page. Nothing was saved. "
                "Save again to replace it.",
            )
        SavedScheme.objects.update_or_create(competition=competition, defaults={"data": data})
        rules, terms = describe_scheme(competition, scheme)
        part_texts = [f"{part.title} ({format_decimal(part.points)}): {text}" for part, text in rules]
        record_audit_entry(viewer, "scheme", " ".join(["Saved the grading scheme.", *part_texts, *terms]))


def load_scheme(viewer: CompetitionViewer, data: object, shift_date: Callable[[datetime], datetime]) -> None:
    """Save the output of `dump_scheme`, with `shift_date` applied to each due date.

    Raise Django's `ValidationError` if `data` is not a valid scheme.
    """
    scheme = parse_scheme(data)
    for part in scheme.parts:
        if isinstance(part, CheckpointPart | TeamItem) and part.due:
            part.due = shift_date(part.due)
    # Assignment skips validation, so parse the scheme again with its new dates.
    save_scheme(viewer, parse_scheme(serialize_scheme(scheme)))
