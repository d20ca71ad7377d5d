"""Responses that serve data files, shared by the pages, the API and the Kaggle routes."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from competition.common.downloads import serve_stored_file
from competition.common.permissions import CompetitionViewer
from competition.datafiles.archives import get_or_build_data_archive
from competition.datafiles.selectors import (
    SAMPLE_SUBMISSION_NAME,
    get_data_file,
    get_sample_submission,
    list_data_files,
)


def serve_data_archive(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve all data files and the sample submission in one zip."""
    return serve_stored_file(request, get_or_build_data_archive(viewer), f"{viewer.competition.slug}.zip")


def serve_data_file(request: HttpRequest, viewer: CompetitionViewer, name: str) -> HttpResponseBase:
    """Serve the data file `name`, which may be the generated sample submission."""
    if name == SAMPLE_SUBMISSION_NAME and not list_data_files(viewer).filter(name=name).exists():
        return serve_stored_file(request, get_sample_submission(viewer).path, name)
    return serve_stored_file(request, get_data_file(viewer, name).file.name, name)
