"""The page that creates a competition from one labelled table or from a solution file."""

from datetime import timedelta

from django.contrib import messages
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from competition.common.exceptions import ServiceError
from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_course_access
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.forms import (
    CompetitionFromSolutionForm,
    CompetitionFromTableForm,
    TableReadingForm,
)
from competition.lifecycle.labelled_tables import suggest_column_roles

DEFAULT_DURATION = timedelta(weeks=3)


@run_in_worker("Creating the competition")
@require_course_access(RequiredRole.INSTRUCTOR)
def add_competition(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Show and handle the form for a new draft. `?from=solution` asks for a solution file, not a table."""
    deadline = (timezone.localtime() + DEFAULT_DURATION).replace(hour=23, minute=59, second=59, microsecond=0)
    is_from_table = request.GET.get("from") != "solution"
    form_class = CompetitionFromTableForm if is_from_table else CompetitionFromSolutionForm
    form = bind_form(request, form_class, initial={"deadline": deadline})
    if isinstance(form, CompetitionFromTableForm):
        # The table is not read yet, so the posted columns are accepted here and validated by the split.
        form.set_column_choices(request.POST.getlist("drop_columns"))
    if form.is_valid():
        with add_errors_to_form(form):
            creator, notes = form.create_draft(viewer)
            for note in notes:
                messages.info(request, note)
            response = redirect("manage", creator.competition.slug)
            return HttpResponseClientRedirect(response.url) if "HX-Request" in request.headers else response
    return render_page(
        request, viewer, "competition/lifecycle/new_competition.html", form=form, is_from_table=is_from_table
    )


@run_in_worker("Reading the table")
@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def show_table_columns(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Render the form fields that depend on the uploaded table, with suggested values."""
    template = "competition/lifecycle/table_columns.html"
    table = request.FILES.get("file") or ContentFile(b"")
    try:
        suggestions = suggest_column_roles(viewer, table, **get_cleaned_data(request, TableReadingForm))
    except ServiceError as error:
        return render_page(request, viewer, template, error=error.detail)
    form = CompetitionFromTableForm(initial=vars(suggestions))
    form.set_column_choices(suggestions.names)
    return render_page(request, viewer, template, form=form, notes=suggestions.notes)
