"""The value objects that the grade file readers and writers take and return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple, Self

from competition.rosters.matching import format_person_label
from grading.lms.titles import parse_amount

PREVIEW_SAMPLE_COUNT = 5


@dataclass(frozen=True)
class LmsStudent:
    """A roster student's identifiers and, in an export, their grade."""

    name: str = ""
    email: str = ""
    student_number: str = ""
    username: str = ""
    lms_id: str = ""
    section: str = ""
    team: str = ""
    points: Decimal | None = None
    grade: str = ""
    excused: bool = False
    feedback: str = ""

    @property
    def has_result(self) -> bool:
        return self.excused or self.points is not None

    def __str__(self) -> str:
        return format_person_label(self)


class CellChange(NamedTuple):
    """The previous and the new value for one student or team."""

    name: str
    """The student or team."""
    old: str
    new: str


@dataclass(frozen=True)
class GradeFilePreview:
    """A summary of the values that an import or an export writes."""

    column: str
    """The title of the file's column."""
    maximum: Decimal
    """What that column is out of."""
    samples: list[CellChange]
    replaced: list[CellChange]
    """Every existing value that is replaced by a different one."""

    @classmethod
    def from_changes(cls, column: str, maximum: Decimal, changes: Sequence[CellChange]) -> Self:
        """Summarise `changes`, in which an empty `old` means that there was no value."""
        replaced = [change for change in changes if change.old and not _is_same_value(change.old, change.new)]
        return cls(column, maximum, list(changes[:PREVIEW_SAMPLE_COUNT]), replaced)


@dataclass(frozen=True)
class GradeFile:
    """A generated grade file, with the notes to show before it is downloaded."""

    content: bytes
    extension: str
    """The file name extension, without the dot."""
    unmatched: list[LmsStudent] = field(default_factory=list)
    """The students whose grade is not in the file."""
    unknown: list[str] = field(default_factory=list)
    """The labels of the rows in the uploaded export that match no roster student."""
    notes: list[str] = field(default_factory=list)
    preview: GradeFilePreview | None = None


def _is_same_value(old: str, new: str) -> bool:
    old_amount = parse_amount(old)
    return old.casefold() == new.casefold() if old_amount is None else old_amount == parse_amount(new)
