"""Operating an installation: health, metrics, logs, migrations and backups."""
