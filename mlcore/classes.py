"""Class labels: normalisation, ordering, and encoding as integer codes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow.compute as pc

from mlcore.tables import arrays
from mlcore.tables.numbers import AMBIGUOUS_NUMBER_PATTERN

MAX_CLASSES = 20_000
# The code of a label that matches no class.
UNKNOWN = -1
# The exponent has at most two digits, so that an id such as '139e5324' stays text.
_NUMBER_PATTERN = re.compile(
    r"[+-]?(?:[0-9]{1,30}(?:[.,][0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?"
)
# Spreadsheet programs export booleans in the user's language.
_FALSE_WORDS = "false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis ложь"
_TRUE_WORDS = "true wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz истина"
BOOLEAN_WORDS = dict.fromkeys(_FALSE_WORDS.split(), Decimal(0))
BOOLEAN_WORDS |= dict.fromkeys(_TRUE_WORDS.split(), Decimal(1))


def _has_ambiguous_comma(label: str) -> bool:
    return "," in label and re.fullmatch(AMBIGUOUS_NUMBER_PATTERN, label) is not None


def parse_numeric_label(label: str) -> Decimal | None:
    """Return `label` as a number, or None if it is not numeric or is ambiguous, as '1,000' is."""
    if not _NUMBER_PATTERN.fullmatch(label) or _has_ambiguous_comma(label):
        return None
    return Decimal(label.replace(",", "."))


def normalise_label(label: str) -> str:
    """Return the canonical form of `label`.

    '1', '1.0' and '1.000e+00' give '1'; 'true' and 'TRUE' give 'True'. '007' is unchanged.
    """
    if label.casefold() in ("false", "true"):
        return label.capitalize()
    number = parse_numeric_label(label) if "." in label or "," in label else None
    return str(int(number)) if number is not None and number == int(number) else label


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort `labels` by value if all are numeric, and otherwise as strings."""
    ordered = sorted(labels)
    numbers = {label: number for label in ordered if (number := parse_numeric_label(label)) is not None}
    return sorted(ordered, key=numbers.__getitem__) if len(numbers) == len(ordered) else ordered


class ClassList:
    """The classes of a competition. The code of a class is its index in `names`."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.name_array = arrays.from_strings(self.names)
        self.is_numeric = all(parse_numeric_label(name) is not None for name in names)
        self.is_boolean = set(names) <= {"0", "1"} or set(names) <= {"False", "True"}
        self._codes_by_name = {name: code for code, name in enumerate(names)}
        keys = [self._get_match_key(name) for name in names]
        ambiguous_keys = {key for key, count in Counter(keys).items() if count > 1}
        # Names that differ only in letter case or in number format.
        self.near_duplicates = [name for name, key in zip(names, keys, strict=True) if key in ambiguous_keys]
        self._codes_by_key = {key: code for code, key in enumerate(keys) if key not in ambiguous_keys}

    def __len__(self) -> int:
        return len(self.names)

    def get_code(self, label: str) -> int:
        """Return the code of the only class that `label` can denote, or `UNKNOWN`."""
        for variant in (label, normalise_label(label)):
            if variant in self._codes_by_name:
                return self._codes_by_name[variant]
        if _has_ambiguous_comma(label):
            # '1,000' is 1 or 1000, and usually only one of them is a class.
            codes = {self.get_code(label.replace(",", replacement)) for replacement in (".", "")} - {UNKNOWN}
            return codes.pop() if len(codes) == 1 else UNKNOWN
        return self._codes_by_key.get(self._get_match_key(label), UNKNOWN)

    def encode(self, labels: arrays.Column) -> tuple[np.ndarray, np.ndarray]:
        """Return the code of each cell of `labels`, and the rows that do not match a name exactly.

        The code is `UNKNOWN` for a null and for a label that matches no class.
        """
        indices = pc.index_in(labels, value_set=self.name_array)
        codes = arrays.to_numpy(indices, fill_value=UNKNOWN)
        if not indices.null_count:
            return codes, np.empty(0, np.intp)
        rows = np.flatnonzero(codes == UNKNOWN)
        variants, variant_indices = arrays.factorize_column(arrays.take_rows(labels, rows))
        # A column with more distinct values is not a label column, and the first ones suffice to reject it.
        checked_codes = [self.get_code(label) for label in variants[: 10_000 + 20 * len(self)].to_pylist()]
        variant_codes = np.full(len(variants) + 1, UNKNOWN, np.int32)
        variant_codes[: len(checked_codes)] = checked_codes
        codes[rows] = variant_codes[variant_indices]
        return codes, rows

    def merge_labels(self, labels: Iterable[str]) -> list[str]:
        """Return the sorted union of `names` and `labels`, omitting labels that are variants of a name."""
        added = {normalise_label(label.strip()) for label in labels} - {""}
        new_labels = [
            label for label in added if (code := self.get_code(label)) == UNKNOWN or self.names[code] in added
        ]
        return sort_labels({*self.names, *new_labels})

    def _get_match_key(self, label: str) -> str | Decimal:
        """Return a value that is equal for labels that differ only in case or in number format."""
        folded = unicodedata.normalize("NFKC", label).casefold()
        if self.is_boolean and folded in BOOLEAN_WORDS:
            return BOOLEAN_WORDS[folded]
        number = parse_numeric_label(label)
        return folded if number is None else number


def list_classes(labels: arrays.Column) -> list[str]:
    """Return the distinct, normalised, non-empty values of `labels`, sorted."""
    return sort_labels({normalise_label(label) for label in arrays.to_strings(labels.unique()) if label})
