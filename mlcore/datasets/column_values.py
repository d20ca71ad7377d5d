"""Converts the text of target and feature columns to numbers, dates or strings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mlcore.datasets.dates import read_dates, read_dates_or_serials
from mlcore.formatting import format_count, format_quoted_list, quote_value
from mlcore.tables import Table, arrays
from mlcore.tables.numbers import read_numbers
from mlcore.tables.numeric_columns import MISSING_VALUE_MARKERS, read_numeric_column

_UNIT_PATTERN = r"^[$€£¥]\s*|\s*[$€£¥%]$"


def read_target_column(table: Table, column: int) -> pd.Series:
    """Return `column` as numbers if all values are numeric, else as text. Codes such as '007' are text."""
    numbers = read_numeric_column(table, column)
    if numbers is None or arrays.match_pattern(table.get_strings(column), r"0[0-9]+").any():
        return table.get_strings(column).to_pandas()
    # Among a few numeric classes, 'None' is another class and not a missing value.
    if arrays.match_pattern(table.get_strings(column), "None").any() and len(np.unique(numbers)) <= 20:
        return table.get_strings(column).to_pandas()
    return pd.Series(np.where(np.isinf(numbers), np.nan, numbers) if numbers.dtype.kind == "f" else numbers)


def read_feature_column(
    name: str, sources: Sequence[tuple[Table, int]], notes: list[str]
) -> np.ndarray | pd.Series:
    """Concatenate the `sources`, each a table and a column index, as numbers, dates or text.

    The training and test columns are read together so that they get the same type. Assumptions are appended
    to `notes`.
    """
    numbers = [read_numeric_column(table, column) for table, column in sources]
    if all(part is not None for part in numbers):
        return np.concatenate(numbers)  # type: ignore[arg-type]
    texts = pd.concat([table.get_strings(column).to_pandas() for table, column in sources], ignore_index=True)
    present_texts = texts[texts.notna() & ~texts.isin(MISSING_VALUE_MARKERS)]
    if (dates := read_dates(name, present_texts, notes)) is not None:
        return dates.reindex(texts.index)
    if (
        any(part is not None for part in numbers)
        and (dates := read_dates_or_serials(name, present_texts, notes)) is not None
    ):
        return dates.reindex(texts.index)
    if (
        present_texts.head(200).str.replace(_UNIT_PATTERN, "", regex=True).str.fullmatch(r"[-+\d.,]+").mean()
        > 0.9
    ):
        values = np.concatenate([_read_amounts(table, column) for table, column in sources])
        unparsed = present_texts[np.isnan(values[present_texts.index])]
        if len(unparsed) <= 0.05 * len(present_texts) and len(np.unique(values)) > 20:
            if len(unparsed):
                examples = format_quoted_list(unparsed.unique(), 3)
                count = format_count(len(unparsed), "value")
                notes.append(f"Read {count} in {quote_value(name)} as missing: {examples}.")
            return values
    return texts


def _read_amounts(table: Table, column: int) -> np.ndarray:
    """Return `column` as numbers, ignoring currency symbols and percent signs."""
    without_units = pc.replace_substring_regex(table.get_strings(column), _UNIT_PATTERN, "")
    return read_numbers(replace(table, columns=[without_units]), 0).values
