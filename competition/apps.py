"""The configuration of the `competition` app."""

from importlib import import_module

from django.apps import AppConfig


class CompetitionConfig(AppConfig):
    """Connects the app's signal receivers at start-up."""

    name = "competition"

    def ready(self) -> None:
        import_module("competition.accounts.signals")
