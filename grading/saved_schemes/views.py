"""The scheme editor page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from competition.common.exceptions import ConflictError
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.pages import render_page, require_competition_access
from grading.gradebook.blockers import find_baseline_blockers
from grading.gradebook.selectors import get_gradebook
from grading.gradebook.summaries import build_histogram_chart
from grading.saved_schemes.change_warnings import list_change_warnings, list_removal_warnings
from grading.saved_schemes.descriptions import describe_scheme
from grading.saved_schemes.forms import SchemeEditor
from grading.saved_schemes.selectors import get_presets, get_scheme, get_scheme_version
from grading.saved_schemes.services import save_scheme
from grading.schemes import Scheme


@require_competition_access(RequiredRole.STAFF)
def edit_scheme(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the saved scheme or a preset. On POST, add or remove a part, or preview or save the scheme."""
    competition = viewer.competition
    if request.method != "POST":
        preset = get_presets(competition).get(request.GET.get("preset", ""))
        shown_scheme = preset.scheme if preset else get_scheme(competition)
        editor = SchemeEditor.from_scheme(shown_scheme)
        return _render_editor(request, viewer, editor, shown_scheme, is_unsaved=preset is not None)

    viewer.require_instructor()
    editor = SchemeEditor.from_post(request.POST)
    context: dict[str, Any] = {"is_unsaved": True, "base_version": request.POST.get("base_version", "")}
    if "add" in request.POST or "remove" in request.POST:
        editor = editor.change_parts(
            add_kind=request.POST.get("add", ""), remove_prefix=request.POST.get("remove", "")
        )
        warnings = list_removal_warnings(competition, editor.get_part_identities())
        return _render_editor(request, viewer, editor, None, warnings=warnings, **context)
    scheme = editor.build_scheme()
    if scheme and "save" in request.POST:
        warnings = list_change_warnings(competition, scheme)
        try:
            save_scheme(viewer, scheme, context["base_version"])
        except ConflictError as error:
            description = describe_scheme(competition, get_scheme(competition))
            context |= {
                "conflict_message": error.detail,
                "saved_description": description,
                "base_version": "",
            }
        else:
            for warning in warnings:
                messages.warning(request, warning)
            messages.success(request, "The scheme is saved.")
            return redirect("scheme", competition.slug)
    return _render_editor(request, viewer, editor, scheme, has_errors=scheme is None, **context)


def _render_editor(
    request: HttpRequest,
    viewer: CompetitionViewer,
    editor: SchemeEditor,
    scheme: Scheme | None,
    **context: Any,
) -> HttpResponse:
    """Render `editor`, with the description and the preview of `scheme` unless that is None."""
    competition = viewer.competition
    context["base_version"] = context.get("base_version") or get_scheme_version(competition)
    if scheme:
        context["description"] = describe_scheme(competition, scheme)
        context["blockers"] = list(find_baseline_blockers(competition, scheme, competition.active_solution))
    if scheme and context["is_unsaved"]:
        context["warnings"] = list_change_warnings(competition, scheme)
        effect = context["effect"] = get_gradebook(viewer).preview_scheme(scheme)
        context["chart"] = build_histogram_chart({"Now": effect.before, "With this scheme": effect.after})
    presets = get_presets(competition).values()
    return render_page(
        request, viewer, "grading/saved_schemes/editor.html", editor=editor, presets=presets, **context
    )
