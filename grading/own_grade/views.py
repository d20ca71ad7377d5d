"""The Grade tab of a competition."""

from django.http import HttpRequest, HttpResponse

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.pages import render_page, require_competition_access
from grading.marking.reports import MAX_REPORT_BYTES
from grading.own_grade.selectors import get_own_grade


@require_competition_access(RequiredRole.ANYONE)
def show_own_grade(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show how the viewer is graded, their reports and their released grade."""
    return render_page(
        request,
        viewer,
        "grading/own_grade/own_grade.html",
        own_grade=get_own_grade(viewer),
        max_report_bytes=MAX_REPORT_BYTES,
    )
