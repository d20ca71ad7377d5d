"""The entries of a backup archive, and the tables and columns that it stores."""

from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model

FORMAT_VERSION = 1
MANIFEST_ENTRY = "manifest.json"
FILES_PREFIX = "files/"
TEMPORARY_MODELS = ("competition.Job",)

type MigrationKey = tuple[str, str]
"""An app label and a migration name."""


class BackupError(Exception):
    """A backup cannot be created or restored. The message is shown to the operator."""


def get_table_entry_name(model: type[Model]) -> str:
    """Return the archive entry of `model`. Each line is a JSON array: first the column names, then a row."""
    return f"tables/{model._meta.label_lower}.jsonl"


def list_stored_fields(model: type[Model]) -> list[Field]:
    """Return the columns of `model`'s own table, except those that the database generates."""
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def list_historical_models(loader: MigrationLoader, migrations: list[MigrationKey]) -> list[type[Model]]:
    """Return every model that has a table once `migrations` are applied."""
    models = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def list_archived_models(loader: MigrationLoader, migrations: list[MigrationKey]) -> list[type[Model]]:
    """Return the historical models whose rows an archive stores: all except `TEMPORARY_MODELS`."""
    models = list_historical_models(loader, migrations)
    return [model for model in models if model._meta.label not in TEMPORARY_MODELS]
