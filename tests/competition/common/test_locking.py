import pytest
from django.db import IntegrityError, transaction

from competition.common.locking import write_transaction
from competition.models import User

pytestmark = pytest.mark.django_db(transaction=True)


def test_write_transaction_releases_its_lock_before_callbacks_and_after_errors():
    @write_transaction()
    def create_user(email):
        User.objects.create(email=email)

    with pytest.raises(IntegrityError):
        create_user(None)
    with write_transaction():
        transaction.on_commit(lambda: create_user("callback@example.edu"))
    assert User.objects.get().email == "callback@example.edu"
