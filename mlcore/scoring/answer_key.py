"""`AnswerKey`, which validates and scores submissions."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mlcore.classes import UNKNOWN, ClassList
from mlcore.exceptions import InvalidSolution, MetricFailed
from mlcore.metrics import BUILT_IN, Input, Metric, get_metric
from mlcore.scoring.solution_file import PRIVATE, PUBLIC, read_solution
from mlcore.scoring.target_checks import (
    accepts_free_text,
    describe_free_text,
    is_free_text,
    validate_header,
    validate_targets,
)
from mlcore.scoring.targets import read_targets, resolve_metric_input, resolve_positive_class
from mlcore.submission.numbers import ValueBounds
from mlcore.submission.reader import Predictions, read_predictions
from mlcore.submission.schema import SubmissionSchema
from mlcore.tables import Source, arrays
lazy from mlcore.scoring.kaggle_frames import build_kaggle_frames

logger = logging.getLogger(__name__)

# The class of every prediction that a free-text answer key lacks. It cannot collide with a label, because
# cells are stripped of leading white space.
OTHER_ANSWER = "\u00a0(other)"


@dataclass(frozen=True)
class Score:
    """The result of scoring one submission. `notes` say what was assumed while reading it."""

    public: float
    # None if the answer key has no private rows.
    private: float | None
    notes: list[str]
    # The public and private score under each other metric, by name.
    others: dict[str, tuple[float, float | None]] = field(default_factory=dict)


class AnswerKey:
    """A solution file compiled for scoring. Immutable, so threads may share an instance.

    Classes are stored as codes: `classes[truth[i]]` is the label of row i, and predicted labels are encoded
    the same way. A `positive_class` is always `classes[1]`. If `is_free_text`, `classes` are the answers
    themselves, followed by `OTHER_ANSWER`, and must not be shown to students.
    """

    def __init__(
        self,
        schema: SubmissionSchema,
        truth: np.ndarray,
        usage: np.ndarray,
        groups: np.ndarray | None = None,
        other_metrics: Iterable[Metric] = (),
    ) -> None:
        self.schema = schema
        self.metric = schema.metric
        self.id_column = schema.id_column
        self.target_columns = schema.target_columns
        self.classes = schema.classes.names
        self.positive_class = schema.positive_class
        self.is_free_text = self.classes[-1:] == [OTHER_ANSWER]
        self.other_metrics = list(other_metrics)
        self.truth = truth
        self.groups = groups
        self.public_rows = np.flatnonzero(usage == PUBLIC)
        self.private_rows = np.flatnonzero(usage == PRIVATE)
        self.n_public, self.n_private = len(self.public_rows), len(self.private_rows)
        for array in (self.truth, self.public_rows, self.private_rows):
            array.flags.writeable = False

    @classmethod
    def from_file(
        cls,
        source: Source,
        metric: str | Metric,
        *,
        classes: Iterable[str] = (),
        positive_class: str | None = None,
        other_metrics: Iterable[str | Metric] = (),
        validate: bool = True,
    ) -> Self:
        """Read the solution file `source` for ranking by `metric`. Raises `InvalidSolution`.

        Without a Usage column, every row is public. `classes` are valid labels that the file may lack.
        `other_metrics` are reported in `Score.others`. With `validate=False`, targets that look like lists or
        row weights are accepted unchanged.
        """
        metric, others = get_metric(metric), [get_metric(other) for other in other_metrics]
        solution = read_solution(source)
        table = solution.table
        metric = resolve_metric_input(metric, table, solution.targets)
        for other in others:
            if not metric.can_derive(other):
                message = f"{other.title} cannot be computed from the predictions that {metric.title} takes."
                raise InvalidSolution.from_problem("incompatible_metric", message)
        all_metrics = [metric, *others]
        lower_bound = max((other.above for other in all_metrics if other.above is not None), default=None)
        strictest_metric = replace(
            metric, above=lower_bound, ordinal=any(other.ordinal for other in all_metrics)
        )
        if validate:
            validate_header(table, solution.id_column)
            validate_targets(table, solution.targets, metric)
        declared_classes = [str(label) for label in classes]
        targets = read_targets(table, solution.targets, strictest_metric, declared_classes)
        targets, positive = resolve_positive_class(
            targets,
            positive_class=None if positive_class is None else str(positive_class),
            binary_metric=next((other for other in all_metrics if other.binary), None),
        )
        class_list = targets.classes
        if len(solution.targets) == 1 and is_free_text(class_list, targets.truth, declared_classes):
            if accepts_free_text(strictest_metric):
                class_list = ClassList([*class_list.names, OTHER_ANSWER])
            elif validate:
                raise InvalidSolution.from_problem("too_many_classes", describe_free_text(metric))
        bounds = ValueBounds(lower_bound, probability=metric.input is Input.PROBABILITIES)
        id_column = table.names[solution.id_column] or "id"
        schema = SubmissionSchema(
            metric, id_column, targets.names, solution.ids, class_list, positive, bounds
        )
        usage = np.full(len(table), PUBLIC, np.int8) if solution.usage is None else solution.usage
        return cls(schema, targets.truth, usage, solution.groups, others)

    @cached_property
    def ids(self) -> list[str]:
        """The ids as strings, in the row order of the solution file."""
        return arrays.to_strings(self.schema.ids.values)

    def read(self, source: Source) -> Predictions:
        """Validate the submission `source` and return its predictions. Raises `InvalidSubmission`."""
        return read_predictions(
            source, self._public_schema, self._encode_answers if self.is_free_text else None
        )

    def check(self, source: Source) -> list[str]:
        """Validate the submission `source` without scoring it, and return the notes.

        Raises `InvalidSubmission`.
        """
        return self.read(source).notes

    def score(self, source: Source) -> Score:
        """Score the submission `source` on the public and the private rows.

        Raises `InvalidSubmission`, or `MetricFailed` if the ranking metric is a custom one and fails. One of
        `other_metrics` that fails is omitted from the result.
        """
        predictions = self.read(source)
        public, private = self._score_splits(self.metric, predictions.values)
        others = {}
        for other in self.other_metrics:
            try:
                others[other.name] = self._score_splits(
                    other, self._convert_predictions(other, predictions.values)
                )
            except MetricFailed:
                continue  # The failure is logged, and must not block the ranking score.
        return Score(public, private, predictions.notes, others)

    def compute_score(self, values: np.ndarray, rows: np.ndarray) -> float:
        """Return the ranking metric of `values`, as `read` returns them, on `rows`, which may repeat."""
        return self.compute_subset_score(values.take(rows, axis=0), rows)

    def compute_subset_score(self, predicted: np.ndarray, rows: np.ndarray) -> float:
        """Return the ranking metric on `rows`, where `predicted` holds the predictions of those rows only."""
        return self._call_metric(self.metric, self.truth.take(rows, axis=0), predicted, rows)

    def build_sample_csv(self) -> bytes:
        """Return a valid submission with the same prediction in every row, sorted by id."""
        return self._public_schema.write_submission(self._public_schema.build_sample_values())

    def to_csv(self, values: ArrayLike) -> bytes:
        """Return a submission file for `values`, which are predictions in this key's row order.

        Labels may be strings, or integer codes as `read` returns them. Integers are always taken as codes:
        pass the label 7 as '7'.
        """
        return self.schema.write_submission(np.asarray(values))

    def format_help(self) -> str:
        """Return the description of the submission format that students see."""
        return self._public_schema.describe_format()

    @cached_property
    def _public_schema(self) -> SubmissionSchema:
        """The schema for validation and for all text that students see. It omits free-text answers."""
        if not self.is_free_text:
            return self.schema
        # The placeholder fills the sample submission, and a space in it selects the label separator.
        placeholder = "answer" if self.schema.label_separator == " " else "your answer"
        return replace(self.schema, classes=ClassList([placeholder]), is_free_text=True)

    def _encode_answers(self, answers: arrays.Column) -> np.ndarray:
        """Return the code of each free-text answer, or that of `OTHER_ANSWER` if this key lacks it."""
        codes = self.schema.classes.encode(answers)[0]
        return np.where(codes == UNKNOWN, len(self.classes) - 1, codes)

    def _score_splits(self, metric: Metric, values: np.ndarray) -> tuple[float, float | None]:
        def score_split(rows: np.ndarray, truth: np.ndarray) -> float:
            # A plugin metric may mutate its arguments.
            truth = truth if metric is BUILT_IN.get(metric.name) else truth.copy()
            return self._call_metric(metric, truth, values.take(rows, axis=0), rows)

        public, private = self._splits
        return score_split(*public), score_split(*private) if self.n_private else None

    @cached_property
    def _splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The row indices and the true values of the public and of the private split."""
        return [(rows, self.truth.take(rows, axis=0)) for rows in (self.public_rows, self.private_rows)]

    def _convert_predictions(self, other_metric: Metric, values: np.ndarray) -> np.ndarray:
        """Convert `values` from the input type of the ranking metric to that of `other_metric`."""
        if other_metric.input is not Input.LABELS or self.metric.input is Input.LABELS:
            return values
        if self.metric.input is Input.RANKED_LABELS:
            return values[:, 0]
        return (values > 0.5).astype(int) if values.ndim == 1 else values.argmax(axis=1)

    def _call_metric(
        self, metric: Metric, truth: np.ndarray, predicted: np.ndarray, rows: np.ndarray
    ) -> float:
        """Call `metric` on the given `rows`. Raises `MetricFailed` on an exception or a non-finite result."""
        try:
            if metric.takes_frames:
                frames = build_kaggle_frames(self.schema, metric, rows, truth, predicted)
                result = float(metric.function(*frames, self.id_column))
            else:
                result = float(metric.function(truth, predicted))
            if not math.isfinite(result):
                raise ValueError(f"The metric returned the non-finite value {result}.")
        except Exception:
            # The exception may quote hidden labels, so it is logged and not chained to `MetricFailed`.
            logger.exception("The metric %r failed.", metric.name)
        else:
            return result
        raise MetricFailed(f"The metric '{metric.name}' failed. The details are in the log.")
