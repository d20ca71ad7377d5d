from contextlib import contextmanager

import pytest

from competition.common.exceptions import ServiceError


@contextmanager
def assert_raises_code(code):
    """Assert that the block raises a `ServiceError` with `code`."""
    with pytest.raises(ServiceError) as caught:
        yield caught
    assert caught.value.code == code
