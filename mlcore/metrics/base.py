"""The definition of a metric and of its input types."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Input(StrEnum):
    """The type of prediction that a metric takes. A code is an index into `AnswerKey.classes`."""

    # Truth and predictions are codes, of shape (n,).
    LABELS = "labels"
    # Truth is 0 or 1; predictions are real numbers, higher for 1. Shape (n,), or (n, targets) for both.
    SCORES = "scores"
    # Truth is codes. Predictions are (n, classes), or (n,) for the positive class if there is one.
    PROBABILITIES = "probabilities"
    # Truth and predictions are floats, of shape (n,) or (n, targets).
    NUMBERS = "numbers"
    # Truth is codes. Predictions are (n, depth) codes, best first and padded with -1.
    RANKED_LABELS = "ranked_labels"
    # Truth and predictions are unrelated codes from 0, of shape (n,).
    CLUSTERS = "clusters"


@dataclass(frozen=True)
class Metric:
    """A scoring function, with the properties that validation and ranking need."""

    name: str
    title: str
    description: str
    # Called as `function(truth, predicted)`, with the arrays that `input` describes. It must return a finite
    # number for any valid predictions.
    function: Callable[..., float]
    input: Input
    higher_is_better: bool = True
    # Requires exactly two classes. The positive class has code 1.
    binary: bool = False
    # The classes are numbers, and their order matters.
    ordinal: bool = False
    # The score is meaningless on rows that all have the same true value.
    needs_variety: bool = False
    # The exclusive lower bound of true and predicted numbers.
    above: float | None = None
    # The number of ranked labels that are scored.
    depth: int = 1
    # The function has Kaggle's signature: (solution, submission, row_id_column_name), on pandas frames.
    takes_frames: bool = False
    # The lowest and the highest possible score.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    # The floating-point error by which exact predictions may miss the best possible score.
    tolerance: float = 0.0

    @property
    def perfect_score(self) -> float | None:
        """The worst score that counts as perfect, or None if `bounds` has no finite optimum."""
        lowest, highest = self.bounds
        score = highest - self.tolerance if self.higher_is_better else lowest + self.tolerance
        return score if math.isfinite(score) else None

    def is_within_bounds(self, score: float) -> bool:
        """Return whether `score` is finite and within `bounds`."""
        return math.isfinite(score) and self.bounds[0] <= score <= self.bounds[1]

    def describe_bounds(self) -> str:
        """Return `bounds` as a phrase, such as "from 0 to 1"."""
        lowest, highest = self.bounds
        if math.isfinite(lowest):
            return f"from {lowest:g} to {highest:g}" if math.isfinite(highest) else f"at least {lowest:g}"
        return f"at most {highest:g}" if math.isfinite(highest) else "a finite number"

    @property
    def has_classes(self) -> bool:
        """Whether the targets are classes, as opposed to numbers or clusters."""
        return self.input not in (Input.NUMBERS, Input.CLUSTERS)

    def can_derive(self, other: Metric) -> bool:
        """Return whether `other` can be computed from the predictions that this metric takes."""
        derivable_inputs = {
            Input.PROBABILITIES: (Input.LABELS, Input.SCORES),
            Input.RANKED_LABELS: (Input.LABELS,),
        }
        return other.depth <= self.depth and other.input in (
            self.input,
            *derivable_inputs.get(self.input, ()),
        )
