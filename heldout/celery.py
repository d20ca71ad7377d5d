"""The Celery app of the full stack. It has one queue for each lane, and one for sweeps."""

import os

from celery import Celery, beat, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heldout.settings")

# Sweeps have their own queue, so that a long backlog cannot delay the requeueing of expired leases.
SWEEP_QUEUE = "sweeps"

app = Celery("heldout", include=["competition.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.setup_logging.connect
def disable_celery_logging_setup(**kwargs: object) -> None:
    """Keep Django's logging configuration: Celery configures none if this signal has a receiver."""


def start_beat() -> None:
    """Run Celery beat in a thread. A sweep is idempotent, so every machine with workers runs its own."""
    from competition.tasks import SWEEP_SECONDS, sweep

    app.add_periodic_task(SWEEP_SECONDS, sweep.s().set(queue=SWEEP_QUEUE), name="sweep")
    beat.EmbeddedService(app, thread=True, scheduler_cls=beat.Scheduler).start()
