"""Setting the weights of a course's competitions."""

from collections.abc import Mapping
from decimal import Decimal

from django.db import transaction

from competition.common.audit import record_audit_entry
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CourseViewer
from grading.models import Weight
from grading.schemes.values import format_decimal


@transaction.atomic
def set_weights(viewer: CourseViewer, weights: Mapping[str, Decimal]) -> None:
    """Save `weights`, keyed by competition slug. Raise `NotFoundError` for a slug outside the course."""
    viewer.require_instructor()
    competitions = {competition.slug: competition for competition in viewer.course.competitions.all()}
    if not weights.keys() <= competitions.keys():
        raise NotFoundError("competition")
    for slug, value in weights.items():
        Weight.objects.update_or_create(competition=competitions[slug], defaults={"value": value})
    if weights:
        weight_list = ", ".join(
            f"{competitions[slug]} {format_decimal(value)}" for slug, value in weights.items()
        )
        record_audit_entry(viewer, "weights", f"Set the weights: {weight_list}")
