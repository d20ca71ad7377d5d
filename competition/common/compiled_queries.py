"""Precompiled SQL, for the statements that nearly every request or submission runs.

Building and planning one of these statements takes several times longer than executing it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, wraps
from inspect import signature
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import FETCH_ONE, DateTimeField, Expression, Field, Model, QuerySet, UUIDField, query
from django.db.models.sql import UpdateQuery
from django.db.models.utils import create_namedtuple_class
lazy from psycopg import Cursor

type RowBuilder = Callable[[Sequence[Any]], Any]

# The fields that adapt the arguments whose database representation differs between backends.
_LOOKUP_FIELDS: dict[type, Field] = {datetime: DateTimeField(), UUID: UUIDField()}


@dataclass(frozen=True)
class _ArgumentIndex:
    """Marks the SQL parameter that is bound to the argument at `index`."""

    index: int


class _ArgumentPlaceholder(Expression):
    """An expression that represents one argument of a statement while it is compiled."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.argument_index = _ArgumentIndex(index)

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self.argument_index]


@dataclass(frozen=True)
class _Statement:
    """SQL and its parameters, each of which is a constant or an `_ArgumentIndex`."""

    sql: str
    parameters: Sequence[Any]

    @classmethod
    def from_compiler(cls, compiler: Any) -> _Statement:
        """Return the statement of `compiler`, on PostgreSQL with its constants written into the SQL.

        PostgreSQL caches one plan for all parameter values, which cannot rely on a status being rare.
        """
        sql, parameters = compiler.as_sql()
        if compiler.connection.vendor != "postgresql":
            return cls(sql, parameters)
        quote_value = compiler.connection.schema_editor().quote_value
        terms = tuple(
            "%s" if type(value) is _ArgumentIndex else quote_value(value).replace("%", "%%")
            for value in parameters
        )
        indexes = [value for value in parameters if type(value) is _ArgumentIndex]
        return cls(sql.replace("%%", "%%%%") % terms, indexes)

    @contextmanager
    def execute(self, connection: BaseDatabaseWrapper, arguments: Sequence[Any]) -> Iterator[CursorWrapper]:
        """Run the statement with `arguments`, which are database values, and yield its cursor."""
        bound_parameters = [
            arguments[parameter.index] if type(parameter) is _ArgumentIndex else parameter
            for parameter in self.parameters
        ]
        with _open_cursor(connection) as cursor:
            cursor.execute(self.sql, bound_parameters)
            yield cursor


def precompile_query[**Parameters, Row](
    build_queryset: Callable[Parameters, QuerySet[Any, Row]],
) -> Callable[Parameters, list[Row]]:
    """Decorate a function that builds a queryset, so that it returns the rows and compiles its SQL only once.

    `build_queryset` runs once, with a placeholder for each argument, so it may only pass them to lookups.
    Arguments are positional, and are ids, strings, datetimes or None. None is bound as SQL NULL:
    `filter(team=None)` then matches no row, whereas the ORM would write `IS NULL`.
    """

    @cache
    def compile_select() -> tuple[_Statement, list[Any], RowBuilder]:
        queryset = _call_with_placeholders(build_queryset)
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        statement = _Statement.from_compiler(compiler)
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        return statement, list(converters.items()), _get_row_builder(queryset, compiler)

    @wraps(build_queryset)
    def execute_select(*arguments: Any) -> list[Row]:
        statement, converters, build_row = compile_select()
        connection = connections[DEFAULT_DB_ALIAS]
        with statement.execute(connection, _adapt_lookup_values(connection, arguments)) as cursor:
            rows = list(map(list, cursor.fetchall()))
        for index, (column_converters, column) in converters:
            for convert in column_converters:
                for row in rows:
                    row[index] = convert(row[index], column, connection)
        return list(map(build_row, rows))

    return execute_select  # type: ignore[return-value]


