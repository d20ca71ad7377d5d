"""`INSERT ... SELECT`, for rows that are derived from many others while a lock is held."""

from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet, Value
from django.db.models.expressions import Combinable


def insert_from_query(model: type[Model], source: QuerySet[Any], **values: Any) -> int:
    """Insert one `model` row for each row of `source`, without loading any. Return the number of rows.

    `values` maps field names to constants, or to expressions on `source`. Other fields get their default,
    which is evaluated once.
    """
    columns = {}
    for field in model._meta.concrete_fields:
        value = values.pop(field.name, field.get_default())
        if value is not None:
            columns[str(field.column)] = value if isinstance(value, Combinable) else Value(value, field)
    if values:
        raise TypeError(f"{model.__name__} has no fields {sorted(values)}.")
    select, parameters = source.values_list(*columns.values()).query.sql_with_params()
    table_name, *column_names = map(connection.ops.quote_name, [model._meta.db_table, *columns])
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table_name} ({', '.join(column_names)}) {select}", parameters)
        return cursor.rowcount
