"""Pagination of the API's lists."""

from collections.abc import Iterator
from typing import Any

from django.core.paginator import Page, Paginator
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response


class _IterablePage(Page):
    def __iter__(self) -> Iterator[Any]:
        """Iterate directly: `Page` indexes each item, which measurably slows a cached leaderboard."""
        return iter(self.object_list)


class _IterablePaginator(Paginator):
    def _get_page(self, *args: Any, **kwargs: Any) -> Page:
        return _IterablePage(*args, **kwargs)


class PagePagination(PageNumberPagination):
    """Pages of up to 1,000 items, as `{"results": [...], "next": URL or null}`."""

    django_paginator_class = _IterablePaginator
    page_size = max_page_size = 1000
    page_size_query_param = "page_size"

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}}
        return {"type": "object", "required": list(properties), "properties": properties}