def precompile_update(build_queryset: Callable[..., QuerySet[Any]]) -> Callable[..., int]:
    """Decorate a function that builds a queryset, so that it updates those rows and returns their number.

    Positional arguments are those of `build_queryset`, as for `precompile_query`. Keyword arguments are the
    new field values, which may not be expressions. The SQL is compiled once for each set of field names.
    """

    @cache
    def compile_update(first_index: int, *field_names: str) -> tuple[_Statement, list[Any]]:
        queryset = _call_with_placeholders(build_queryset)
        update: Any = queryset.query.chain(UpdateQuery)
        update.add_update_values(
            {name: _ArgumentPlaceholder(index) for index, name in enumerate(field_names, first_index)}
        )
        fields = [queryset.model._meta.get_field(name) for name in field_names]
        return _Statement.from_compiler(update.get_compiler(DEFAULT_DB_ALIAS)), fields

    @wraps(build_queryset)
    def execute_update(*arguments: Any, **values: Any) -> int:
        statement, fields = compile_update(len(arguments), *values)
        connection = connections[DEFAULT_DB_ALIAS]
        adapted_arguments = _adapt_lookup_values(connection, arguments)
        adapted_arguments += [field.get_db_prep_save(values[field.name], connection) for field in fields]
        with (
            transaction.mark_for_rollback_on_error(),
            statement.execute(connection, adapted_arguments) as cursor,
        ):
            return cursor.rowcount

    return execute_update


def insert_instance(instance: Model) -> None:
    """Insert `instance` with precompiled SQL, and set its primary key. No signal is sent."""
    statement, fields = _compile_insert(type(instance), instance.pk is not None)
    connection = connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(field.pre_save(instance, True), connection) for field in fields]
    with transaction.mark_for_rollback_on_error(), statement.execute(connection, values) as cursor:
        (instance.pk,) = cursor.fetchone()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


@cache
def _compile_insert(model: type[Model], has_primary_key: bool) -> tuple[_Statement, list[Field]]:
    options: Any = model._meta
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in options.concrete_fields if has_primary_key or not field.primary_key]
    columns = ", ".join(quote(field.column) for field in fields)
    sql = (
        f"INSERT INTO {quote(options.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))}) "
        f"RETURNING {quote(options.pk.column)}"
    )
    return _Statement(sql, list(map(_ArgumentIndex, range(len(fields))))), fields


def _call_with_placeholders(build_queryset: Callable[..., QuerySet[Any, Any]]) -> QuerySet[Any, Any]:
    return build_queryset(*map(_ArgumentPlaceholder, range(len(signature(build_queryset).parameters))))


def _adapt_lookup_values(connection: BaseDatabaseWrapper, values: Sequence[Any]) -> list[Any]:
    return [
        field.get_db_prep_value(value, connection) if (field := _LOOKUP_FIELDS.get(type(value))) else value
        for value in values
    ]


def _get_row_builder(queryset: Any, compiler: Any) -> RowBuilder:
    """Return the function that turns a database row into what iterating over `queryset` would yield."""
    match queryset._iterable_class:
        case query.FlatValuesListIterable:
            return itemgetter(0)
        case query.ValuesListIterable:
            return tuple
        case query.NamedValuesListIterable:
            row_class = create_namedtuple_class(*queryset.query.selected)
            return lambda row: row_class(*row)
        case query.ValuesIterable:
            names = list(queryset.query.selected)
            return lambda row: dict(zip(names, row, strict=True))
    return _get_instance_builder(compiler)


def _get_instance_builder(compiler: Any) -> RowBuilder:
    """Return the function that builds a model instance, with its related objects and annotations."""
    model, indexes = compiler.klass_info["model"], compiler.klass_info["select_fields"]
    columns = slice(indexes[0], indexes[-1] + 1)
    field_names = [column.target.attname for column, *_ in compiler.select[columns]]
    populators = query.get_related_populators(
        compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS, FETCH_ONE
    )

    def build_instance(row: Sequence[Any]) -> Model:
        instance = model.from_db(DEFAULT_DB_ALIAS, field_names, row[columns])
        for populator in populators:
            populator.populate(row, instance)
        for name, index in compiler.annotation_col_map.items():
            setattr(instance, name, row[index])
        return instance

    return build_instance


def _open_cursor(connection: BaseDatabaseWrapper) -> CursorWrapper:
    """Return a cursor. On PostgreSQL it binds parameters on the server, which then caches the plan.

    This is not the default, because other queries can exceed the server's limit of 65,535 parameters.
    """
    if connection.vendor != "postgresql":
        return connection.cursor()
    connection.ensure_connection()
    driver_connection = connection.connection
    default_factory, driver_connection.cursor_factory = driver_connection.cursor_factory, Cursor
    try:
        return connection.cursor()
    finally:
        driver_connection.cursor_factory = default_factory
