"""The exceptions that reading and scoring a file raise."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Problem:
    """One error in a file: a stable `code`, and a `message` for the user."""

    code: str
    message: str


class InvalidFile(ValueError):
    """A file cannot be used. `problems` lists every error that was found in it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return " ".join(problem.message for problem in self.problems)

    @classmethod
    def from_problem(cls, code: str, message: str) -> Self:
        """Create the exception for a single problem."""
        return cls([Problem(code, message)])


class InvalidSubmission(InvalidFile):
    """A submission is invalid. Its problems depend only on public data, so students may see them."""


class InvalidSolution(InvalidFile):
    """An answer key is invalid. Its problems may quote hidden labels, so only staff may see them."""


class MetricFailed(RuntimeError):
    """A custom metric raised or returned a non-finite value. The details are in the log, never in the
    message.
    """


@contextmanager
def reraise_as(error_class: type[InvalidFile]) -> Iterator[None]:
    """Re-raise any `InvalidFile` from the block as `error_class`, with the same problems.

    The table reader does not know whether it reads a submission or an answer key.
    """
    try:
        yield
    except InvalidFile as error:
        raise error_class(error.problems) from None
