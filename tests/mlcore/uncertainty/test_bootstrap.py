"""`Bootstrap` reproduces each metric on its resamples, and `Contest` gives calibrated intervals."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.analytics import estimate_coverage
from benchmarks.simulation.population import SimulatedPopulation, build_answer_key
from mlcore import AnswerKey
from mlcore.metrics import get_metric
from mlcore.metrics.registry import BUILT_IN
from mlcore.uncertainty import Bootstrap, Contest, TooFewGroupsError
from mlcore.uncertainty.rank_metrics import RANK_METRICS
from mlcore.uncertainty.sum_metrics import SUM_METRICS


def compute_actual_and_expected_scores(key, values, resample_count=20):
    """Return the bootstrap's scores, and the metric applied to the rows that each resample drew."""
    rows = np.arange(len(values))
    bootstrap = Bootstrap(key, rows, resamples=resample_count)
    draw_counts = bootstrap.resamples.weights[:, bootstrap.resamples.row_blocks].astype(int)
    expected = np.array([key.compute_score(values, rows.repeat(counts)) for counts in draw_counts])
    return bootstrap.scores(values), expected


def build_contest(key, submissions, ranked=None):
    bootstrap = Bootstrap(key, np.arange(len(key.truth)))
    return Contest(bootstrap, [bootstrap.scores(values) for values in submissions], ranked)


@pytest.mark.parametrize("group_size", [1, 8])
@pytest.mark.parametrize("metric", SUM_METRICS)
def test_bootstrap_sum_metric_equals_metric_of_each_resample(metric, group_size):
    population = SimulatedPopulation.simulate(metric, 1500, 1, group_size=group_size)
    for values in (population.predictions[0], population.key.read(population.key.build_sample_csv()).values):
        actual, expected = compute_actual_and_expected_scores(population.key, values)
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "no ties"])
@pytest.mark.parametrize("metric", RANK_METRICS)
def test_bootstrap_rank_metric_approximates_metric_of_each_resample(metric, decimals):
    population = SimulatedPopulation.simulate(metric, 3000, 1)
    actual, expected = compute_actual_and_expected_scores(
        population.key, population.predictions[0].round(decimals), 60
    )
    assert np.std(actual - expected) < 0.1 * np.std(expected)


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2", "pearson", "spearman", "auc", "average_precision"])
def test_bootstrap_averages_several_targets(metric):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(2000, 2))
    lines = "".join(f"{row},{a},{b}\n" for row, (a, b) in enumerate(truth))
    key = AnswerKey.from_file(f"id,a,b\n{lines}".encode(), metric)
    actual, expected = compute_actual_and_expected_scores(
        key, truth + rng.normal(size=truth.shape) * [0.5, 1]
    )
    assert np.std(actual - expected) < 0.1 * np.std(expected)


def test_only_adjusted_rand_has_no_fast_path():
    assert set(BUILT_IN) - set(SUM_METRICS) - set(RANK_METRICS) == {"adjusted_rand"}


def test_jackknife_interval_approximates_built_in_interval():
    def compute_interval_width(metric):
        population = SimulatedPopulation.simulate(metric, 4000, 1)
        return np.ptp(build_contest(population.key, population.predictions).intervals[0])

    assert compute_interval_width(replace(get_metric("mae"), name="custom")) == pytest.approx(
        compute_interval_width("mae"), rel=0.25
    )


def test_accuracy_interval_matches_normal_approximation():
    key = build_answer_key(np.arange(900) % 2, "accuracy")
    predicted = np.where(np.arange(900) < 720, key.truth, 1 - key.truth)
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 900)
    assert build_contest(key, [predicted]).intervals[0] == pytest.approx(
        (0.8 - margin, 0.8 + margin), abs=0.004
    )


def test_contest_separates_teams_with_overlapping_intervals():
    key, rows = build_answer_key(np.arange(1000) % 2, "accuracy"), np.arange(1000)
    correct_masks = [rows < 815, rows < 800, rows < 800, rows >= 195, rows < 300]
    contest = build_contest(
        key, [np.where(is_correct, key.truth, 1 - key.truth) for is_correct in correct_masks]
    )
    leads, margins = contest.leads(0)
    assert contest.intervals[0].low < contest.intervals[1].high
    assert list(leads > margins) == [False, True, True, False, True]
    assert [contest.compute_rank_range(*contest.leads(team)) for team in range(5)] == [
        (1, 2),
        (2, 4),
        (2, 4),
        (1, 4),
        (5, 5),
    ]
    win_shares = contest.compute_win_shares()
    assert sum(win_shares) == pytest.approx(1)
    assert win_shares[0] > win_shares[3] > win_shares[1] == 0


def test_contest_intervals_are_unaffected_by_outlier_submission():
    population = SimulatedPopulation.simulate("mse", 300, 2)
    contest = build_contest(population.key, [*population.predictions, np.linspace(0, 1e100, 300)])
    assert contest.intervals[:2] == build_contest(population.key, population.predictions).intervals
    assert contest.compute_rank_range(*contest.leads(2)) == (3, 3)
    assert np.isfinite(contest.leads(0)).all()


@pytest.mark.parametrize(("metric", "unit_count", "group_size"), [("accuracy", 300, 1), ("log_loss", 30, 20)])
def test_contest_intervals_have_95_percent_coverage(metric, unit_count, group_size):
    score_coverage, lead_coverage, rank_coverage = estimate_coverage(
        SimulatedPopulation.simulate(metric, 40_000, 4, group_size=group_size), unit_count, trials=200
    )
    assert 0.91 < score_coverage < 0.98
    assert 0.92 < lead_coverage < 0.98
    assert rank_coverage > 0.95


def test_bootstrap_rejects_too_few_groups():
    key = build_answer_key(np.arange(400) % 2, "accuracy", groups=np.arange(400) // 100)
    with pytest.raises(TooFewGroupsError, match="at least 5 groups, and this split has 4"):
        Bootstrap(key, key.private_rows)
