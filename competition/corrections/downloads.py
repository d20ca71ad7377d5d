"""The response that serves an answer key, shared by the pages and the API."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from competition.common.audit import record_audit_entry
from competition.common.downloads import serve_stored_file
from competition.common.permissions import CompetitionViewer
from competition.corrections.selectors import get_answer_key_version


def serve_answer_key(request: HttpRequest, viewer: CompetitionViewer, solution_id: int) -> HttpResponseBase:
    """Serve the file of the version `solution_id` to an instructor, and record that in the audit log."""
    solution = get_answer_key_version(viewer, solution_id).solution
    record_audit_entry(viewer, "export", f"Downloaded the answer key, {solution}")
    return serve_stored_file(
        request, solution.file.name, f"{viewer.competition.slug}-solution-{solution.number}.csv"
    )
