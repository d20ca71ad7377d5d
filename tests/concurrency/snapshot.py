"""Snapshots of a committed database and its stored files, for tests that cannot roll back."""

import shutil
from itertools import compress

from django.core.files.storage import default_storage
from django.db import connection, transaction


class DatabaseSnapshot:
    """A copy of every table, in temporary tables of this thread's connection, and of the stored files."""

    def __init__(self, directory):
        self.file_directory, self.copy_directory = default_storage.location, directory / "copy"
        self.table_names = sorted(set(connection.introspection.table_names()) - {"django_migrations"})
        shutil.copytree(self.file_directory, self.copy_directory)
        execute_for_tables(self.table_names, 'CREATE TEMPORARY TABLE "copy_of_{0}" AS SELECT * FROM "{0}"')
        self.tables = self.read_tables()

    def restore(self, current_tables):
        """Restore the files, and the tables that differ in `current_tables`, a result of `read_tables`."""
        names = [name for name, rows in self.tables.items() if current_tables[name] != rows]
        execute_for_tables(names, 'DELETE FROM "{0}"', 'INSERT INTO "{0}" SELECT * FROM "copy_of_{0}"')
        shutil.copytree(self.copy_directory, self.file_directory, dirs_exist_ok=True)

    def close(self):
        execute_for_tables(self.table_names, 'DROP TABLE "copy_of_{0}"')

    def read_tables(self):
        """Return the rows of each table, as a set of strings."""
        tables = {}
        with connection.cursor() as cursor:
            for name in self.table_names:
                cursor.execute(f'SELECT * FROM "{name}"')
                # Taking a competition's lock renews its `board_version`, whether or not anything is written.
                is_data = [column[0] != "board_version" for column in cursor.description]
                tables[name] = {str(list(compress(row, is_data))) for row in cursor.fetchall()}
        return tables


def execute_for_tables(table_names, *statements):
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            for name in table_names:
                cursor.execute(statement.format(name))
