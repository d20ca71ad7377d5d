"""The Manage pages for baselines, and the starter script's pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.baselines.forms import (
    EditBaselineForm,
    NewBaselineForm,
    StarterScriptForm,
    TrainBaselinesForm,
)
from competition.baselines.selectors import get_baseline_summary, list_baseline_summaries
from competition.baselines.services import (
    create_predictions_baseline,
    create_threshold_baseline,
    delete_baseline,
    update_baseline,
)
from competition.baselines.starter_script import (
    get_starter_file_name,
    list_disclosed_baselines,
    render_starter_script,
)
from competition.baselines.training.services import cancel_training, create_model_baselines, retrain_baseline
from competition.common.downloads import serve_generated_file
from competition.common.exceptions import ConflictError, NotFoundError
from competition.common.http import get_site_url
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import add_errors_to_form, bind_form
from competition.common.web.pages import render_page, require_competition_access
from competition.jobs.deferred_requests import run_in_worker
from competition.jobs.pages import show_progress


@run_in_worker("Adding the baseline")
@require_competition_access(RequiredRole.STAFF)
def manage_baselines(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the baselines, and add the posted one. While any is pending, htmx polls this for the table."""
    form = bind_form(request, NewBaselineForm)
    if form.is_bound:
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            name, required = form.cleaned_data["name"], form.cleaned_data["required"]
            if upload := form.cleaned_data["file"]:
                create_predictions_baseline(viewer, name, upload, required=required)
            else:
                create_threshold_baseline(viewer, name, form.cleaned_data["threshold"], required=required)
            messages.success(request, f"Added “{name}”.")
            return _redirect_to_baselines(viewer)
    baselines = list_baseline_summaries(viewer)
    is_polling = request.headers.get("HX-Target") == "baselines"
    return render_page(
        request,
        viewer,
        "competition/baselines/table.html" if is_polling else "competition/baselines/manage.html",
        form=form,
        baselines=baselines,
        has_pending_baselines=any(baseline.is_pending for baseline in baselines),
    )


@run_in_worker("Reading the training data")
@require_competition_access(RequiredRole.INSTRUCTOR)
@show_progress
def train_baselines(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the training form, and queue the posted models."""
    form = bind_form(request, TrainBaselinesForm, viewer=viewer)
    if form.is_valid():
        with add_errors_to_form(form):
            create_model_baselines(viewer, **form.get_training_arguments())
            return _redirect_to_baselines(viewer)
    return render_page(request, viewer, "competition/baselines/train.html", form=form)


@require_competition_access(RequiredRole.STAFF)
@lock_on_post
def edit_baseline(request: HttpRequest, viewer: CompetitionViewer, baseline_id: int) -> HttpResponse:
    """Show a baseline with its training report, and save the posted changes."""
    summary = get_baseline_summary(viewer, baseline_id)
    form = bind_form(request, EditBaselineForm, baseline=summary)
    if form.is_bound:
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            baseline = update_baseline(viewer, baseline_id, **form.cleaned_data)
            messages.success(request, f"Saved “{baseline}”.")
            return _redirect_to_baselines(viewer)
    return render_page(request, viewer, "competition/baselines/baseline.html", form=form, baseline=summary)


@run_in_worker("Reading the training data")
@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def restart_training(request: HttpRequest, viewer: CompetitionViewer, baseline_id: int) -> HttpResponse:
    """Queue a baseline's training again."""
    retrain_baseline(viewer, baseline_id)
    return _redirect_to_baselines(viewer)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def stop_training(request: HttpRequest, viewer: CompetitionViewer, baseline_id: int) -> HttpResponse:
    """Cancel a baseline's training."""
    cancel_training(viewer, baseline_id)
    return _redirect_to_baselines(viewer)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def remove_baseline(request: HttpRequest, viewer: CompetitionViewer, baseline_id: int) -> HttpResponse:
    """Delete a baseline."""
    delete_baseline(viewer, baseline_id)
    return _redirect_to_baselines(viewer)


@require_competition_access(RequiredRole.ANYONE)
@show_progress
def show_starter_script(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the starter script with the commands that run it, or the reason why there is none."""
    site_url = get_site_url(request)
    try:
        context = {
            "script": render_starter_script(viewer, site_url),
            "baselines": list_disclosed_baselines(viewer),
            "file_name": get_starter_file_name(viewer),
            "site_url": site_url,
        }
    except ConflictError as error:
        context = {"unavailable_reason": error.detail}
    return render_page(request, viewer, "competition/baselines/starter.html", **context)


@require_competition_access(RequiredRole.ANYONE)
def download_starter_script(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponseBase:
    """Serve the starter script, for the disclosed baseline in the query if there is one."""
    if not (form := StarterScriptForm(request.GET)).is_valid():
        raise NotFoundError("baseline")
    script = render_starter_script(viewer, get_site_url(request), form.cleaned_data["baseline"])
    return serve_generated_file(request, script.encode(), get_starter_file_name(viewer))


def _redirect_to_baselines(viewer: CompetitionViewer) -> HttpResponse:
    return redirect("manage_baselines", viewer.competition.slug)
