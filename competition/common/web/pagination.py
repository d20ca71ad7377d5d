"""Searching, sorting and pagination of lists on pages, by the query parameters `q`, `sort` and `page`."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50
MAX_SEARCH_LENGTH = 100


def get_search_text(request: HttpRequest) -> str:
    """Return the parameter `q`, stripped and truncated, without NUL, which PostgreSQL rejects."""
    return request.GET.get("q", "").replace("\0", "").strip()[:MAX_SEARCH_LENGTH]


def paginate_items(request: HttpRequest, items: Sequence[Any] | QuerySet[Any]) -> Page:
    """Return the requested page of `items`."""
    return Paginator(items, PAGE_SIZE).get_page(request.GET.get("page"))


def paginate_queryset(
    request: HttpRequest, rows: QuerySet[Any], *, search: Sequence[str], sorts: Mapping[str, str]
) -> Page:
    """Search and sort `rows` as `request` specifies, and return the requested page.

    `search` lists the fields to search. `sorts` maps the names in `{% sort_header %}` to fields; no other
    field can be sorted on.
    """
    if search_text := get_search_text(request):
        rows = rows.filter(Q(*[(f"{field}__icontains", search_text) for field in search], _connector=Q.OR))
    name, is_descending = _parse_sort_parameter(request)
    if name in sorts:
        rows = rows.order_by(f"-{sorts[name]}" if is_descending else sorts[name], "pk")
    return paginate_items(request, rows)


def paginate_list(
    request: HttpRequest, rows: Sequence[Any], *, search: Sequence[str], sorts: Sequence[str]
) -> Page:
    """Search, sort and paginate `rows` in memory, by the attributes named in `search` and `sorts`.

    Rows whose sort attribute is None come last in both directions.
    """
    if search_text := get_search_text(request).casefold():
        rows = [
            row
            for row in rows
            if any(search_text in str(getattr(row, name) or "").casefold() for name in search)
        ]
    name, is_descending = _parse_sort_parameter(request)
    if name in sorts:
        null_rows = [row for row in rows if getattr(row, name) is None]
        sortable_rows = [row for row in rows if getattr(row, name) is not None]
        rows = (
            sorted(sortable_rows, key=lambda row: _get_sort_key(getattr(row, name)), reverse=is_descending)
            + null_rows
        )
    return paginate_items(request, rows)


def _parse_sort_parameter(request: HttpRequest) -> tuple[str, bool]:
    """Return the name in the parameter `sort`, and whether the order is descending."""
    sort = request.GET.get("sort", "")
    return sort.removeprefix("-"), sort.startswith("-")


def _get_sort_key(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value
