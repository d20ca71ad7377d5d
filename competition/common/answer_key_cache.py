"""A per-process cache of compiled answer keys, so that scoring reads only the submission's file."""

from functools import lru_cache

from competition.common import storage
from competition.models import Solution
from mlcore import AnswerKey


def get_answer_key(solution: Solution, *, is_imported: bool = False) -> AnswerKey:
    """Return the compiled answer key of `solution`.

    Its targets are validated only if it is new: unsaved, and not `is_imported` from a bundle or a clone.
    Raise `mlcore.InvalidFile` if the file is invalid.
    """
    return _compile_answer_key(
        solution.file.name,
        solution.metric,
        tuple(solution.other_metrics),
        tuple(solution.extra_classes),
        solution.positive_class or None,
        validate=solution.pk is None and not is_imported,
    )


@lru_cache(maxsize=8)
def _compile_answer_key(
    file_name: str,
    metric: str,
    other_metrics: tuple[str, ...],
    extra_classes: tuple[str, ...],
    positive_class: str | None,
    validate: bool,
) -> AnswerKey:
    return AnswerKey.from_file(
        storage.read_stored_file(file_name),
        metric,
        classes=extra_classes,
        positive_class=positive_class,
        other_metrics=other_metrics,
        validate=validate,
    )
