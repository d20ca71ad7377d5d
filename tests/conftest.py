import gc
import os
from pathlib import Path

import pytest

from tests.support.classroom import Classroom
from tests.support.site import Site

# These directories hold the longest tests. Starting them first lets parallel workers finish together.
SLOWEST_DIRECTORIES = ["stack", "api", "journeys", "faults", "concurrency", "upgrade", "heldout", "access"]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def get_priority(item):
        directory = item.path.relative_to(Path(__file__).parent).parts[0]
        return [*SLOWEST_DIRECTORIES, directory].index(directory)

    items.sort(key=get_priority)


def pytest_collection_finish():
    # Collection imports PyTorch, scikit-learn and pandas, which every full garbage collection would scan.
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    """The directory of real datasets, which are not part of the project."""
    if not (directory := os.environ.get("HELDOUT_REAL_DATA")):
        pytest.skip("HELDOUT_REAL_DATA is not set")
    return Path(directory)


@pytest.fixture
def classroom(db):
    return Classroom()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One live server in the default mode. Each test that uses it creates its own course."""
    with Site(tmp_path_factory.mktemp("site")) as running_site:
        yield running_site


@pytest.fixture
def browser():
    from tests.support.browser import open_browser

    with open_browser() as chromium:
        yield chromium
