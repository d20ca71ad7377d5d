"""The transformers for tables, signals and images."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from mlcore.features import (
    HOG,
    CommonScale,
    Flatten,
    MeanDeviation,
    PrincipalComponents,
    Spectral,
    TableEncoder,
)


@pytest.mark.parametrize(
    "transformer",
    [Flatten(), MeanDeviation(), Spectral(), HOG(), CommonScale(), PrincipalComponents()],
    ids=repr,
)
def test_transformer_passes_scikit_learn_checks(transformer):
    check_estimator(transformer, on_skip=None)


def test_mean_deviation_is_per_channel():
    signals = np.array([[[1, 3], [10, 10]]])
    assert MeanDeviation().transform(signals).tolist() == [[2, 10, 1, 0]]
    assert MeanDeviation().transform(signals.swapaxes(1, 2)[:, None]).tolist() == [[2, 10, 1, 0]]


@pytest.mark.parametrize("band", range(8))
def test_spectral_assigns_tone_to_its_band_at_any_phase(band):
    angles = 2 * np.pi * (band + 0.5) / 16 * np.arange(256)
    energies = Spectral(8).transform(np.array([[np.sin(angles)], [np.cos(angles)]]))
    assert energies.argmax(axis=1).tolist() == [band, band]
    assert energies[0, band] == pytest.approx(energies[1, band], abs=0.01)


def test_spectral_shifts_by_constant_under_scaling():
    signals = np.random.default_rng(0).normal(size=(3, 2, 64))
    difference = Spectral().transform(signals) - Spectral().transform(signals * 1e-9)
    np.testing.assert_allclose(difference, np.log(1e18), rtol=1e-5)


@pytest.mark.parametrize(
    ("gradient_y", "gradient_x", "expected"), [(0, 1, 0), (1, 1, 1), (1, 0, 2), (1, -1, 3), (0, -1, 0)]
)
def test_hog_votes_for_gradient_direction(gradient_y, gradient_x, expected):
    rows, columns = np.mgrid[:24, :24]
    features = HOG(3, 4).transform((gradient_y * rows + gradient_x * columns)[None])
    assert features.reshape(4, 4, -1).sum(axis=(0, 2)).argmax() == expected


def test_hog_is_invariant_to_brightness_and_has_fixed_length():
    image = np.random.default_rng(0).integers(256, size=(1, 20, 31, 3))
    features = HOG(colour=True).transform(image)
    np.testing.assert_allclose(HOG(colour=True).transform(image / 255), features, atol=0.02)
    assert HOG(colour=True).transform(np.zeros((1, 3, 90, 3))).tolist() == np.zeros_like(features).tolist()


def test_table_encoder_imputes_missing_values_and_ignores_new_categories():
    encoder = TableEncoder().fit(pd.DataFrame({"age": [1, 3, None], "port": ["S", "s", "Q"]}))
    encoded = encoder.transform(pd.DataFrame({"age": [None, 2], "port": ["C", "S"]}))
    assert encoded.tolist() == [[0, 1, 0, 0], [0, 0, 1, 0]]


def test_table_encoder_vectorises_free_text_and_drops_unique_codes():
    frame = pd.DataFrame(
        {"code": [f"A{i}" for i in range(40)], "review": [f"film {i} good" for i in range(40)]}
    )
    encoder = TableEncoder().fit(frame)
    assert set(encoder.vectorizers_["review"].vocabulary_) == {"film", "good"}
    assert encoder.transform(frame).shape == (40, 2)


def test_table_encoder_encodes_day_of_week():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=400)})
    encoded = np.column_stack([TableEncoder().fit_transform(days), np.ones(400)])
    weekend = (days["day"].dt.day_of_week >= 5).to_numpy(float)
    np.testing.assert_allclose(encoded @ np.linalg.lstsq(encoded, weekend)[0], weekend, atol=1e-4)


NUMBER_LISTS = st.lists(st.floats(-1e100, 1e100) | st.sampled_from([np.nan, np.inf]), min_size=1, max_size=8)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(NUMBER_LISTS, NUMBER_LISTS, st.booleans())
def test_table_encoder_returns_finite_values_for_any_numbers(train_values, test_values, unskew):
    encoder = TableEncoder(unskew=unskew).fit(pd.DataFrame({"x": train_values}))
    assert np.isfinite(encoder.transform(pd.DataFrame({"x": test_values}))).all()
