"""`find_copies` flags identical, edited and noisy copies, but not independent models."""

from functools import cache

import numpy as np
import pytest

from benchmarks.simulation.classes import RANDOM_EDITS, ClassSimulator
from benchmarks.simulation.model_pool import train_pool
from benchmarks.simulation.population import SimulatedPopulation
from mlcore.similarity import ExemptionReason, PredictionFile, answer_matrix, evidence, find_copies

METRIC_PER_INPUT_TYPE = ["accuracy", "auc", "log_loss", "rmse", "map_at_3", "adjusted_rand"]


@cache
def get_population(metric):
    return SimulatedPopulation.simulate(metric, 1500, 12)


def search_copies(metric, *later_submissions):
    """Search teams 0 to 11, which are independent, and `later_submissions` for copies.

    Each of those is a tuple (team, values, *further fields of `PredictionFile`).
    """
    submissions = [*enumerate(get_population(metric).predictions), *later_submissions]
    files = [PredictionFile(index, team, *fields) for index, (team, _, *fields) in enumerate(submissions)]
    return find_copies(get_population(metric).key, files, lambda file: submissions[file.id][1])


def get_flagged_pairs(report):
    return {(match.first.team, match.second.team) for match in report.matches}


def edit_rows(values, seed=0):
    rng, values = np.random.default_rng(seed), values.copy()
    values[rng.choice(len(values), 30, replace=False)] = values[rng.choice(len(values), 30)]
    return values


@pytest.mark.parametrize("metric", METRIC_PER_INPUT_TYPE)
def test_find_copies_flags_exact_and_edited_copies_only(metric):
    predictions = get_population(metric).predictions
    report = search_copies(metric, (20, predictions[3]), (21, edit_rows(predictions[5])))
    assert [(match.first.team, match.second.team, match.identical) for match in report.matches] == [
        (3, 20, True),
        (5, 21, False),
    ]


def test_find_copies_evidence_matches_files():
    key, source = get_population("accuracy").key, get_population("accuracy").predictions[5]
    (match,) = search_copies("accuracy", (20, copy := edit_rows(source))).matches
    repeated = (source != key.truth) & (copy == source)
    assert (match.repeated, match.differences) == (repeated.sum(), (copy != source).sum())
    assert 0 < match.unusual_repeated <= match.unusual < match.mistakes
    assert len(match.examples) == 5
    assert repeated[[key.ids.index(row_id) for row_id in match.examples]].all()


@pytest.mark.parametrize("metric", ["auc", "log_loss", "rmse"])
def test_find_copies_flags_rounded_copy(metric):
    key = get_population(metric).key
    rounded = key.read(key.to_csv(get_population(metric).predictions[2].round(3))).values
    assert get_flagged_pairs(search_copies(metric, (20, rounded))) == {(2, 20)}


@pytest.mark.parametrize("metric", ["auc", "rmse"])
def test_find_copies_flags_noisy_copy_but_not_blended_model(metric):
    predictions = get_population(metric).predictions
    noisy = predictions[2] + np.random.default_rng(0).normal(0, 0.05, 1500)
    blended = 0.95 * predictions[4] + 0.05 * predictions[7]
    assert get_flagged_pairs(search_copies(metric, (20, noisy), (21, blended))) == {(2, 20)}


def test_find_copies_treats_renamed_clusters_as_identical():
    (match,) = search_copies(
        "adjusted_rand", (20, (get_population("adjusted_rand").predictions[1] + 2) % 5)
    ).matches
    assert match.identical


