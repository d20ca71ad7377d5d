"""Converting predictions of any supported type to a file for upload."""

import os
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.csv

from heldout.client.exceptions import ClientError
lazy from mlcore.datasets.sidecar_files import read_sample_submission

DEFAULT_FILE_NAME = "predictions.csv"


def serialize_predictions(predictions: Any, fetch_sample: Callable[[], bytes]) -> tuple[str, bytes]:
    """Return a file name and the file's content.

    `fetch_sample` returns the sample submission, and is called only if `predictions` has no ids.
    """
    if isinstance(predictions, str | os.PathLike):
        path = Path(predictions).expanduser()
        return path.name, path.read_bytes()
    if isinstance(predictions, bytes):
        return DEFAULT_FILE_NAME, predictions
    if not isinstance(predictions, pd.DataFrame | pd.Series | dict):
        return DEFAULT_FILE_NAME, _serialize_in_sample_order(predictions, fetch_sample())
    frame = pd.DataFrame(predictions)
    has_default_index = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    if has_default_index and frame.shape[1] == 1:
        return DEFAULT_FILE_NAME, _serialize_in_sample_order(frame, fetch_sample())
    return DEFAULT_FILE_NAME, _serialize_frame(frame, with_index=not has_default_index)


def _serialize_in_sample_order(predictions: Any, sample: bytes) -> bytes:
    """Return a CSV file with the ids and columns of `sample`. Raise ClientError if the shapes differ."""
    schema, values = read_sample_submission(sample, None), np.asarray(predictions)
    column_names, row_count = schema.columns, len(schema.ids)
    if values.shape != (row_count, len(column_names)) and (
        values.shape != (row_count,) or len(column_names) != 1
    ):
        expected = f"{row_count:,} rows of {', '.join(column_names[:12])}{', …' * (len(column_names) > 12)}"
        has_both_probabilities = (
            values.shape == (row_count, len(column_names) + 1) == (row_count, 2) and values.dtype.kind == "f"
        )
        hint = " Submit only the probability of the positive class." if has_both_probabilities else ""
        raise ClientError(
            "wrong_shape", f"The sample has {expected}, but the array's shape is {values.shape}.{hint}"
        )
    return _serialize_frame(
        pd.DataFrame(values, pd.Index(schema.ids, name=schema.id_column), column_names), with_index=True
    )


def _serialize_frame(frame: pd.DataFrame, *, with_index: bool) -> bytes:
    """Return `frame` as CSV, written by Arrow, which formats numbers several times as fast as pandas."""
    columns = [frame.index.get_level_values(level) for level in range(frame.index.nlevels * with_index)]
    columns += [column for _, column in frame.items()]
    names = ["" if column.name is None else str(column.name) for column in columns]
    arrays = [
        pa.array(column if column.dtype.kind in "iuf" else column.astype("string")) for column in columns
    ]
    pyarrow.csv.write_csv(pa.table(arrays, names), buffer := BytesIO())
    return buffer.getvalue()
