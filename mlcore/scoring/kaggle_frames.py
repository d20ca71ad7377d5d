"""The pandas DataFrames that a metric with Kaggle's signature takes."""

import numpy as np
import pandas as pd

from mlcore.metrics import Input, Metric
from mlcore.submission.schema import SubmissionSchema
from mlcore.tables import arrays


def build_kaggle_frames(
    schema: SubmissionSchema, metric: Metric, rows: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the solution and submission frames of `rows`, in the same order and without a Usage column."""
    ids = arrays.take_rows(schema.ids.values, rows).to_pandas()

    def build_frame(values: np.ndarray, names: list[str]) -> pd.DataFrame:
        return pd.concat([ids.rename(schema.id_column), pd.DataFrame(values, columns=names)], axis=1)

    names = np.array(schema.classes.names, object)
    labels = pd.to_numeric(names) if schema.classes.is_numeric else names
    if metric.input is Input.PROBABILITIES and schema.has_class_columns:
        one_hot = (truth[:, None] == np.arange(len(names))).astype(int)
        return build_frame(one_hot, schema.classes.names), build_frame(predicted, schema.classes.names)
    if metric.input is Input.LABELS:
        truth, predicted = labels[truth], labels[predicted]
    elif metric.input is Input.RANKED_LABELS:
        truth = names[truth]
        predicted = np.array([schema.label_separator.join(names[row[row >= 0]]) for row in predicted])
    return build_frame(truth, schema.target_columns), build_frame(predicted, schema.target_columns)
