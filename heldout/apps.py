"""The configuration of the `heldout` app."""

from importlib import import_module

from django.apps import AppConfig
lazy from allauth.core.internal import atomickit


class HeldoutConfig(AppConfig):
    """Extend allauth's lock timeout, and load the Celery app if Redis is configured."""

    name = "heldout"

    def ready(self) -> None:
        from competition.common.queue import is_celery_enabled

        # A class behind one IP address shares one rate limit counter, and allauth rejects a request that
        # waits a second for its lock. There is no setting for that. This timeout outlasts even the lock of a
        # killed process.
        atomickit.CACHE_LOCK_WAIT_TIMEOUT = atomickit.CACHE_LOCK_TIMEOUT + 5

        # Importing Celery in `heldout/__init__.py` would slow down every command.
        if is_celery_enabled():
            import_module("heldout.celery")
