"""Who may send how large a body to each route. The server checks this before it reads the body."""

import shutil
import tempfile
from typing import NamedTuple, cast

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve
from rest_framework.permissions import SAFE_METHODS

from competition.common.exceptions import PayloadTooLargeError, RoleRequiredError
from competition.common.permissions import CompetitionViewer
from competition.common.route_access import authorize_request
from competition.common.storage import RESERVED_BYTES, DiskFullError
from competition.kaggle.signed_urls import verify_transfer
from competition.models import Enrolment, Role, User
from competition.rosters.sheet import MAX_ROSTER_BYTES
from grading.marking.reports import MAX_REPORT_BYTES
from mlcore.tables import MAX_BYTES

# A body of up to this size is read into memory without a check, which would cost more than the reading.
UNCHECKED_BODY_BYTES = 2**18
# The allowance for a multipart form's other fields and headers.
FORM_OVERHEAD_BYTES = 2**20

# The limit of these routes is the `max_upload_bytes` of the competition's answer key.
PREDICTION_ROUTES = {
    "submit",
    "check_file",
    "api:submissions",
    "api:check",
    "manage_baselines",
    "api:baselines",
}
MAX_FILE_BYTES_BY_ROUTE = {
    **dict.fromkeys(
        ["manage_files", "api:files", "import_bundle", "api:import_bundle"], settings.MAX_DATA_FILE_BYTES
    ),
    **dict.fromkeys(["new_competition", "api:competitions", "table_columns", "api:table_columns"], MAX_BYTES),
    **dict.fromkeys(["manage_solution", "api:solution"], MAX_BYTES),
    **dict.fromkeys(["submit_report", "api:reports"], MAX_REPORT_BYTES),
    # These take a table with a row for each student.
    **dict.fromkeys(["import_roster", "api:roster", "import_marks", "api:marks"], MAX_ROSTER_BYTES),
    **dict.fromkeys(["export_grades", "api:export_grades"], MAX_ROSTER_BYTES),
    **dict.fromkeys(["export_course_grades", "api:export_course_grades"], MAX_ROSTER_BYTES),
}


class BodyLimit(NamedTuple):
    """A limit of `stated_bytes`, which a body may exceed by `overhead_bytes`."""

    stated_bytes: int
    overhead_bytes: int = 0

    def check_size(self, body_bytes: int) -> None:
        """Raise `PayloadTooLargeError` if a body of `body_bytes` exceeds the limit."""
        if body_bytes > self.stated_bytes + self.overhead_bytes:
            raise PayloadTooLargeError(self.stated_bytes)


def get_body_limit(request: HttpRequest) -> BodyLimit:
    """Return the limit for the body of `request` without reading it. Raise `ServiceError` to refuse it."""
    try:
        match = resolve(request.path_info)
    except Resolver404:
        return BodyLimit(UNCHECKED_BODY_BYTES)
    if match.view_name == "kaggle:upload":
        context, _ = verify_transfer("upload", match.kwargs["signed_token"])
        return _get_prediction_limit(context.owner)
    caller = authorize_request(request)
    if caller.user is None:
        return BodyLimit(UNCHECKED_BODY_BYTES)
    # A safe method requires a weaker role than the upload does.
    if request.method in SAFE_METHODS:
        return BodyLimit(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    if match.view_name in PREDICTION_ROUTES:
        return _get_prediction_limit(cast(CompetitionViewer, caller.viewer))
    if max_file_bytes := MAX_FILE_BYTES_BY_ROUTE.get(match.view_name):
        if caller.viewer is None:
            _require_any_instructor_role(caller.user)
        return BodyLimit(max_file_bytes, FORM_OVERHEAD_BYTES)
    return BodyLimit(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


def require_temporary_space(body_bytes: int) -> None:
    """Raise `DiskFullError` unless a temporary file of `body_bytes` would leave `RESERVED_BYTES` free."""
    if shutil.disk_usage(tempfile.gettempdir()).free - body_bytes < RESERVED_BYTES:
        raise DiskFullError


def _get_prediction_limit(viewer: CompetitionViewer) -> BodyLimit:
    return BodyLimit(viewer.competition.active_solution.max_upload_bytes, FORM_OVERHEAD_BYTES)


def _require_any_instructor_role(user: User) -> None:
    """Check a route whose course is named in the body, as far as the headers allow."""
    if not Enrolment.objects.active().filter(user=user, role=Role.INSTRUCTOR).exists():
        raise RoleRequiredError("instructor_only", "Only the course's instructors can do this.")
