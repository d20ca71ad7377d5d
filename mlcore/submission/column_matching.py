"""Identification of the id column and the prediction columns of a submission."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from mlcore.classes import UNKNOWN
from mlcore.exceptions import Problem
from mlcore.formatting import format_list, format_quoted_list, quote_value
from mlcore.metrics import Input
from mlcore.submission.schema import SubmissionSchema
from mlcore.tables import Table, arrays, is_unnamed, normalise_name
from mlcore.tables.numbers import is_number, read_integers

# The names that pandas's `reset_index` and R's `read.csv` give to row numbers.
_INDEX_NAMES = frozenset({"index", "level_0", "X"})
# The metric inputs that may be given as one column for each class.
_PER_CLASS_INPUTS = (Input.PROBABILITIES, Input.SCORES, Input.RANKED_LABELS)
_MAX_ID_CANDIDATES = 8
_PREDICTION_NAME_PATTERN = re.compile(r".*(pred|prob|yhat|guess|output|result|label|target).*|y")
_CLASS_PREFIX_PATTERN = re.compile(r"(?i)^\.?(probability|proba|prob|pred|class|p|x)[ _.:]?")


@dataclass
class ColumnMatcher:
    """Matches the columns of `table` to `schema`, appending to `notes` and `problems`.

    After `match_columns`, `id_column` is None if the ids were not found, and `value_columns` is empty if the
    predictions were not found.
    """

    table: Table
    schema: SubmissionSchema
    notes: list[str]
    problems: list[Problem]
    id_column: int | None = None
    value_columns: list[int] = field(default_factory=list)
    # Whether `value_columns` has one column for each class, in the order of the class list.
    is_per_class: bool = False

    def match_columns(self) -> ColumnMatcher:
        """Set `id_column` and `value_columns`, and return this matcher."""
        if not self.table.has_header:
            self.notes.append("The file has no header, so its first line was read as data.")
        all_columns = list(range(len(self.table.names)))
        id_matches = self._find_by_name([self.schema.id_column], all_columns)[0]
        remaining = [column for column in all_columns if column not in id_matches]
        target_matches = self._find_by_name(self.schema.target_columns, remaining)
        class_matches = self._find_class_columns(remaining)
        if id_matches:
            self.id_column = self._resolve_duplicates(id_matches, "id")
        else:
            prediction_columns = {column for matches in target_matches + class_matches for column in matches}
            self.id_column = self._find_id_by_content(
                [column for column in remaining if column not in prediction_columns], bool(prediction_columns)
            )
        remaining = [column for column in remaining if column != self.id_column]
        non_index_columns = [column for column in remaining if not self._is_index_column(column)]
        self._select_value_columns(non_index_columns or remaining[-1:], target_matches, class_matches)
        if not self.problems and len(self.value_columns) < len(remaining):
            ignored_columns = sorted(set(remaining) - set(self.value_columns))
            self.notes.append(f"Ignored {self._describe_columns(ignored_columns)}.")
        return self

    def _describe_columns(self, columns: list[int]) -> str:
        return format_list([self.table.describe_column(column) for column in columns], 5)

    def _add_problem(self, code: str, message: str) -> None:
        self.problems.append(Problem(code, message))

    def _find_by_name(self, names: list[str], candidates: list[int]) -> list[list[int]]:
        """Return the columns among `candidates` that match each of `names`.

        Names also match after normalisation, unless the column's name is exactly another of `names`.
        """
        by_name, by_key, exact_names = defaultdict(list), defaultdict(list), set(names)
        for column in candidates:
            name = self.table.names[column]
            by_name[name].append(column)
            if name not in exact_names:
                by_key[normalise_name(name)].append(column)
        keys = [normalise_name(name) for name in names]
        has_unique_keys = len(set(keys)) == len(keys)
        return [
            by_name[name] + (by_key[key] if has_unique_keys else [])
            for name, key in zip(names, keys, strict=True)
        ]

    def _find_class_columns(self, candidates: list[int]) -> list[list[int]]:
        """Return the columns among `candidates` that match each class, or [] if none are class columns."""
        schema = self.schema
        if schema.is_free_text or schema.metric.input not in _PER_CLASS_INPUTS:
            return []
        if len(schema.target_columns) > 1 or (len(candidates) < 2 and not schema.has_class_columns):
            return []
        # Normalisation drops punctuation, which would turn '-1' into '1' and '1.0' into '10'.
        non_numeric = [column for column in candidates if not is_number(self.table.names[column])]
        matches = self._find_by_name(schema.classes.names, non_numeric)
        for column in sorted(set(candidates).difference(*matches)):
            if (code := self._parse_class_name(self.table.names[column])) != UNKNOWN:
                matches[code].append(column)
        return matches if schema.has_class_columns or all(matches) else []

    def _parse_class_name(self, name: str) -> int:
        """Return the code of the class in a `name` such as 'cat', 'prob_cat' or get_dummies's 'label_cat'."""
        target_prefix = f"{self.schema.target_columns[0]}_"
        labels = name, name.removeprefix(target_prefix), _CLASS_PREFIX_PATTERN.sub("", name)
        return next((code for code in map(self.schema.classes.get_code, labels) if code != UNKNOWN), UNKNOWN)

    def _resolve_duplicates(self, matches: list[int], role: str) -> int | None:
        """Return the first of `matches` if all have equal content, or add a problem and return None."""
        get_strings = self.table.get_strings
        if any(not arrays.is_equal(get_strings(column), get_strings(matches[0])) for column in matches[1:]):
            titles = self._describe_columns(matches)
            self._add_problem("ambiguous_columns", f"The {role} could be in {titles}. Keep only one of them.")
            return None
        return matches[0]

    def _is_index_column(self, column: int) -> bool:
        """Return whether `column` is a DataFrame index or R's row names."""
        name = self.table.names[column]
        if not self.table.has_header:
            return column == 0 and len(self.table.names) > 2 and is_row_number_column(self.table.columns[0])
        return (column == 0 or bool(name)) and (is_unnamed(name) or name in _INDEX_NAMES)

    def _find_id_by_content(self, candidates: list[int], has_predictions: bool) -> int | None:
        """Return the column among `candidates` that holds the ids, when none has the id column's name.

        `has_predictions` is whether other columns were already matched as predictions by name.
        """
        table, ids, id_name = self.table, self.schema.ids, quote_value(self.schema.id_column)
        advice = f"Add a column {id_name} with the id of each test row."
        if len(table.names) == 1:
            if "," in table.names[0] or ";" in table.names[0]:
                advice = "Each whole row is in one cell or one pair of quotes: write the values separately."
            self._add_problem("no_id_column", f"The file has only one column. {advice}")
            return None
        data_columns: dict[int, arrays.Column] = {}
        index_columns: dict[int, arrays.Column] = {}
        for column in candidates[:_MAX_ID_CANDIDATES]:
            group = index_columns if self._is_index_column(column) else data_columns
            group[column] = ids.convert_column(table.columns[column])
        matches = (
            [column for column, cells in data_columns.items() if ids.is_permutation(cells)]
            or self._match_id_in_index(index_columns, data_columns, has_predictions)
            or self._match_id_approximately(data_columns)
        )
        if not matches:
            if index_columns:
                advice = f"Its unnamed first column could be row numbers, so it does not count. {advice}"
            self._add_problem("no_id_column", f"The file has no column {id_name}. {advice}")
            return None
        if table.has_header:
            self.notes.append(f"Read {table.describe_column(matches[0])} as {id_name}.")
        return self._resolve_duplicates(matches, "id")

    def _match_id_in_index(
        self,
        index_columns: dict[int, arrays.Column],
        data_columns: dict[int, arrays.Column],
        has_predictions: bool,
    ) -> list[int]:
        """Return the first of `index_columns` that holds the ids, as a list of at most one column."""
        # Without named predictions, the last data column holds them.
        alternatives = list(data_columns.values())[: None if has_predictions else -1]
        # An index is not the id if another column could be, because its ids may be in a different order.
        if any(len(cells.drop_null().unique()) > len(self.table) / 2 for cells in alternatives):
            return []
        for column, cells in index_columns.items():
            # The numbers in an index may be ids or row positions. They agree only in the answer key's order.
            if self.schema.ids.is_equal(cells) or _is_text_index(cells, self.schema):
                return [column]
        return []

    def _match_id_approximately(self, data_columns: dict[int, arrays.Column]) -> list[int]:
        """Return the likeliest id column among `data_columns`, as a list of at most one column.

        No column holds exactly the ids, so this only selects the column that the problems refer to.
        """
        if not data_columns:
            return []
        match_counts = {}
        for column, cells in data_columns.items():
            rows = self.schema.ids.find_rows(cells)
            match_counts[column] = len(np.unique(rows[rows >= 0]))
        best_column = max(match_counts, key=match_counts.__getitem__)
        if match_counts[best_column] > len(self.table) / 2:
            return [best_column]
        first_column = next(iter(data_columns))
        has_id_name = normalise_name(self.table.names[first_column]).endswith("id")
        return [first_column] if has_id_name or not self.table.has_header else []

    def _select_value_columns(
        self, remaining: list[int], target_matches: list[list[int]], class_matches: list[list[int]]
    ) -> None:
        """Set `value_columns` from the matches by name, or else to the only `remaining` column."""
        schema, table = self.schema, self.table
        if schema.has_class_columns or (class_matches and not all(target_matches)):
            self.is_per_class = True
            self._select_named_columns(schema.classes.names, class_matches)
        elif len(target_matches) > 1:
            self._select_named_columns(schema.target_columns, target_matches)
        elif target_matches[0]:
            other_predictions = self._find_other_predictions(remaining, target_matches[0][0])
            self._select_named_columns(schema.target_columns, [target_matches[0] + other_predictions])
        elif not remaining:
            self._add_problem("missing_columns", f"The predictions are missing. {schema.describe_format()}")
        elif len(remaining) > 1:
            # Without an id column the other columns are ambiguous too, so only that problem is reported.
            if self.id_column is not None:
                titles = self._describe_columns(remaining)
                advice = f"Keep only one, and name it {quote_value(schema.target_columns[0])}."
                self._add_problem("ambiguous_columns", f"The prediction could be in {titles}. {advice}")
        elif self._is_negative_class_name(table.names[remaining[0]]):
            self._add_problem(
                "missing_columns", f"The file has only the negative class. {schema.describe_format()}"
            )
        elif len(table.names) > 1:
            self.value_columns = remaining
            if table.has_header:
                self.notes.append(
                    f"Read {table.describe_column(remaining[0])} as {quote_value(schema.target_columns[0])}."
                )

    def _select_named_columns(self, names: list[str], matches: list[list[int]]) -> None:
        """Set `value_columns` to one column of `matches` for each of `names`, or add a problem."""
        if missing := [name for name, columns in zip(names, matches, strict=True) if not columns]:
            self._add_problem(
                "missing_columns",
                f"The file has no column for {format_quoted_list(missing)}. {self.schema.describe_format()}",
            )
            return
        chosen = [self._resolve_duplicates(columns, "prediction") for columns in matches]
        if None not in chosen:
            self.value_columns = [column for column in chosen if column is not None]

    def _find_other_predictions(self, remaining: list[int], target_column: int) -> list[int]:
        """Return the `remaining` columns that look like predictions too, such as one named 'Prediction'.

        If there is one, `target_column` may still hold the values of the sample submission.
        """
        schema = self.schema

        def is_prediction_column(column: int) -> bool:
            name, cell = normalise_name(self.table.names[column]), self.table.get_cell(column, 0)
            is_valid = is_number(cell) if schema.expects_numbers else schema.classes.get_code(cell) != UNKNOWN
            stem = normalise_name(self.table.names[target_column])
            is_numbered_copy = re.fullmatch(rf"{re.escape(stem)}(\d+|[xy]|new)", name)
            has_prediction_name = bool(is_numbered_copy or _PREDICTION_NAME_PATTERN.fullmatch(name))
            return (is_valid or schema.is_free_text) and has_prediction_name

        return [column for column in remaining if column != target_column and is_prediction_column(column)]

    def _is_negative_class_name(self, name: str) -> bool:
        """Return whether `name` denotes the negative class. '0' does not: it is pandas's default name."""
        schema = self.schema
        is_binary_score = schema.expects_numbers and schema.positive_class is not None
        return is_binary_score and name != "0" and self._parse_class_name(name) == 0


def _is_text_index(file_ids: arrays.Column, schema: SubmissionSchema) -> bool:
    """Return whether the ids of `schema` are strings and `file_ids` start with some of them."""
    return not schema.ids.is_integer and schema.ids.contains_any(arrays.combine_chunks(file_ids[:100]))


def is_row_number_column(cells: arrays.Column) -> bool:
    """Return whether `cells` are consecutive integers from 0 or from 1."""
    numbers = arrays.to_numpy(read_integers(cells), fill_value=-1)
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
