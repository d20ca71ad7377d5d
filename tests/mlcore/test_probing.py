"""`find_probes` flags submissions crafted to infer public labels, and passes those of real models."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from benchmarks.simulation.population import SimulatedPopulation, build_answer_key
from mlcore.probing import ProbeTechnique, find_probes

ROW_COUNT = 900


def make_population(metric):
    return SimulatedPopulation.simulate(metric, ROW_COUNT, 6)


def list_techniques(key, *files):
    return [
        probe.technique for probe in find_probes(key, [key.read(key.to_csv(file)).values for file in files])
    ]


def replace_rows(values, rows, replacement):
    values = values.copy()
    values[rows] = replacement
    return values


def test_find_probes_flags_log_loss_file_that_reveals_13_labels():
    truth = np.random.default_rng(0).integers(2, size=ROW_COUNT)
    key = build_answer_key(truth, "log_loss")
    rows, unit = key.public_rows[:13], 2e-5 * key.n_public
    probe = replace_rows(np.full(ROW_COUNT, 0.5), rows, expit(-unit * 2.0 ** np.arange(13)))
    displayed_score = round(key.score(key.to_csv(probe)).public, 5)
    all_negative = -np.log1p(-probe[key.public_rows]).mean()
    code = round((displayed_score - all_negative) * key.n_public / unit)
    assert [code >> bit & 1 for bit in range(13)] == truth[rows].tolist()
    (detected,) = find_probes(key, [probe])
    assert (detected.technique, detected.rows, detected.public_rows) == (
        ProbeTechnique.GEOMETRIC_WEIGHTS,
        13,
        13,
    )


@pytest.mark.parametrize("metric", ["log_loss", "brier", "auc", "rmse", "mae", "r2"])
def test_find_probes_flags_few_distinct_rows_on_constant(metric):
    population = make_population(metric)
    key, rng = population.key, np.random.default_rng(0)
    constant = key.read(key.build_sample_csv()).values
    crafted = rng.permutation(population.predictions[0])[:9]
    assert list_techniques(key, replace_rows(constant, np.arange(9) * 7, crafted)) == ["near_constant"]


def test_find_probes_flags_progression_added_to_earlier_submission():
    population = make_population("log_loss")
    model, weights = population.predictions[0], 0.01 * 2.0 ** np.arange(10)
    crafted = softmax(np.outer(weights, [1, 0, 0, 0, 0]), axis=1)
    probe = replace_rows(model, np.arange(10) * 11, crafted)
    assert list_techniques(population.key, model, probe) == ["geometric_weights"]


def test_find_probes_flags_progression_repeated_on_every_row():
    key = build_answer_key(np.random.default_rng(0).integers(2, size=ROW_COUNT), "log_loss")
    assert list_techniques(key, expit(0.005 * 2.0 ** (np.arange(ROW_COUNT) % 12))) == ["geometric_weights"]


@pytest.mark.parametrize(("value", "expected"), [(1e9, ["extreme_values"]), (1.2345678e9, [])])
def test_find_probes_distinguishes_round_extreme_value_from_diverged_model(value, expected):
    population = make_population("rmse")
    assert list_techniques(population.key, replace_rows(population.predictions[0], 3, value)) == expected


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "auc", "rmse"])
def test_find_probes_flags_series_of_small_changes_but_not_one(metric):
    population = make_population(metric)
    model = population.predictions[0]
    files = [model, *(replace_rows(model, row, (model[row] + 1) % 5) for row in (10, 300, 600))]
    assert list_techniques(population.key, *files) == ["small_changes"] * 3
    assert list_techniques(population.key, *files[:2]) == []


@pytest.mark.parametrize("metric", ["accuracy", "auc", "log_loss", "rmse", "map_at_3", "adjusted_rand"])
def test_find_probes_passes_models_and_sample(metric):
    population = make_population(metric)
    key = population.key
    sample = key.read(key.build_sample_csv()).values
    assert list_techniques(key, sample, *population.predictions, *population.predictions) == []


def test_find_probes_passes_sparse_file_that_predicts():
    population = make_population("auc")
    scores = population.predictions[0]
    assert list_techniques(population.key, np.maximum(scores, np.quantile(scores, 0.9))) == []