def test_find_copies_lists_file_that_equals_baseline():
    stock = get_population("accuracy").predictions[0]
    report = search_copies("accuracy", (20, stock), (None, stock))
    assert (report.matches, report.exemptions) == ([], [ExemptionReason.REFERENCE])
    assert [[file.team for file in group] for group in report.shared] == [[0, 20, None]]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ([{}, {}, {}], []),
        ([{"is_superseded": True}, {}, {}], []),
        ([{"is_superseded": True}, {"is_superseded": True}, {}], [ExemptionReason.FIRST_ATTEMPT]),
        ([{"is_superseded": True}, {}], [ExemptionReason.FIRST_ATTEMPT]),
        ([{"beats_baselines": False}] * 3, [ExemptionReason.BELOW_BASELINES]),
        ([{"beats_baselines": False}] * 2, []),
        ([{"beats_any_baseline": False}] * 2, [ExemptionReason.BELOW_BASELINES]),
        ([{"claims_starter": True}] * 3, [ExemptionReason.STARTER]),
        ([{"claims_starter": True}, {}, {}], []),
    ],
)
def test_find_copies_flags_shared_file_unless_history_explains_it(fields, expected):
    files = [PredictionFile(team, team, **options) for team, options in enumerate(fields)]
    report = find_copies(
        get_population("accuracy").key, files, lambda _: get_population("accuracy").predictions[0]
    )
    flagged_teams = {team for pair in get_flagged_pairs(report) for team in pair}
    assert (report.exemptions, len(flagged_teams)) == (expected, 0 if expected else len(files))


def test_find_copies_takes_only_one_file_for_starter_output():
    files = [PredictionFile(team, team, claims_starter=True) for team in range(5)]
    report = find_copies(
        get_population("accuracy").key,
        files,
        lambda file: get_population("accuracy").predictions[file.id // 3],
    )
    assert (get_flagged_pairs(report), report.exemptions) == ({(3, 4)}, [ExemptionReason.STARTER])


def test_find_copies_reports_perfect_file_as_undetectable():
    report = search_copies("accuracy", (20, get_population("accuracy").key.truth))
    assert [file.team for file in report.undetectable] == [20]


def test_find_copies_flags_two_edited_copies_of_one_source():
    source = get_population("accuracy").predictions[5]
    report = search_copies("accuracy", (20, edit_rows(source, 1)), (21, edit_rows(source, 2)))
    assert get_flagged_pairs(report) >= {(5, 20), (5, 21)}


def test_compute_editing_log_odds_favours_changes_that_no_witness_makes():
    distances = np.array([50, 60, 70])
    supported, unsupported = (
        evidence.compute_editing_log_odds(np.full((3, 10), value), distances, 1000) for value in (True, False)
    )
    assert supported < 0 < unsupported


def test_find_copies_ignores_agreement_on_correct_answers():
    truth = get_population("accuracy").key.truth
    assert search_copies("accuracy", (20, truth), (21, truth)).matches == []


def test_find_copies_ignores_own_resubmission_and_uncounted_copy():
    predictions = get_population("accuracy").predictions
    report = search_copies(
        "accuracy", (4, predictions[4]), (4, edit_rows(predictions[4])), (20, predictions[6], False)
    )
    assert report.matches == []


def test_find_copies_flags_copy_of_uncounted_file_unless_it_was_first_attempt():
    earlier_values = SimulatedPopulation.simulate("accuracy", 1500, 13).predictions[-1]
    assert get_flagged_pairs(search_copies("accuracy", (4, earlier_values, False), (21, earlier_values))) == {
        (4, 21)
    }
    assert (
        get_flagged_pairs(search_copies("accuracy", (20, earlier_values, False, True), (21, earlier_values)))
        == set()
    )


def test_find_copies_flags_copy_in_sampled_rows(monkeypatch):
    monkeypatch.setattr(answer_matrix, "MAX_ANSWERS", 13 * 600)
    report = search_copies("rmse", (20, edit_rows(get_population("rmse").predictions[5])))
    assert (report.rows, get_flagged_pairs(report)) == (600, {(5, 20)})


@cache
def train_small_digits():
    return train_pool("small digits", seed=7, model_count=32)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_find_copies_meets_rates_in_small_classes_of_trained_models(metric):
    simulator = ClassSimulator(train_small_digits(), metric, staff_submit_stock=True)
    counts = simulator.count_flags(8, RANDOM_EDITS, range(40))
    counts += simulator.count_flags(15, RANDOM_EDITS, range(20))
    assert counts["caught all"] >= 0.95 * counts["planted all"] > 0
    assert counts["caught leader"] >= 0.95 * counts["planted leader"] > 0
    # Honest teams that chose the same model have identical files, which cannot be distinguished from a copy.
    assert counts["false"] - counts["identical"] < 0.01 * counts["honest"]
