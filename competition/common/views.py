"""The audit log pages."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from competition.common.audit import build_audit_log_csv, list_audit_entries
from competition.common.downloads import serve_generated_file
from competition.common.permissions import CompetitionViewer, CourseViewer, RequiredRole
from competition.common.web.pages import render_page, require_competition_access, require_course_access
from competition.common.web.pagination import paginate_queryset

AUDIT_LOG_SEARCH_FIELDS = ["summary", "reason", "action", "actor__name", "actor__email"]
AUDIT_LOG_SORT_FIELDS = {"at": "at", "actor": "actor__email", "action": "action"}


@require_competition_access(RequiredRole.STAFF)
def show_competition_audit_log(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Show the competition's audit log, or serve it as CSV with `?format=csv`."""
    return _render_audit_log(request, viewer, base_template="competition/manage_base.html")


@require_course_access(RequiredRole.STAFF)
def show_course_audit_log(request: HttpRequest, viewer: CourseViewer) -> HttpResponseBase:
    """Show the course's audit log, or serve it as CSV with `?format=csv`."""
    return _render_audit_log(request, viewer, base_template="competition/courses/base.html")


def _render_audit_log(request: HttpRequest, viewer: CourseViewer, base_template: str) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        file_name = f"{viewer.scope.slug}-audit-log.csv"
        return serve_generated_file(request, build_audit_log_csv(viewer), file_name)
    page = paginate_queryset(
        request, list_audit_entries(viewer), search=AUDIT_LOG_SEARCH_FIELDS, sorts=AUDIT_LOG_SORT_FIELDS
    )
    return render_page(
        request, viewer, "competition/common/audit_log.html", page=page, base_template=base_template
    )
