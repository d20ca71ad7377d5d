"""Pages for exporting grades, which show a preview before the download."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse

from competition.common.permissions import CompetitionViewer, CourseViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form
from competition.common.web.pages import render_page, require_competition_access, require_course_access
from competition.jobs.deferred_requests import run_in_worker
from grading.exports.forms import GradeExportForm
from grading.exports.selectors import GradeSheet, build_competition_sheet, build_course_sheet
from grading.exports.services import export_filled_file, export_new_file


@run_in_worker("Writing the grade file")
@require_competition_access(RequiredRole.STAFF)
def export_grades(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Export the grades of a competition."""
    context = _process_export_form(request, partial(build_competition_sheet, viewer))
    return render_page(
        request,
        viewer,
        "grading/exports/export.html",
        base_template="competition/manage_base.html",
        **context,
    )


@run_in_worker("Writing the grade file")
@require_course_access(RequiredRole.STAFF)
def export_course_grades(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Export the totals of a course."""
    context = _process_export_form(request, partial(build_course_sheet, viewer))
    return render_page(
        request,
        viewer,
        "grading/exports/export.html",
        base_template="competition/courses/base.html",
        **context,
    )


def _process_export_form(request: HttpRequest, build_sheet: Callable[[], GradeSheet]) -> dict[str, Any]:
    """Return the template context: the form and, if it is valid, the export."""
    form = bind_form(request, GradeExportForm)
    if form.is_valid():
        with add_errors_to_form(form):
            data = form.cleaned_data
            if data["file"]:
                export = export_filled_file(build_sheet(), data["file"], **form.file_options)
            else:
                export = export_new_file(build_sheet(), data["lms"], data["maximum"])
            # The page embeds the file, so the download matches the preview and the server stores nothing.
            return {"form": form, "export": export, "base64_content": b64encode(export.content).decode()}
    return {"form": form}
