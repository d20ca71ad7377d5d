"""Summarises a data file without loading its samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mlcore.datasets.columns import find_all_columns, list_named_columns
from mlcore.datasets.layouts import guess_layout
from mlcore.datasets.numpy_files import choose_array, open_arrays
from mlcore.datasets.part_readers import FileKind, detect_file_kind
from mlcore.exceptions import InvalidFile
from mlcore.tables import read_table


@dataclass(frozen=True)
class FileSummary:
    """What the training form needs to know about a data file."""

    kind: FileKind
    # The names of a table's columns, and of its target columns, as the table writes them.
    columns: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    # A message that asks for a layout, if the shape of the training samples is ambiguous.
    layout_question: str = ""


def inspect_file(path: Path, target_columns: Sequence[str]) -> FileSummary:
    """Summarise the file at `path`, without decoding images or array values. Raises InvalidFile."""
    kind = detect_file_kind(path)
    if kind != "table":
        return FileSummary(kind, layout_question=_get_layout_question(path))
    table = read_table(path)
    names = [table.names[column] for column in list_named_columns(table)]
    target_names = [table.names[column] for column in find_all_columns(table, target_columns)]
    return FileSummary(kind, names, target_names)


def _get_layout_question(path: Path) -> str:
    with open_arrays(path) as arrays:
        array = arrays[0] if len(arrays) == 1 else choose_array(arrays, "samples", "train")
    if array is None or len(array.shape) not in (3, 4):
        return ""
    try:
        # With three or four axes, only shape and dtype matter. The broadcast array uses no memory.
        guess_layout(np.broadcast_to(np.zeros((), array.dtype), array.shape), [])
    except InvalidFile as error:
        return str(error)
    return ""
