from functools import partial

import pytest

from mlcore.baselines import folds


@pytest.fixture
def two_folds(monkeypatch):
    """Search with two folds instead of five, for tests that do not depend on the validation score."""
    monkeypatch.setattr("mlcore.baselines.search.folds", partial(folds, count=2))
