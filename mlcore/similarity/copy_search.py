"""Search for pairs of teams whose files are identical, or are edited or noisy copies of each other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mlcore.debrief.decisions import get_row_ids
from mlcore.scoring.answer_key import AnswerKey
from mlcore.similarity import evidence
from mlcore.similarity.answer_matrix import AnswerMatrix, PredictionFile
from mlcore.similarity.comparison import MAX_MISTAKES, FileComparison
from mlcore.similarity.exemptions import (
    MIN_MISTAKES,
    ExemptionReason,
    find_exemption,
    find_starter_output,
    list_earliest_per_team,
)

# Files are ranked by their distance on this many sampled rows and this many of a file's mistakes.
SCREENED_ROWS = 200
CANDIDATE_COUNT, WITNESS_COUNT, EXAMPLE_COUNT = 5, 25, 5
# A file is paired with at most this many of the teams that submitted its source.
MAX_SOURCE_TEAMS = 3
# A row is easy if at most this share of the files get it wrong.
EASY_ROW_ERROR_RATE = 0.1
# The share of rows that are changed in the trial copy of each file, which measures the test's power.
TRIAL_EDIT_SHARE = 0.02


@dataclass(frozen=True)
class CopyMatch:
    """Two teams' files that appear to be copies, the earlier one first, with the evidence."""

    first: PredictionFile
    second: PredictionFile
    identical: bool
    tolerance: float
    """Numbers this close count as the same answer."""
    mistakes: int
    """The number of wrong answers of the source file that were compared."""
    repeated: int
    """The number of those that the other file also gives."""
    unusual: int
    """The number of mistakes that the witness most favourable to the suspect does not make."""
    unusual_repeated: int
    """The number of those that the other file also makes."""
    differences: int
    """The number of rows on which the two files differ."""
    easy_differences: int
    """The number of those that nearly every file gets right."""
    examples: list[str]
    """The ids of rows that have a repeated, unusual mistake."""


@dataclass(frozen=True)
class CopyReport:
    """The result of `find_copies`."""

    matches: list[CopyMatch]
    """The strongest match of each flagged pair of teams, strongest first."""
    shared: list[list[PredictionFile]]
    """Identical files that were not flagged: of several teams, or of a team and the sample or a baseline."""
    rows: int
    """The number of rows that were compared."""
    exemptions: list[ExemptionReason]
    """Why each group in `shared` is not flagged."""
    undetectable: list[PredictionFile]
    """Counted files whose trial copy, with `TRIAL_EDIT_SHARE` of the rows changed, was not flagged."""


def find_copies(
    key: AnswerKey, files: Sequence[PredictionFile], read: Callable[[PredictionFile], np.ndarray]
) -> CopyReport:
    """Find the pairs of teams that have copied files among `files`, which must be oldest first.

    `read` is called once for each file, and must return its values as `AnswerKey.read` does.
    """
    answers = AnswerMatrix(key, files, read)
    search = _CopySearch(answers, files)
    matches = [match for column in range(len(answers.file_groups)) for match in search.find_matches(column)]
    strongest: dict[frozenset[int | None], CopyMatch] = {}
    for match in sorted(matches, key=lambda match: (-match.identical, -match.unusual_repeated)):
        strongest.setdefault(frozenset((match.first.team, match.second.team)), match)
    return CopyReport(
        matches=list(strongest.values()),
        shared=[answers.file_groups[column] for column in search.exemptions],
        rows=len(answers.rows),
        exemptions=list(search.exemptions.values()),
        undetectable=search.list_undetectable_files(),
    )


