"""The loaded training and test data of a competition."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from mlcore.formatting import format_count

type Samples = np.ndarray | pd.DataFrame


class SampleKind(StrEnum):
    """The kind of data that samples are, which determines their axes."""

    TABLE = "table"  # A data frame.
    SIGNAL = "signal"  # Samples × channels × time.
    IMAGE = "image"  # Samples × height × width × channels.

    @classmethod
    def from_samples(cls, samples: Samples) -> SampleKind:
        return {2: cls.TABLE, 3: cls.SIGNAL, 4: cls.IMAGE}[samples.ndim]


@dataclass(frozen=True)
class Task:
    """Training samples `X` with their targets `y`, and the test samples to predict."""

    X: Samples
    # A number or a label for each row. With several target columns, rows × targets.
    y: np.ndarray
    X_test: Samples
    test_ids: list[str]
    groups: np.ndarray | None = None
    id_column: str = "Id"
    target_columns: tuple[str, ...] = ("Prediction",)
    # The prediction columns of the sample submission, if one was given.
    sample_columns: tuple[str, ...] = ()
    # The assumptions that were made while reading, as sentences for the user.
    notes: list[str] = field(default_factory=list)

    @property
    def kind(self) -> SampleKind:
        return SampleKind.from_samples(self.X)

    @property
    def description(self) -> str:
        """The number and shape of the samples, as text for the user."""
        grouping = "" if self.groups is None else f" in {format_count(len(np.unique(self.groups)), 'group')}"
        counts = f"{len(self.X):,} training samples{grouping} and {len(self.X_test):,} to predict"
        return f"{counts}: {describe_shape(self.X)}"


def describe_shape(samples: Samples) -> str:
    """Describe the shape of one sample, such as 'a table of 12 columns'."""
    shape = samples.shape
    match SampleKind.from_samples(samples):
        case SampleKind.TABLE:
            return f"a table of {format_count(shape[1], 'column')}"
        case SampleKind.SIGNAL:
            return f"signals of {format_count(shape[1], 'channel')} × {format_count(shape[2], 'step')}"
        case SampleKind.IMAGE:
            return f"images of {shape[1]} × {shape[2]} pixels in {format_count(shape[3], 'channel')}"


def take_samples(samples: Samples, rows: np.ndarray) -> Samples:
    """Return the samples at the positions `rows`."""
    return samples.iloc[rows] if isinstance(samples, pd.DataFrame) else samples[rows]
