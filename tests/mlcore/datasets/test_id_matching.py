from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.datasets.id_matching import locate_ids


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text("07.aA/", min_size=1, max_size=4), min_size=1, unique=True), st.randoms())
def test_locate_ids_never_confuses_distinct_ids(ids, random):
    requested_ids = random.sample(ids, len(ids))
    assert [ids[row] for row in locate_ids(requested_ids, ids, "it")] == requested_ids
