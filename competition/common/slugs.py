"""Generation of slugs for courses and competitions."""

from itertools import count

from django.utils.text import slugify
lazy from anyascii import anyascii

from competition.models import Competition, Course
from competition.models.courses import RESERVED_SLUG

# Leaves space for a numeric suffix within a slug's `max_length`.
MAX_STEM_LENGTH = 50


def generate_unique_slug(model: type[Course] | type[Competition], title: str) -> str:
    """Return an unused slug for `model`, made from `title` transliterated to ASCII."""
    stem = slugify(anyascii(title))[:MAX_STEM_LENGTH].strip("-_") or model.__name__.lower()
    taken_slugs = {RESERVED_SLUG, *model.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in candidates if slug not in taken_slugs)
