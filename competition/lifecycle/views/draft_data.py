"""The pages that drop a column from a draft and split its table again."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import (
    add_errors_to_form,
    bind_form,
    build_confirm_callback,
    get_cleaned_data,
)
from competition.common.web.pages import render_page, require_competition_access
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.draft_data import drop_column, get_table_split, redo_split
from competition.lifecycle.forms import ColumnNameForm, SplitForm
from mlcore.formatting import format_list


@run_in_worker("Splitting the table")
@require_competition_access(RequiredRole.INSTRUCTOR)
def edit_split(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show how the labelled table was split. On POST, split it again with the posted options."""
    split = get_table_split(viewer)
    form = bind_form(request, SplitForm, split=split)
    if form.is_valid():
        with add_errors_to_form(form):
            redo_split(viewer, form.get_changes(), confirm=build_confirm_callback(request))
            messages.success(request, "Split the table again.")
            return redirect("manage_split", viewer.competition.slug)
    return render_page(request, viewer, "competition/lifecycle/split.html", form=form, split=split)


@run_in_worker("Dropping the column")
@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def drop_draft_column(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Drop the posted column from the draft's CSV files."""
    name = get_cleaned_data(request, ColumnNameForm)["name"]
    file_names = drop_column(viewer, name)
    messages.success(request, f"Dropped “{name}” from {format_list(file_names)}.")
    return redirect("manage", viewer.competition.slug)
