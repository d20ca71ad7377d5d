"""Guesses which of a competition's data files hold the training data, labels, groups and test data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlcore.datasets.columns import GROUP_NAMES, find_all_columns, find_column, list_named_columns
from mlcore.datasets.file_names import find_named_parts, tokenise_name
from mlcore.datasets.image_files import open_images, select_part_images
from mlcore.datasets.numpy_files import open_arrays
from mlcore.datasets.part_readers import FileKind, detect_file_kind
from mlcore.exceptions import InvalidFile
from mlcore.tables import read_table

_LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
_NON_DATA_WORDS = {
    "submission",
    "solution",
    "readme",
    "license",
    "licence",
    "description",
    "md",
    "py",
    "ipynb",
    "pdf",
}


@dataclass(frozen=True)
class _ClassifiedFile:
    name: str
    # 'samples', 'labels' or 'groups'.
    content: str
    # Those of 'train' and 'test' that its name or content indicates.
    parts: set[str]
    kind: FileKind
    has_labels: bool = False

    @property
    def is_table(self) -> bool:
        return self.kind == "table"


def guess_roles(files: Mapping[str, Path], target_columns: Sequence[str], id_column: str) -> dict[str, str]:
    """Map the roles 'train', 'labels', 'test' and 'groups' to keys of `files`, by name and content.

    A role is omitted if no file fits it or several do. One file may have several roles.
    """
    classified_files = [
        classified_file
        for name, path in files.items()
        if (classified_file := _classify_file(name, path, target_columns, id_column))
    ]
    samples = [file for file in classified_files if file.content == "samples"]
    labels = [file for file in classified_files if file.content == "labels"]
    if not all(file.is_table for file in samples):
        # If there are images or arrays, a table with the targets holds their labels and is not a sample file.
        labels = labels or [file for file in samples if file.is_table and file.has_labels]
        samples = [file for file in samples if not file.is_table]
    train = [file for file in samples if "train" in file.parts] or [
        file for file in samples if not file.parts and (file.has_labels or not file.is_table or labels)
    ]
    test = [file for file in samples if "test" in file.parts] or [
        file for file in samples if not file.parts and not file.has_labels and file not in train
    ]
    if not test and any(file.is_table and file.parts == {"test"} for file in classified_files):
        # If one archive holds all images, the test table only lists those to predict.
        test = [file for file in train if file.kind == "images" and not file.parts]
    groups = [file for file in classified_files if file.content == "groups" and file.parts != {"test"}]
    labels = [file for file in labels if file.parts != {"test"}] or [
        file for file in groups if file.has_labels
    ]
    if len(train) == 1 and train[0].has_labels:
        labels = []
    if len(labels) > 1:
        labels = [file for file in labels if "train" in file.parts]
    roles = {"train": train, "labels": labels, "test": test, "groups": groups}
    return {role: candidates[0].name for role, candidates in roles.items() if len(candidates) == 1}


def _classify_file(
    name: str, path: Path, target_columns: Sequence[str], id_column: str
) -> _ClassifiedFile | None:
    """Return what the file holds, or None if it is unreadable or has no role."""
    words, parts = tokenise_name(name), find_named_parts(name)
    if words & _NON_DATA_WORDS or ("sample" in words and not parts):
        return None
    is_groups = bool(words & {"group", "groups"})
    try:
        kind = detect_file_kind(path)
        if kind == "images":
            with open_images(path) as images:
                has_both_parts = select_part_images(images, "train") != images
                return _ClassifiedFile(name, "samples", {"train", "test"} if has_both_parts else parts, kind)
        if kind == "array":
            with open_arrays(path) as arrays:
                array_parts = {
                    part for array in arrays for part in tokenise_name(array.name) & {"train", "test"}
                }
                is_labels = len(arrays) == 1 and (len(arrays[0].shape) == 1 or bool(words & _LABEL_WORDS))
                content = "groups" if is_groups else "labels" if is_labels else "samples"
                has_labels = len(arrays) > 1 and any(array.content == "labels" for array in arrays)
                return _ClassifiedFile(name, content, parts or array_parts, kind, has_labels=has_labels)
        table = read_table(path)
    except InvalidFile:
        return None
    targets = find_all_columns(table, target_columns)
    id_index, group_index = find_column(table, [id_column]), find_column(table, GROUP_NAMES)
    other_columns = [
        column for column in list_named_columns(table) if column not in (id_index, group_index, *targets)
    ]
    if is_groups or (group_index is not None and not other_columns and not targets):
        return _ClassifiedFile(name, "groups", parts, kind, has_labels=bool(targets))
    if (targets and not other_columns) or (words & _LABEL_WORDS and len(other_columns) <= 1):
        return _ClassifiedFile(name, "labels", parts, kind, has_labels=True)
    if id_index is None and not targets and not parts:
        return None
    return _ClassifiedFile(name, "samples", parts, kind, has_labels=bool(targets))
