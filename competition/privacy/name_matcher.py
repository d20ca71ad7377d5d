"""Find a person's name, email addresses and identifiers in free text."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import cache

MIN_WORD_LENGTH = 3
MAX_NAME_WORDS = 6
_SEPARATOR = r"[\s,._'’()-]"
_NEVER_MATCHES = "(?!)"
# A letter or digit of a script that separates its words. Thai, Lao and the East Asian scripts do not.
_WORD_CHARACTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
_ADDRESS_PART = rf"(?:{_WORD_CHARACTER}|[_+-])+"
_EMAIL_ADDRESS = re.compile(
    rf"(?<!{_WORD_CHARACTER})(?<![_+-])({_ADDRESS_PART}(?:[.']{_ADDRESS_PART}){{0,9}})"
    rf"@{_ADDRESS_PART}(?:\.{_ADDRESS_PART})+"
)


class NameMatcher:
    """Matches whole words, in any case and with or without accents: "Ann" does not match "Anna".

    `texts` match literally, `names` also as "Quixote, Zelda" or "zelda_quixote", and `words` also as
    "Zelda99" or "Quixotes". An email address matches as a whole if its local part does. `excluded` texts
    never match: they are other people's names and addresses, which may contain one of the above.
    """

    def __init__(
        self,
        texts: Collection[str] = (),
        names: Collection[str] = (),
        words: Iterable[str] = (),
        excluded: Iterable[str] = (),
    ) -> None:
        # The first alternative that matches wins. An address may start with a name, and a name with a word.
        alternatives = [
            _build_alternation(text for text in texts if "@" in text),
            *map(_build_name_pattern, names),
            # The lookarounds exclude the integer and fractional parts of a decimal number.
            rf"(?<!\d\.){_build_alternation(texts)}(?!\.\d)",
            rf"(?<!{_WORD_CHARACTER}){_build_alternation(words)}s?\d*(?!{_WORD_CHARACTER})",
        ]
        person_pattern = re.compile("|".join(alternatives))
        excluded_texts = {*map(fold_text, excluded)} - {*map(fold_text, (*texts, *names))}
        overlapping = _build_alternation(filter(person_pattern.search, excluded_texts))
        self._pattern = re.compile(rf"(?<![a-z0-9])(?:{overlapping}|({person_pattern.pattern}))(?![a-z0-9])")

    def has_match(self, text: str) -> bool:
        """Return whether `text` mentions the person."""
        return any(self._find_spans(text))

    def replace(self, text: str, replacement: str) -> str:
        """Return `text` with each match replaced. A text without a match is returned unchanged."""
        if not (spans := list(self._find_spans(text))):
            return text
        text = unicodedata.normalize("NFC", text)
        for start, end in reversed(spans):
            text = text[:start] + replacement + text[end:]
        return text

    def _find_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the start and end offset of each match in the NFC form of `text`, in order."""
        folded, offset = fold_text(text), 0
        for address in _EMAIL_ADDRESS.finditer(folded) if "@" in folded else ():
            yield from self._search_range(folded, offset, address.start())
            starts = (start for start, _ in self._search_range(folded, *address.span()))
            if any(start < address.end(1) for start in starts):
                yield address.span()
            offset = address.end()
        yield from self._search_range(folded, offset, len(folded))

    def _search_range(self, folded: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._pattern.finditer(folded, start, end) if match[1])


def get_distinctive_words(names: Iterable[str]) -> set[str]:
    """Return the folded first and last names in `names`, without initials and particles such as "de"."""
    return {word for name in names for word in _split_name(name) if len(word) >= MIN_WORD_LENGTH}


def fold_text(text: str) -> str:
    """Lowercase `text` and strip its accents. Offsets in the result are valid in the NFC form of `text`."""
    if text.isascii():
        return text.lower()
    return "".join(map(_fold_character, unicodedata.normalize("NFC", text)))


def _build_name_pattern(name: str) -> str:
    """Return a pattern for two or more words of `name` in any order, or for its only word."""
    words = _split_name(name)
    if len(words) < 2:
        return _build_alternation(words)
    word, gap = _build_alternation(words), f"{_SEPARATOR}*"
    distinctive = _build_alternation(get_distinctive_words([name]) or words)
    return f"(?:{distinctive}{gap}{word}|{word}{gap}{distinctive})(?:{gap}{word}){{0,3}}"


def _split_name(name: str) -> list[str]:
    return list(filter(None, re.split(_SEPARATOR, fold_text(name))))[:MAX_NAME_WORDS]


def _build_alternation(texts: Iterable[str]) -> str:
    """Return a pattern that matches any of the folded `texts`, preferring the longest."""
    sorted_texts = sorted({*map(fold_text, texts)}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, sorted_texts)) or _NEVER_MATCHES})"


@cache
def _fold_character(character: str) -> str:
    """Return exactly one lowercase character for `character`, without its accents."""
    letters = [
        code_point
        for code_point in unicodedata.normalize("NFKD", character)
        if not unicodedata.combining(code_point)
    ]
    return (letters[0] if len(letters) == 1 else character).lower()[0]