class _CopySearch:
    """Compares the columns of an `AnswerMatrix`. Each column is the content of one or more files."""

    def __init__(self, answers: AnswerMatrix, files: Sequence[PredictionFile]) -> None:
        self.answers, self.positions = answers, {file: position for position, file in enumerate(files)}
        self.teams = [{file.team for file in group} for group in answers.file_groups]
        self.is_easy = np.mean(answers.is_wrong, axis=0) <= EASY_ROW_ERROR_RATE
        first_submissions = set(list_earliest_per_team(files))
        self.exemptions = {
            column: reason
            for column, group in enumerate(answers.file_groups)
            if len(self.teams[column]) > 1
            and (reason := find_exemption(group, first_submissions, int(answers.is_wrong[column].sum())))
        }
        starter_column = find_starter_output(answers.file_groups, first_submissions)
        if starter_column is not None and None not in self.teams[starter_column]:
            self.exemptions[starter_column] = ExemptionReason.STARTER
        # Any team can produce these columns, so they are neither a copy nor the source of one.
        self.stock_columns = {
            column
            for column, teams in enumerate(self.teams)
            if None in teams
            or self.exemptions.get(column) in (ExemptionReason.STARTER, ExemptionReason.FIRST_ATTEMPT)
        }
        self.neighbours = [self._sort_by_distance(column) for column in range(len(self.teams))]

    def find_matches(self, column: int) -> Iterator[CopyMatch]:
        """Yield a match for each later team that submitted `column`, and matches with its source."""
        if column in self.stock_columns:
            return
        team_files = list_earliest_per_team(self.answers.file_groups[column])
        if len(team_files) > 1 and column not in self.exemptions:
            comparison = self._compare_columns(
                column, column, tolerance=float(self.answers.tolerances[column])
            )
            for index, second in enumerate(team_files):
                if self._is_counted_for_team(second.team, column):
                    for first in team_files[: min(index, MAX_SOURCE_TEAMS)]:
                        yield self._build_match(first, second, comparison, identical=True)
        for source, comparison in self._find_sources(column):
            if source in self.stock_columns:
                continue
            for source_file in list_earliest_per_team(self.answers.file_groups[source])[:MAX_SOURCE_TEAMS]:
                first, second = sorted((source_file, team_files[0]), key=self.positions.__getitem__)
                # A copy has no benefit unless it counts for the team that submitted later.
                if first.team != second.team and self._is_counted_for_team(second.team, source, column):
                    yield self._build_match(first, second, comparison, identical=False)

    def list_undetectable_files(self) -> list[PredictionFile]:
        """Compare each counted file with a randomly edited copy of itself, and return those not flagged."""
        values, rng, undetectable = self.answers.values, np.random.default_rng(0), []
        for column, group in enumerate(self.answers.file_groups):
            counted_files = [file for file in group if file.is_counted]
            if column in self.stock_columns or not counted_files:
                continue
            trial_copy = values[:, column].copy()
            rows = rng.choice(len(trial_copy), int(TRIAL_EDIT_SHARE * len(trial_copy)), replace=False)
            if self.answers.key.schema.expects_numbers:
                trial_copy[rows] = rng.choice(trial_copy, len(rows))
            else:
                label_count = max(self.answers.label_count, 2)
                trial_copy[rows] = (trial_copy[rows] + rng.integers(1, label_count, len(rows))) % label_count
            witnesses = self._list_witnesses(column, self.teams[column])
            tolerance = float(self.answers.tolerances[column])
            comparison = FileComparison(self.answers, column, trial_copy, witnesses, tolerance)
            has_enough_mistakes = len(comparison.mistakes) >= MIN_MISTAKES
            if not (has_enough_mistakes and (not len(rows) or comparison.is_edited_copy())):
                undetectable += counted_files
        return undetectable

    def _sort_by_distance(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Return all columns, nearest to `column` first: by the number of differences, and by their size."""
        mistakes = np.flatnonzero(self.answers.is_wrong[column])[:SCREENED_ROWS]
        rows = np.union1d(mistakes, np.arange(min(SCREENED_ROWS, len(self.answers.rows))))
        differences = np.abs(self.answers.compute_differences(column, rows))
        tolerances = np.maximum(self.answers.tolerances, self.answers.tolerances[column])
        distances = (differences > tolerances[:, None]).sum(axis=1), differences.sum(axis=1)
        by_count, by_size = (np.argsort(distance, kind="stable").astype(np.int32) for distance in distances)
        return by_count, by_size

    def _find_sources(self, suspect: int) -> Iterator[tuple[int, FileComparison]]:
        """Yield the nearest column of other teams, if `suspect` is an edited or noisy copy of it."""
        by_count, by_size = self.neighbours[suspect]
        tolerances = np.maximum(self.answers.tolerances, self.answers.tolerances[suspect])
        candidates = list(islice(self._filter_other_teams(by_count, suspect), CANDIDATE_COUNT))
        if not candidates:
            return
        comparisons = {
            source: self._compare_columns(source, suspect, float(tolerances[source])) for source in candidates
        }
        source = min(comparisons, key=lambda source: (comparisons[source].differs.sum(), source))
        if len(comparisons[source].mistakes) >= MIN_MISTAKES and comparisons[source].is_edited_copy():
            yield source, comparisons[source]
        elif self.answers.key.schema.expects_numbers:
            source = next(self._filter_other_teams(by_size, suspect))
            mistakes = np.flatnonzero(self.answers.is_wrong[source])[:MAX_MISTAKES]
            witnesses = self._list_witnesses(source, self.teams[source] | self.teams[suspect], by_size=True)
            differences = self.answers.compute_differences(source, mistakes, [suspect, *witnesses])
            suspect_offsets, witness_offsets = differences[0].astype(float), differences[1:].astype(float)
            if len(mistakes) >= MIN_MISTAKES and evidence.is_added_noise(suspect_offsets, witness_offsets):
                yield source, self._compare_columns(source, suspect, float(np.abs(suspect_offsets).max()))

    def _filter_other_teams(self, columns: np.ndarray, suspect: int) -> Iterator[int]:
        """Yield the `columns` that were first submitted by a team that did not submit `suspect`."""
        groups = self.answers.file_groups
        return (int(column) for column in columns if groups[column][0].team not in self.teams[suspect])

    def _list_witnesses(self, source: int, teams: set[int | None], *, by_size: bool = False) -> list[int]:
        """Return the columns nearest to `source` that some team outside `teams` submitted."""
        nearest = self.neighbours[source][by_size]
        return list(
            islice((int(column) for column in nearest if not self.teams[column] <= teams), WITNESS_COUNT)
        )

    def _compare_columns(self, source: int, suspect: int, tolerance: float) -> FileComparison:
        witnesses = self._list_witnesses(source, self.teams[source] | self.teams[suspect])
        return FileComparison(self.answers, source, self.answers.values[:, suspect], witnesses, tolerance)

    def _is_counted_for_team(self, team: int | None, *columns: int) -> bool:
        files = (file for column in columns for file in self.answers.file_groups[column])
        return any(file.is_counted and file.team == team for file in files)

    def _build_match(
        self, first: PredictionFile, second: PredictionFile, comparison: FileComparison, *, identical: bool
    ) -> CopyMatch:
        unusual_repeated = comparison.mistakes[comparison.is_unusual & comparison.is_repeated]
        example_rows = np.sort(self.answers.rows[unusual_repeated[:EXAMPLE_COUNT]])
        return CopyMatch(
            first,
            second,
            identical=identical,
            tolerance=0 if identical else comparison.tolerance,
            mistakes=len(comparison.mistakes),
            repeated=int(comparison.is_repeated.sum()),
            unusual=int(comparison.is_unusual.sum()),
            unusual_repeated=len(unusual_repeated),
            differences=int(comparison.differs.sum()),
            easy_differences=int(comparison.differs[self.is_easy].sum()),
            examples=get_row_ids(self.answers.key, example_rows),
        )
