"""The coverage of the bootstrap intervals, and the time and memory that the analytics use.

python -m benchmarks.analytics [coverage] [speed] [memory]
"""

import tracemalloc
from collections.abc import Callable

import numpy as np

from benchmarks.simulation.population import SimulatedPopulation
from benchmarks.support import measure_cpu_seconds, print_table_row, run_selected_parts
from mlcore import AnswerKey
from mlcore.debrief import hardest_rows
from mlcore.similarity import PredictionFile, find_copies
from mlcore.uncertainty import Bootstrap, Contest

METRICS = (
    "accuracy",
    "f1_macro",
    "auc",
    "average_precision",
    "log_loss",
    "rmse",
    "spearman",
    "adjusted_rand",
)
# The number of groups in each test set, and their mean size. A row counts as a group of one.
TEST_SETS = {"200 rows": (200, 1), "3,000 rows": (3000, 1), "50 groups": (50, 20), "10 groups": (10, 20)}
TRIAL_COUNT = 300
TEAM_COUNT = 8


def estimate_coverage(population: SimulatedPopulation, unit_count: int, trials: int) -> np.ndarray:
    """Return how often the intervals contain the true score, the true gap to a neighbour and the true rank.

    Each of `trials` test sets has `unit_count` groups, or rows if `population` has no groups.
    """
    key, predictions, rng = population.key, population.predictions, np.random.default_rng(1)
    true_scores = np.array([key.compute_score(values, np.arange(len(values))) for values in predictions])
    sort_scores = true_scores if key.metric.higher_is_better else -true_scores
    hits = []
    for trial in range(trials):
        bootstrap = Bootstrap(key, population.sample_test_rows(unit_count, rng), seed=trial)
        contest = Contest(bootstrap, [bootstrap.scores(values) for values in predictions])
        for team, (low, high) in enumerate(contest.intervals):
            leads, margins = contest.leads(team)
            best_rank, worst_rank = contest.compute_rank_range(leads, margins)
            neighbour = team - 1 if team + 1 == len(predictions) else team + 1
            gap_error = abs(leads[neighbour] - (sort_scores[team] - sort_scores[neighbour]))
            true_rank = 1 + (sort_scores > sort_scores[team]).sum()
            covers_score = low <= true_scores[team] <= high
            hits.append((covers_score, gap_error <= margins[neighbour], best_rank <= true_rank <= worst_rank))
    return np.mean(hits, axis=0)


def measure_coverage() -> None:
    """Print the coverage for each metric and test set."""
    print_table_row("metric", *TEST_SETS)
    for metric in METRICS:
        cells = []
        for group_count, group_size in TEST_SETS.values():
            population = SimulatedPopulation.simulate(metric, 200_000, TEAM_COUNT, group_size=group_size)
            rates = estimate_coverage(population, group_count, TRIAL_COUNT)
            cells.append(" / ".join(f"{100 * rate:.0f}" for rate in rates))
        print_table_row(f"`{metric}`", *cells)


def measure_speed() -> None:
    """Print the CPU time of each analysis, and of a naive bootstrap."""
    print("CPU seconds for 500 files of 10,000 rows. The naive bootstrap is one file's time, times 500.")
    print_table_row("metric", "intervals", "naive bootstrap", "ratio", "copies", "hardest rows")
    for metric in METRICS:
        key, files = _simulate_files(metric, row_count=10_000, team_count=500)
        interval_seconds, *other_seconds = map(measure_cpu_seconds, _build_analyses(key, files).values())
        naive_seconds = measure_cpu_seconds(_run_naive_bootstrap, key, files[0]) * len(files)
        print_table_row(
            f"`{metric}`",
            f"{interval_seconds:.1f}",
            f"{naive_seconds:.0f}",
            f"{naive_seconds / interval_seconds:.0f}×",
            *(f"{seconds:.1f}" for seconds in other_seconds),
        )


def measure_memory() -> None:
    """Print the peak memory of each analysis, for 20 files and for 60."""
    print("Peak of NumPy and Python memory, on 1,000,000 rows.")
    for metric in ("f1_macro", "auc"):
        key, distinct_files = _simulate_files(metric, row_count=1_000_000, team_count=20)
        for files in (distinct_files, distinct_files * 3):
            for name, analysis in _build_analyses(key, files).items():
                tracemalloc.start()
                seconds = measure_cpu_seconds(analysis)
                peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
                tracemalloc.stop()
                print(f"{metric}, {len(files)} files, {name}: {peak_mb:.0f} MB, {seconds:.1f} s", flush=True)


def _build_analyses(key: AnswerKey, files: list[bytes]) -> dict[str, Callable[[], object]]:
    def compute_intervals() -> None:
        bootstrap = Bootstrap(key, np.arange(len(key.truth)))
        contest = Contest(bootstrap, [bootstrap.scores(key.read(file).values) for file in files])
        for team in range(len(files)):
            contest.compute_rank_range(*contest.leads(team))

    prediction_files = [PredictionFile(team, team) for team in range(len(files))]
    return {
        "intervals": compute_intervals,
        "copies": lambda: find_copies(key, prediction_files, lambda file: key.read(files[file.id]).values),
        "hardest rows": lambda: hardest_rows(key, (key.read(file).values for file in files)),
    }


def _simulate_files(metric: str, row_count: int, team_count: int) -> tuple[AnswerKey, list[bytes]]:
    population = SimulatedPopulation.simulate(metric, row_count, team_count)
    return population.key, [population.key.to_csv(values) for values in population.predictions]


def _run_naive_bootstrap(key: AnswerKey, file: bytes) -> None:
    values, rng = key.read(file).values, np.random.default_rng(0)
    for _ in range(1000):
        key.compute_score(values, rng.integers(len(values), size=len(values)))


if __name__ == "__main__":
    run_selected_parts({"coverage": measure_coverage, "speed": measure_speed, "memory": measure_memory})
