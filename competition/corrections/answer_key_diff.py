"""Differences between two answer keys, which reveal a wrong file or a stray row before it is activated."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mlcore import AnswerKey

IGNORED, PUBLIC, PRIVATE = range(3)


@dataclass(frozen=True)
class AnswerKeyDiff:
    """Row counts and classes that differ between an old and a new answer key."""

    changed_labels: int | None
    """None if the two metrics read the labels in ways that cannot be compared."""
    added_rows: int
    removed_rows: int
    """Rows that only the old answer key scores, because the new one omits or ignores them."""
    moved_rows: int
    """Rows whose split has changed."""
    new_classes: list[str]


def diff_answer_keys(old: AnswerKey, new: AnswerKey) -> AnswerKeyDiff:
    """Compare `new` with `old`, matching their rows by id."""
    old_row_of_new = old.schema.ids.find_rows(
        old.schema.ids.convert_column(new.schema.ids.values.cast(pa.string()))
    )
    new_rows = np.flatnonzero(old_row_of_new >= 0)
    old_rows = old_row_of_new[new_rows]
    old_classes = set(old.classes)
    old_splits, new_splits = _encode_splits(old)[old_rows], _encode_splits(new)[new_rows]
    newly_ignored = (old_splits != IGNORED) & (new_splits == IGNORED)
    return AnswerKeyDiff(
        changed_labels=_count_changed_labels(old, new, old_rows, new_rows),
        added_rows=len(old_row_of_new) - len(new_rows),
        removed_rows=len(old.truth) - len(np.unique(old_rows)) + int(newly_ignored.sum()),
        moved_rows=int(((old_splits != new_splits) & ~newly_ignored).sum()),
        new_classes=[label for label in new.classes if old_classes and label not in old_classes],
    )


def _count_changed_labels(
    old: AnswerKey, new: AnswerKey, old_rows: np.ndarray, new_rows: np.ndarray
) -> int | None:
    if bool(old.classes) != bool(new.classes) or old.truth.shape[1:] != new.truth.shape[1:]:
        return None
    labels = new.truth[new_rows]
    if new.classes:
        codes = {label: code for code, label in enumerate(old.classes)}
        labels = np.array([codes.get(label, -1) for label in new.classes])[labels]
    differs = old.truth[old_rows] != labels
    return int((differs.any(axis=1) if differs.ndim > 1 else differs).sum())


def _encode_splits(answer_key: AnswerKey) -> np.ndarray:
    splits = np.full(len(answer_key.truth), IGNORED, np.int8)
    splits[answer_key.public_rows], splits[answer_key.private_rows] = PUBLIC, PRIVATE
    return splits
