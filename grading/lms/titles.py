"""Formatting and parsing of column titles, in which each LMS encodes an item's name and maximum."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from competition.rosters.headers import fold_title

# Canvas imports nothing from a column whose title contains one of these phrases, in this letter case.
_CANVAS_RESERVED = re.compile(r"(Final|Current|Override) (Score|Grade|Points|Status)")
_CANVAS_ID = re.compile(r" ?\(([0-9]+)\)$")
_NUMBER = r"([0-9]{1,9}(?:[.,][0-9]{1,9})?)"
_BRIGHTSPACE_DETAILS = re.compile(rf" ?<(?:[^<>:]*: ?{_NUMBER})?[^<>]*>$")
_BRIGHTSPACE_DISPLAY = re.compile(
    r" ?(Points Grade|Weighted Grade|Text Grade|Scheme Symbol|Numerator|Denominator)$"
)
_BLACKBOARD_DETAILS = re.compile(
    rf" ?\[[^\[\]:]*: ?(\D{{0,20}}?){_NUMBER}? ?([^\d\]]{{0,40}})\]( ?\|[0-9]+)?$"
)
_MOODLE_DISPLAY = re.compile(r" \(([^()0-9]+)\)$")
_MOODLE_ENGLISH_DISPLAYS = ("Real", "Percentage", "Letter", "Feedback")
_MOODLE_ENGLISH_ACTIVITY = re.compile(r"^(Assignment|Quiz|External tool|Workshop|Lesson|H5P): ")
_MOODLE_ANY_ACTIVITY = re.compile(r"^[^:]+: ")
_UNIT = r"(?: ?(?:p|pts?|points?|marks?|punkte)\.?)?"
_PLAIN_MAXIMUM = re.compile(
    rf"(?i)(?:[ ,(\[]*(?:(?<![0-9])/|\bout of|\bmax(?:imum)?\b[.:]?|\bvon|\bsur) ?| ?[(\[](?:0 ?[-–] ?)?)"
    rf"{_NUMBER}{_UNIT}[)\]]?$"
)
_PLAIN_PERCENT = re.compile(r"(?i)(?<![0-9 ])[ (\[]*(?:in )?(?:%|\bpercent(?:age)?)[)\]]?$")
_YEAR_SUFFIX = re.compile(r"[(\[]20[1-9][0-9][)\]]$")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
MAX_COLUMN_TITLE_LENGTH = 500


class ParsedTitle(NamedTuple):
    """The components of a column title."""

    name: str
    """The grade item's name, without what the LMS adds."""
    maximum: Decimal | None = None
    display: str = ""
    """The form in which the column shows the item, such as 'Real' or 'Weighted Grade'."""
    is_item: bool = False
    """Whether the title has the format of the LMS's grade items."""


def format_title(lms: str, name: str, maximum: Decimal) -> str:
    """Return the title under which `lms` imports a new column for the item `name`."""
    name = " ".join(name.split())
    if lms == "canvas":
        # A number in brackets at the end would be read as the id of another assignment.
        return _CANVAS_ID.sub(r" [\1]", escape_canvas_title(name))
    if lms == "brightspace":
        return f"{name} Points Grade"
    if lms == "blackboard":
        return f"{name} [Total Pts: {maximum.normalize():f} Score]"
    return name


def escape_canvas_title(title: str) -> str:
    """Hyphenate the phrases that make Canvas skip a column. An assignment id in `title` still matches."""
    return _CANVAS_RESERVED.sub(r"\1-\2", title)


def parse_title(lms: str, title: str) -> ParsedTitle:
    """Split a column `title` as `lms` writes it. An empty `lms` means a plain table."""
    title = unicodedata.normalize("NFKC", title[:MAX_COLUMN_TITLE_LENGTH])
    return _PARSERS.get(lms, _parse_plain_title)(title)


def parse_amount(cell: str) -> Decimal | None:
    """Return the number in `cell`, which may have a decimal comma, or None if it holds anything else."""
    return Decimal(cell.replace(",", ".")) if re.fullmatch(f"-?{_NUMBER}", cell) else None


def split_words(text: str) -> list[str]:
    """Return the words of `text` without letter case or accents."""
    composed = unicodedata.normalize("NFKC", text[:MAX_COLUMN_TITLE_LENGTH])
    return [fold_title(word) for word in re.findall(r"[^\W_]+", composed)]


# Generic words for a grade, which do not identify the work that was graded.
GRADE_WORDS = frozenset(
    split_words(
        """grade grades point points pts score scores mark marks result results total
        punkte punktzahl bewertung ergebnis nota notas puntos puntuación calificación pontos voto
        punteggio punti cijfer punten pisteet arvosana poäng betyg poeng karakter punkty ocena body známka
        puan оценка баллы 成绩 成績 分数 分數 点数 評点 점수 성적"""
    )
)


def is_generic_name(name: str) -> bool:
    """Return whether `name` consists only of `GRADE_WORDS`, as 'Total Score' does."""
    words = split_words(name)
    return bool(words) and GRADE_WORDS.issuperset(words)


def _parse_maximum(text: str) -> Decimal | None:
    """Parse the maximum `text` from a title, where '1,000' means one thousand."""
    return parse_amount(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)


def _parse_canvas_title(title: str) -> ParsedTitle:
    name = _CANVAS_ID.sub("", title)
    is_total = name == title and _CANVAS_RESERVED.search(title) is not None
    return ParsedTitle(name, display="total" if is_total else "", is_item=name != title)


def _parse_brightspace_title(title: str) -> ParsedTitle:
    details = _BRIGHTSPACE_DETAILS.search(title)
    name = title[: details.start()] if details else title
    display = _BRIGHTSPACE_DISPLAY.search(name)
    return ParsedTitle(
        name[: display.start()] if display else name,
        parse_amount(details[1] or "") if details else None,
        display[1] if display else "",
        is_item=bool(details or display),
    )


def _parse_blackboard_title(title: str) -> ParsedTitle:
    if not (details := _BLACKBOARD_DETAILS.search(title)):
        name, separator, column_id = title.rpartition("|")
        return (
            ParsedTitle(name.strip(), is_item=True)
            if separator and column_id.isdigit()
            else ParsedTitle(title)
        )
    # A calculated column has words before its maximum ('up to'). A cell is read in the column's display form.
    qualifier, maximum, display = details[1], details[2] or "", details[3]
    return ParsedTitle(
        title[: details.start()],
        Decimal(100) if display == "Percentage" else _parse_maximum(maximum),
        "total" if qualifier else "",
        is_item=True,
    )


def _parse_moodle_title(title: str) -> ParsedTitle:
    if not (display := _MOODLE_DISPLAY.search(title)):
        return ParsedTitle(title)
    activity = _MOODLE_ENGLISH_ACTIVITY if display[1] in _MOODLE_ENGLISH_DISPLAYS else _MOODLE_ANY_ACTIVITY
    return ParsedTitle(activity.sub("", title[: display.start()]), display=display[1], is_item=True)


def _parse_plain_title(title: str) -> ParsedTitle:
    if (maximum := _PLAIN_MAXIMUM.search(title)) and not _YEAR_SUFFIX.search(title):
        return ParsedTitle(title[: maximum.start()], _parse_maximum(maximum[1]))
    if percent := _PLAIN_PERCENT.search(title):
        return ParsedTitle(title[: percent.start()], Decimal(100))
    return ParsedTitle(title)


_PARSERS = {
    "canvas": _parse_canvas_title,
    "brightspace": _parse_brightspace_title,
    "blackboard": _parse_blackboard_title,
    "moodle": _parse_moodle_title,
}
