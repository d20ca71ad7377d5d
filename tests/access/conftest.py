"""The scenario that the access tests of one module share."""

import pytest
from django.db import transaction

from tests.access.scenario import AccessScenario


@pytest.fixture(scope="module")
def scenario(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield AccessScenario()
        transaction.set_rollback(True)
