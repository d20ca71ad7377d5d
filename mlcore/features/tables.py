"""Features of tables with numbers, categories, dates, free text and missing values."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.validation import check_is_fitted

MAX_CATEGORIES = 100
MIN_LOG_SKEWNESS = 1.0


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encodes a data frame as numbers of comparable scale.

    Numbers are standardised. Missing ones are imputed with the median and get an indicator column. `unskew`
    first takes the logarithm of right-skewed columns. Categories are one-hot encoded. Dates become a linear
    trend and daily, weekly and yearly cycles. Free text becomes the TF-IDF weights of at most `words` words
    in total.
    """

    def __init__(self, *, unskew: bool = False, words: int = 1000) -> None:
        self.unskew = unskew
        self.words = words

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = pd.DataFrame(X)
        self.numeric_columns_ = [name for name, dtype in frame.dtypes.items() if is_numeric_dtype(dtype)]
        self.date_columns_ = [name for name, dtype in frame.dtypes.items() if is_datetime64_any_dtype(dtype)]
        self.scaler_ = _NumericScaler(self._extract_numbers(frame), unskew=self.unskew)
        text_columns = {
            name: _normalise_text(frame[name])
            for name in frame.columns.drop(self.numeric_columns_ + self.date_columns_)
        }
        free_text_names = [name for name, column in text_columns.items() if _is_free_text(column)]
        self.categories_ = {
            name: _find_frequent_categories(column)
            for name, column in text_columns.items()
            if name not in free_text_names
        }
        self.vectorizers_ = {}
        for name in free_text_names:
            max_words = max(1, self.words // len(free_text_names))
            if self.words and (vectorizer := _fit_vectorizer(text_columns[name], max_words)):
                self.vectorizers_[name] = vectorizer
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = pd.DataFrame(X)
        parts = [self.scaler_.transform(self._extract_numbers(frame))]
        for name, categories in self.categories_.items():
            codes = categories.get_indexer(_normalise_text(frame[name]))
            parts.append(codes[:, None] == np.arange(len(categories)))
        for name, vectorizer in self.vectorizers_.items():
            parts.append(vectorizer.transform(_normalise_text(frame[name])).toarray())
        encoded = np.hstack(parts, dtype=np.float32)
        # Estimators need at least one column, even if the table has no usable feature.
        return encoded if encoded.shape[1] else np.zeros((len(frame), 1), np.float32)

    def _extract_numbers(self, frame: pd.DataFrame) -> np.ndarray:
        numbers = frame[self.numeric_columns_].to_numpy(np.float64, na_value=np.nan)
        values = np.hstack([numbers, *(_encode_dates(frame[name]) for name in self.date_columns_)])
        return np.where(np.isfinite(values), values, np.nan)


class _NumericScaler:
    """Imputes, log-transforms and standardises the columns of a matrix."""

    # Scaled values are clipped to this limit, so that an outlier cannot dominate a linear model.
    MAX_DEVIATIONS = 10

    def __init__(self, values: np.ndarray, *, unskew: bool) -> None:
        is_missing = np.isnan(values)
        self.has_indicator = is_missing.any(axis=0) & ~is_missing.all(axis=0)
        self.median = np.nanmedian(np.where(is_missing.all(axis=0), 0, values), axis=0)
        filled = np.where(is_missing, self.median, values)
        skewness = (((filled - filled.mean(axis=0)) / _compute_deviations(filled)) ** 3).mean(axis=0)
        self.is_log_scaled = unskew & (skewness > MIN_LOG_SKEWNESS) & (filled.min(axis=0) >= 0)
        filled = self._impute_and_unskew(values)
        self.mean, self.deviation = filled.mean(axis=0), _compute_deviations(filled)

    def transform(self, values: np.ndarray) -> np.ndarray:
        scaled = (self._impute_and_unskew(values) - self.mean) / self.deviation
        scaled = scaled.clip(-self.MAX_DEVIATIONS, self.MAX_DEVIATIONS)
        return np.hstack([scaled, np.isnan(values[:, self.has_indicator])])

    def _impute_and_unskew(self, values: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(values), self.median, values)
        filled[:, self.is_log_scaled] = np.log1p(filled[:, self.is_log_scaled].clip(0))
        return filled


def _compute_deviations(values: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation, or infinity for a constant column, which scales it to zero."""
    deviation = values.std(axis=0)
    return np.where((np.ptp(values, axis=0) > 0) & (deviation > 0), deviation, np.inf)


def _encode_dates(column: pd.Series) -> np.ndarray:
    """Return the days since 1970, and three harmonics each of the daily, weekly and yearly cycle."""
    dates = column.dt
    days = (column - pd.Timestamp(0, tz=dates.tz)) / pd.Timedelta(days=1)
    phases = np.column_stack(
        [(dates.hour + dates.minute / 60) / 24, dates.day_of_week / 7, dates.day_of_year / 365.25]
    )
    angles = 2 * np.pi * np.hstack([phases, 2 * phases, 3 * phases])
    return np.column_stack([days, np.sin(angles).round(9), np.cos(angles).round(9)])


def _normalise_text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.lower()


def _is_free_text(column: pd.Series) -> bool:
    """Return whether `column` holds many distinct values of several words, unlike categories and codes."""
    texts = column[column != ""]
    return texts.nunique() > max(20, len(texts) / 5) and texts.str.contains(" ").mean() > 0.5


def _find_frequent_categories(column: pd.Series) -> pd.Index:
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    min_count = 1 if len(counts) <= 20 else 3
    return counts.index[counts >= min_count][:MAX_CATEGORIES]


def _fit_vectorizer(column: pd.Series, max_words: int) -> TfidfVectorizer | None:
    vectorizer = TfidfVectorizer(max_features=max_words, min_df=5, sublinear_tf=True, dtype=np.float32)
    try:
        return vectorizer.fit(column)
    except ValueError:  # No word reaches `min_df`.
        return None
