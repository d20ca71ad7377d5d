"""Splits labelled rows into training, public and private rows."""

from mlcore.splits.competition import CompetitionFiles, make_competition
from mlcore.splits.editing import remove_column
from mlcore.splits.suggestions import ColumnSuggestions, suggest_columns
from mlcore.splits.usage import ensure_usage

__all__ = [
    "ColumnSuggestions",
    "CompetitionFiles",
    "ensure_usage",
    "make_competition",
    "remove_column",
    "suggest_columns",
]
