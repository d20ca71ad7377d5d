"""Parts of a stored result, which the next job of its computation reuses if their own inputs are the same."""

from collections.abc import Callable
from dataclasses import dataclass

from competition.common.versions import compute_version


@dataclass(frozen=True)
class ResultPart[Value]:
    """A `value`, and a digest of the inputs from which it was computed."""

    version: str
    value: Value


def update_part[Value](
    previous: ResultPart[Value] | None, inputs: object, compute_value: Callable[[], Value]
) -> ResultPart[Value]:
    """Return `previous` if it was computed from the JSON data `inputs`, or else call `compute_value`.

    `previous` comes from `Computation.find_previous_result`.
    """
    version = compute_version(inputs)
    return previous if previous and previous.version == version else ResultPart(version, compute_value())
