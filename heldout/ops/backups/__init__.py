"""Backups: one zip with every table and every stored file, which restores to SQLite or PostgreSQL.

Tables are read and written through the historical models of the applied migrations. A later release can
therefore recreate the backup's schema, load the rows and migrate them like any other database.
"""
