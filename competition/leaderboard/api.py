"""The leaderboard API. A whole class polls it, so each page is rendered once per leaderboard version."""

import gzip
import hashlib
from functools import lru_cache
from typing import NamedTuple, cast

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from drf_spectacular.utils import extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from competition.common.api.base import CompetitionAPIView
from competition.common.api.pagination import PagePagination
from competition.common.permissions import RequiredRole
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import Leaderboard, get_leaderboard
from competition.leaderboard.serializers import LeaderboardQuerySerializer, LeaderboardRowSerializer


class LeaderboardView(CompetitionAPIView):
    read_role = RequiredRole.ANYONE
    submit_only_methods = ("GET",)

    @extend_schema(
        summary="List the leaderboard, best first",
        description="Send the response's `ETag` as `If-None-Match` to get a 304 if nothing has changed.",
        operation_id="competitions_leaderboard_list",
        parameters=[LeaderboardQuerySerializer],
        responses={200: LeaderboardRowSerializer(many=True), 304: None},
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        query = self.validate_query(LeaderboardQuerySerializer)
        leaderboard = get_leaderboard(self.viewer, Split(query["split"]), query.get("as_of"))
        indexes = self.paginate_queryset(range(len(leaderboard.rows))) or [0]
        next_url = cast(PagePagination, self.paginator).get_next_link()
        page = _render_rows(leaderboard, indexes[0], len(indexes), next_url)
        headers = {"ETag": page.etag, "Cache-Control": "private, no-cache", "Vary": "Accept-Encoding"}
        body = page.body
        if "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", ""):
            body, headers["Content-Encoding"] = page.gzipped_body, "gzip"
        response = HttpResponse(body, content_type="application/json", headers=headers)
        return get_conditional_response(request, page.etag, response=response) or response


class _RenderedPage(NamedTuple):
    body: bytes
    gzipped_body: bytes
    etag: str
    """A digest of `body`. The leaderboard's version would reveal new submissions during a freeze."""


@lru_cache(maxsize=32)
def _render_rows(leaderboard: Leaderboard, start: int, count: int, next_url: str | None) -> _RenderedPage:
    """Render `count` rows from index `start` as JSON. For speed, no serializer is used."""
    rows = [row._asdict() for row in leaderboard.rows[start : start + count]]
    body = JSONRenderer().render({"results": rows, "next": next_url})
    return _RenderedPage(body, gzip.compress(body, 1), f'W/"{hashlib.sha256(body).hexdigest()[:32]}"')
