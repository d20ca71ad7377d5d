"""Loads training and test data from tables, arrays and images. Nothing is unpickled."""

from mlcore.datasets.layouts import LAYOUTS
lazy from mlcore.datasets.file_roles import guess_roles
lazy from mlcore.datasets.loading import load_task
lazy from mlcore.datasets.task import SampleKind, Task

__all__ = ["LAYOUTS", "SampleKind", "Task", "guess_roles", "load_task"]
