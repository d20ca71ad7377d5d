"""The input and the result of the readers for tables, arrays and images."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlcore.datasets.task import Samples


@dataclass
class DatasetPart:
    """The training or the test samples, with the ids, labels and groups that their own file holds."""

    samples: Samples
    ids: list[str] | None = None
    id_column: str | None = None
    labels: pd.DataFrame | None = None
    groups: np.ndarray | None = None
    # The names of training columns that the test table lacks.
    unshared_columns: Sequence[str] = ()


@dataclass(frozen=True)
class ReadContext:
    """What the arguments of `load_task` and the sidecar files tell the readers of the samples."""

    # Possible names of the id column, the most likely first.
    id_names: Sequence[str | None]
    # The target columns that the training file must have.
    targets: Sequence[str]
    # Likely names of the target columns, for when `targets` is empty.
    target_hints: Sequence[str]
    group_column: str | None
    layout: str | None
    # The ids that the sidecar files use for the training and the test samples.
    train_ids: Sequence[str] | None = None
    test_ids: Sequence[str] | None = None
    # The encoding of text tables, or None to detect it.
    encoding: str | None = None
    # The readers append their assumptions to this list.
    notes: list[str] = field(default_factory=list)
