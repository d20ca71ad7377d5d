"""The students' Data page, and the Manage page for data files."""

from dataclasses import dataclass

from django.contrib import messages
from django.core.files import File
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common import storage
from competition.common.downloads import serve_stored_file
from competition.common.exceptions import ServiceError
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.datafiles.downloads import serve_data_archive, serve_data_file
from competition.datafiles.forms import AcceptFindingForm, DataFileNameForm
from competition.datafiles.selectors import SAMPLE_SUBMISSION_NAME, list_data_files
from competition.datafiles.services import DuplicateFileNameError, add_data_file, delete_data_file
from competition.jobs.deferred_requests import run_in_worker
from competition.jobs.progress import track_progress
from competition.lifecycle.labelled_tables import export_id_map
from competition.scoring.data_checks import AcceptableFindingsError, accept_finding


@require_competition_access(RequiredRole.ANYONE)
def show_data_files(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the data files, or redirect a student who has not accepted the rules."""
    if viewer.must_accept_rules:
        return redirect("rules", viewer.competition.slug)
    files = list(list_data_files(viewer))
    has_own_sample = any(file.name == SAMPLE_SUBMISSION_NAME for file in files)
    return render_page(
        request,
        viewer,
        "competition/datafiles/data.html",
        files=files,
        generated_sample_name=None if has_own_sample else SAMPLE_SUBMISSION_NAME,
    )


@require_competition_access(RequiredRole.ANYONE)
def download_data_file(request: HttpRequest, viewer: CompetitionViewer, name: str) -> HttpResponseBase:
    """Serve the data file `name`."""
    return serve_data_file(request, viewer, name)


@require_competition_access(RequiredRole.ANYONE)
def download_data_archive(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve all data files in one zip."""
    return serve_data_archive(request, viewer)


@dataclass(frozen=True)
class UploadConfirmation:
    """A checkbox with which an instructor confirms one rejected file before uploading it again."""

    field: str
    file_name: str
    label: str
    is_checked: bool


@run_in_worker("Adding the data files")
@require_competition_access(RequiredRole.INSTRUCTOR)
def manage_data_files(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the data files, and add those that are posted."""
    confirmations = []
    if request.method == "POST":
        for upload in track_progress("Checking and saving the files", request.FILES.getlist("files")):
            confirmations += _add_uploaded_file(request, viewer, upload)
        if not confirmations:
            return redirect("manage_files", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/datafiles/manage.html",
        files=list_data_files(viewer),
        confirmations=confirmations,
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def delete_file(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Delete the data file whose name is posted."""
    delete_data_file(viewer, get_cleaned_data(request, DataFileNameForm)["name"])
    return redirect("manage_files", viewer.competition.slug)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def accept_data_finding(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Accept the posted finding as harmless."""
    accept_finding(viewer, **get_cleaned_data(request, AcceptFindingForm))
    messages.success(request, "Accepted the finding. It no longer blocks anything.")
    return redirect("manage", viewer.competition.slug)


@require_competition_access(RequiredRole.INSTRUCTOR)
def download_id_map(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the file that maps each id to its row in the original labelled table."""
    return serve_stored_file(request, export_id_map(viewer), f"{viewer.competition.slug}-ids.csv")


def _add_uploaded_file(
    request: HttpRequest, viewer: CompetitionViewer, upload: File
) -> list[UploadConfirmation]:
    """Add `upload` and report the result as a message. Return the confirmations that it needs, if any."""
    name = storage.get_upload_name(upload)
    replace, accept = (name in request.POST.getlist(field) for field in ("replace", "accept"))
    try:
        add_data_file(viewer, upload, replace=replace, accept_findings=accept, reject_unchecked=True)
    except ServiceError as error:
        messages.error(request, f"Did not add {name}. {error.detail}")
        confirmations = {
            AcceptableFindingsError: UploadConfirmation(
                "accept", name, f"Add {name} despite these findings", accept
            ),
            DuplicateFileNameError: UploadConfirmation(
                "replace", name, f"Replace the existing {name}", replace
            ),
        }
        if not isinstance(error, tuple(confirmations)):
            return []
        return [
            confirmation
            for error_class, confirmation in confirmations.items()
            if confirmation.is_checked or isinstance(error, error_class)
        ]
    messages.success(request, f"Added {name}.")
    return []
