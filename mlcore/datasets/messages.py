"""Prefixes that tell users which file an error or a note is about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mlcore.exceptions import InvalidFile, Problem

TRAIN_PREFIX = "The training data"
TEST_PREFIX = "The test data"
SAMPLE_PREFIX = "The sample submission"
LABELS_PREFIX = "The labels"
GROUPS_PREFIX = "The groups"


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Re-raise an InvalidFile from the block with `prefix` before the message of each problem."""
    try:
        yield
    except InvalidFile as error:
        problems = [Problem(problem.code, f"{prefix}: {problem.message}") for problem in error.problems]
        raise InvalidFile(problems) from error


def prefix_notes(prefix: str, notes: Sequence[str]) -> list[str]:
    """Return `notes` with `prefix` before each."""
    return [f"{prefix}: {note}" for note in notes]
