"""Pages that import and export the roster, and confirm users who joined by course code."""

import hashlib
from typing import IO, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from competition.common.downloads import serve_generated_file
from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_course_access
from competition.jobs.deferred_requests import run_in_worker
from competition.rosters.confirmation import confirm_enrolment
from competition.rosters.diff import RosterDiff
from competition.rosters.forms import (
    EnrolmentConfirmForm,
    RosterEncodingForm,
    RosterFileForm,
    RosterOptionsForm,
)
from competition.rosters.groups import list_group_choices
from competition.rosters.selectors import export_roster_csv
from competition.rosters.services import import_roster, read_roster_file
from competition.rosters.sheet import MAX_ROSTER_BYTES, MAX_ROSTER_ROWS, RosterSheet

# A browser takes seconds to lay out thousands of rows, and every changed option renders the preview again.
PREVIEW_ROW_COUNT = 300


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def confirm_person(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Add a user who joined by code to the roster, or bind them to an existing roster row."""
    choice = get_cleaned_data(request, EnrolmentConfirmForm)["roster_row_id"]
    enrolment = confirm_enrolment(
        viewer, enrolment_id, int(choice) if choice.isdigit() else None, as_new_student=choice == "new"
    )
    messages.success(request, f"{enrolment} is now on the roster.")
    return redirect("people", viewer.course.slug)


@run_in_worker("Reading the roster")
@require_course_access(RequiredRole.INSTRUCTOR)
def upload_roster(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Preview a roster file, and import it if `apply` has the fingerprint of the preview.

    The browser sends the file again with every step, so the server stores no copy.
    """
    form = bind_form(request, RosterFileForm)
    # Filled step by step, so that after an error the page still shows the options that can correct it.
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with add_errors_to_form(form):
            sheet, options_form = _read_upload(request, viewer, form.cleaned_data["file"], context)
            if options_form.is_valid():
                options = _get_import_options(sheet, options_form, context)
                context["diff"] = import_roster(viewer, sheet, dry_run=True, **options)
                if fingerprint := request.POST.get("apply"):
                    diff = import_roster(viewer, sheet, expected_fingerprint=fingerprint, **options)
                    return _redirect_after_import(request, viewer, diff)
    context["row_limit"] = MAX_ROSTER_ROWS if "show_all" in request.POST else PREVIEW_ROW_COUNT
    context["student_count"] = viewer.course.enrolments.roster().count()
    return render_page(request, viewer, "competition/rosters/import.html", **context)


@require_course_access(RequiredRole.STAFF)
def download_roster(request: HttpRequest, viewer: CourseViewer) -> HttpResponseBase:
    """Serve the roster as a CSV file."""
    return serve_generated_file(request, export_roster_csv(viewer), f"{viewer.course.slug}-roster.csv")


def _get_chosen_encoding(request: HttpRequest, file_digest: str) -> str:
    """Return the posted encoding, or '' if it was chosen in the preview of another file."""
    is_same_file = request.POST.get("digest", file_digest).startswith(file_digest)
    return request.POST.get("encoding", "") if is_same_file else ""


def _read_upload(
    request: HttpRequest, viewer: CourseViewer, file: IO[bytes], context: dict[str, Any]
) -> tuple[RosterSheet, RosterOptionsForm]:
    """Parse `file`, and add the sheet and its forms to `context`.

    The posted options apply only if the posted `digest` is that of this file and encoding.
    """
    file_digest = hashlib.sha256(file.read(MAX_ROSTER_BYTES)).hexdigest()
    encoding = _get_chosen_encoding(request, file_digest)
    context["encoding_form"] = RosterEncodingForm(initial={"encoding": encoding})
    digest = f"{file_digest}:{encoding}"
    data = request.POST if request.POST.get("digest") == digest else None
    has_header = "has_header" in data if data else None
    sheet = read_roster_file(viewer, file, has_header=has_header, encoding=encoding)
    options_form = RosterOptionsForm(sheet, data)
    context.update(sheet=sheet, digest=digest, options_form=options_form)
    return sheet, options_form


def _get_import_options(
    sheet: RosterSheet, options_form: RosterOptionsForm, context: dict[str, Any]
) -> dict[str, Any]:
    """Return the keyword arguments for `import_roster`, and add the group choices to `context`."""
    columns, cleaned_data = options_form.columns, options_form.cleaned_data
    group_choices = list_group_choices(sheet.select_columns(columns))
    team_groups = [choice.name for choice in group_choices if choice.name in cleaned_data["team_groups"]]
    context.update(group_choices=group_choices, team_groups=team_groups)
    return {"columns": columns, "drop": cleaned_data["drop"], "team_groups": team_groups}


def _redirect_after_import(request: HttpRequest, viewer: CourseViewer, diff: RosterDiff) -> HttpResponse:
    messages.success(request, f"Imported the roster: {diff.summary}.")
    response = redirect("people", viewer.course.slug)
    return HttpResponseClientRedirect(response.url) if "HX-Request" in request.headers else response
