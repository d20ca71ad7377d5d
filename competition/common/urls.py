"""The routes of the audit log and of the API's reference."""

from django.urls import path

from competition.common.api.audit_log import AuditLogView, CourseAuditLogView
from competition.common.api.reference import serve_openapi_schema, show_api_reference
from competition.common.views import show_competition_audit_log, show_course_audit_log

course_pages = [
    path("audit-log/", show_course_audit_log, name="course_audit_log"),
]

manage_pages = [
    path("audit-log/", show_competition_audit_log, name="audit_log"),
]

site_api = [
    path("schema/", serve_openapi_schema, name="schema"),
    path("docs/", show_api_reference, name="docs"),
]

course_api = [
    path("audit-log/", CourseAuditLogView.as_view(), name="course_audit_log"),
]

competition_api = [
    path("audit-log/", AuditLogView.as_view(), name="audit_log"),
]
