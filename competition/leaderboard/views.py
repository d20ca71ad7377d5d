"""The Leaderboard tab, its projector view, and the staff's Leaderboards page."""

from collections.abc import Iterable
from functools import lru_cache

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.versions import compute_version
from competition.common.web.forms import get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list
from competition.leaderboard.forms import MESSAGES_BY_VISIBILITY_CHANGE, AsOfForm, LeaderboardVisibilityForm
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import Leaderboard, LeaderboardRow, get_default_split, get_leaderboard
from competition.leaderboard.visibility import get_score_visibility
from competition.lifecycle.services import freeze_leaderboard, update_competition

MAX_PROJECTOR_ROWS = 14
SORT_FIELDS = ["team", "entries", "submitted_at", "move"]
SETTINGS_BY_VISIBILITY_CHANGE: dict[str, dict[str, object]] = {
    "unfreeze": {"board_frozen_at": None},
    "hide": {"board_hidden": True},
    "show": {"board_hidden": False},
}


@require_competition_access(RequiredRole.ANYONE)
def show_leaderboard(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show a page of the leaderboard. If the viewer's team is on another page, its row is added on top."""
    template, visibility = "competition/leaderboard/leaderboard.html", get_score_visibility(viewer)
    if not visibility.can_see_leaderboard:
        return render_page(request, viewer, template)
    leaderboard = get_leaderboard(viewer, _get_requested_split(request, viewer))
    version = _get_visible_version(leaderboard)
    if _is_page_current(request, version):
        return HttpResponse(status=204)
    page = paginate_list(request, leaderboard.rows, search=["team"], sorts=SORT_FIELDS)
    own_row = leaderboard.find_team_row(viewer.team.pk) if viewer.team else None
    rows = [own_row, *page] if own_row and own_row not in page else page
    return render_page(
        request,
        viewer,
        template,
        leaderboard=leaderboard,
        visibility=visibility,
        version=version,
        page=page,
        rows=_render_table_rows(leaderboard, rows, own_row),
    )


@require_competition_access(RequiredRole.ANYONE)
def show_projector(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the top rows and all baselines to a lecture hall, as students see them, whoever is signed in."""
    student_viewer = viewer.as_student()
    leaderboard = get_leaderboard(student_viewer, _get_requested_split(request, student_viewer))
    version = _get_visible_version(leaderboard)
    if _is_page_current(request, version):
        return HttpResponse(status=204)
    rows = [row for index, row in enumerate(leaderboard.rows) if index < MAX_PROJECTOR_ROWS or row.baseline]
    return render_page(
        request,
        student_viewer,
        "competition/leaderboard/projector.html",
        leaderboard=leaderboard,
        version=version,
        rows=_render_table_rows(leaderboard, rows),
    )


@require_competition_access(RequiredRole.STAFF)
def compare_leaderboards(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show staff the public and private leaderboards side by side, live or as of an earlier time."""
    if _is_page_current(request, str(viewer.competition.board_version)):
        return HttpResponse(status=204)
    form = AsOfForm(request.GET)
    as_of = form.get_as_of()
    pages = {
        split: paginate_list(request, get_leaderboard(viewer, split, as_of).rows, search=["team"], sorts=[])
        for split in Split
    }
    return render_page(
        request,
        viewer,
        "competition/leaderboard/compare.html",
        form=form,
        visibility_form=LeaderboardVisibilityForm(auto_id=False),
        as_of=as_of,
        pages=pages,
        page=pages[Split.PUBLIC],
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def change_leaderboard_visibility(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Freeze, unfreeze, hide or show the students' leaderboard."""
    values = get_cleaned_data(request, LeaderboardVisibilityForm)
    change, reason = values["change"], values["reason"]
    if change == "freeze":
        freeze_leaderboard(viewer, reason)
    else:
        update_competition(viewer, SETTINGS_BY_VISIBILITY_CHANGE[change], reason)
    messages.success(request, MESSAGES_BY_VISIBILITY_CHANGE[change])
    return redirect("manage_leaderboards", viewer.competition.slug)


def _get_requested_split(request: HttpRequest, viewer: CompetitionViewer) -> Split:
    requested = request.GET.get("split")
    return next((split for split in Split if split == requested), get_default_split(viewer.competition))


def _is_page_current(request: HttpRequest, version: str) -> bool:
    """Return whether `request` is a poll from an open page that already shows `version`."""
    return request.headers.get("X-Board-Version") == version


@lru_cache(maxsize=24)
def _get_visible_version(leaderboard: Leaderboard) -> str:
    """Return `board_version`, or during a freeze a digest of the rows, which reveals no new submission."""
    if leaderboard.visibility.as_of:
        return compute_version([leaderboard.rows, leaderboard.visibility.digits])
    return str(leaderboard.competition.board_version)


def _render_table_rows(
    leaderboard: Leaderboard, rows: Iterable[LeaderboardRow], own_row: LeaderboardRow | None = None
) -> SafeString:
    options = leaderboard.split, leaderboard.competition.score_digits, timezone.get_current_timezone_name()
    return SafeString("".join(_render_table_row(row, row is own_row, *options) for row in rows))


@lru_cache(maxsize=4096)
def _render_table_row(row: LeaderboardRow, is_own: bool, split: Split, digits: int, zone_name: str) -> str:
    """Render `row` as HTML. `zone_name` serves only as part of the cache key.

    A new score changes few rows, so most are rendered once for the whole class.
    """
    context = {"row": row, "is_own": is_own, "split": split, "digits": digits}
    return render_to_string("competition/leaderboard/row.html", context)
