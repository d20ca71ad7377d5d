"""The Manage pages for the answer key and its versions."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list
from competition.corrections.downloads import serve_answer_key
from competition.corrections.forms import ActivateVersionForm, CorrectionForm, ThresholdsForm
from competition.corrections.rescore_preview import (
    list_threshold_changes,
    list_unscorable_submissions,
    preview_rescoring,
)
from competition.corrections.selectors import (
    get_answer_key_version,
    get_rescoring_progress,
    list_answer_key_versions,
)
from competition.corrections.services import (
    activate_answer_key_version,
    discard_proposal,
    propose_correction,
    set_version_thresholds,
)
from competition.jobs.deferred_requests import run_in_worker
from competition.jobs.pages import show_progress
from competition.scoring.answer_keys import decode_solution_file, get_latest_solution


@run_in_worker("Checking the answer key")
@require_competition_access(RequiredRole.INSTRUCTOR)
def manage_answer_key(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the versions of the answer key, and propose the posted correction."""
    competition = viewer.competition
    form = bind_form(request, CorrectionForm, competition=competition)
    if form.is_valid():
        with add_errors_to_form(form):
            upload, base_version = form.cleaned_data["solution"], form.cleaned_data["base_version"]
            file, notes = (
                decode_solution_file(upload, form.cleaned_data["encoding"]) if upload else (None, [])
            )
            proposed = propose_correction(viewer, file, form.get_scoring_options(), base_version=base_version)
            for note in notes:
                messages.info(request, note)
            return redirect("solution_version", competition.slug, proposed.pk)
    return render_page(
        request,
        viewer,
        "competition/corrections/answer_key.html",
        form=form,
        base_version=get_latest_solution(competition).number,
        versions=list_answer_key_versions(viewer),
        progress=competition.next_solution and get_rescoring_progress(competition.next_solution),
        unscorable_submissions=list_unscorable_submissions(competition.active_solution),
    )


@run_in_worker("Checking the answer key")
@require_competition_access(RequiredRole.INSTRUCTOR)
@show_progress
def show_answer_key_version(
    request: HttpRequest, viewer: CompetitionViewer, solution_id: int
) -> HttpResponse:
    """Compare the version `solution_id` with the active one, and activate it on a POST."""
    form = bind_form(request, ActivateVersionForm, competition=viewer.competition)
    if form.is_valid():
        with add_errors_to_form(form):
            activate_answer_key_version(viewer, solution_id, **form.cleaned_data)
            return redirect("manage_solution", viewer.competition.slug)
    preview = preview_rescoring(viewer, solution_id)
    return render_page(
        request,
        viewer,
        "competition/corrections/version.html",
        form=form,
        base_version=get_latest_solution(viewer.competition).number,
        preview=preview,
        solution=preview.version.solution,
        moved_team_count=sum(team.has_moved for team in preview.teams),
        page=paginate_list(request, preview.teams, search=["team"], sorts=["team", "rank"]),
        unscorable_submissions=preview.unscorable_submissions,
        thresholds_form=ThresholdsForm(changes=preview.thresholds),
        needs_thresholds=any(change.after is None for change in preview.thresholds),
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def edit_version_thresholds(
    request: HttpRequest, viewer: CompetitionViewer, solution_id: int
) -> HttpResponse:
    """Save the posted thresholds for the metric of the version `solution_id`."""
    changes = list_threshold_changes(viewer.competition, get_answer_key_version(viewer, solution_id).solution)
    values = get_cleaned_data(request, ThresholdsForm, changes=changes)
    thresholds = {change.name: values[ThresholdsForm.get_field_name(change)] for change in changes}
    set_version_thresholds(viewer, solution_id, thresholds)
    return redirect("solution_version", viewer.competition.slug, solution_id)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def discard_answer_key_version(
    request: HttpRequest, viewer: CompetitionViewer, solution_id: int
) -> HttpResponse:
    """Discard the proposed version `solution_id`."""
    discard_proposal(viewer, solution_id)
    messages.success(request, "Discarded the preview. Nothing has changed.")
    return redirect("manage_solution", viewer.competition.slug)


@require_competition_access(RequiredRole.INSTRUCTOR)
def download_answer_key(
    request: HttpRequest, viewer: CompetitionViewer, solution_id: int
) -> HttpResponseBase:
    """Serve the file of the version `solution_id`."""
    return serve_answer_key(request, viewer, solution_id)
