"""Pages for exports, bundles and cloning."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from competition.common.permissions import CompetitionViewer, CourseViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form
from competition.common.web.pages import render_page, require_competition_access, require_course_access
from competition.exports.bundles import import_bundle
from competition.exports.cloning import clone_competition
from competition.exports.downloads import (
    serve_bundle,
    serve_leaderboard_csv,
    serve_submissions_csv,
    serve_submissions_zip,
)
from competition.exports.forms import BundleImportForm, CloneForm
from competition.jobs.deferred_requests import run_in_worker
from competition.leaderboard.forms import AsOfForm
from competition.leaderboard.ranking import Split


@run_in_worker("Cloning the competition")
@require_competition_access(RequiredRole.STAFF)
def show_exports(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the exports, and clone the competition on a POST."""
    form = bind_form(request, CloneForm, viewer=viewer)
    if request.method == "POST":
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            return _redirect_to_draft(request, clone_competition(viewer, **form.cleaned_data))
    return render_page(request, viewer, "competition/exports/export.html", form=form)


@run_in_worker("Importing the bundle")
@require_course_access(RequiredRole.INSTRUCTOR)
def upload_bundle(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Show the import form, and create a draft from the posted bundle."""
    form = bind_form(request, BundleImportForm)
    if form.is_valid():
        with add_errors_to_form(form):
            return _redirect_to_draft(request, import_bundle(viewer, **form.cleaned_data))
    return render_page(request, viewer, "competition/exports/import.html", form=form)


@require_competition_access(RequiredRole.STAFF)
def download_leaderboard_csv(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the leaderboard of the query's `split`, as of its `as_of`."""
    split = Split.PRIVATE if request.GET.get("split") == Split.PRIVATE else Split.PUBLIC
    return serve_leaderboard_csv(request, viewer, split, AsOfForm(request.GET).get_as_of())


@run_in_worker("Listing the submissions", page_method="get")
@require_competition_access(RequiredRole.STAFF)
def download_submissions_csv(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the table of all submissions."""
    return serve_submissions_csv(request, viewer)


@require_competition_access(RequiredRole.STAFF)
def download_submissions_zip(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the table and the files of all submissions."""
    return serve_submissions_zip(request, viewer)


@require_competition_access(RequiredRole.INSTRUCTOR)
def download_bundle(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the competition as a bundle."""
    return serve_bundle(request, viewer)


def _redirect_to_draft(request: HttpRequest, draft_viewer: CompetitionViewer) -> HttpResponse:
    messages.success(request, "Created the draft. Check its dates before you publish it.")
    return redirect("manage", draft_viewer.competition.slug)
