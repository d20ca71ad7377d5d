from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from competition.common.exceptions import ServiceError


def run_concurrently(actions):
    """Run `actions` at the same time, each in a thread with its own database connection.

    Return each action's result, or the code of the `ServiceError` that it raised.
    """
    barrier = Barrier(len(actions))

    def run_action(action):
        barrier.wait()
        try:
            return action()
        except ServiceError as error:
            return error.code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run_action, actions))
