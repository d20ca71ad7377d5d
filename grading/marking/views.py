"""Pages for marking, importing marks, and submitting and downloading reports."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from competition.common.deleted_files import require_stored_path
from competition.common.downloads import serve_stored_file, serve_zip_stream
from competition.common.http import get_received_at
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import ReasonForm, add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list
from competition.jobs.deferred_requests import run_in_worker
from grading.common.forms import GradeFileForm
from grading.marking.archives import stream_report_archive
from grading.marking.forms import MarkForm, ReportUploadForm
from grading.marking.imports import MarkImportResult, import_marks
from grading.marking.report_deletion import delete_report_file
from grading.marking.reports import (
    get_report,
    get_report_for_download,
    is_report_item,
    require_report_lateness_shown,
    submit_report,
)
from grading.marking.services import set_mark
from grading.marking.sheets import (
    MarkingRow,
    get_marking_row,
    get_marking_sheet,
    get_merged_work,
    list_rows_to_mark,
)
from grading.marking.versions import WorkVersion
from grading.saved_schemes.selectors import get_scheme, get_scheme_item
from mlcore.formatting import format_count, format_list


@require_competition_access(RequiredRole.STAFF)
def show_marking_sheet(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the teams or students of the requested item, or of the scheme's first item."""
    items = get_scheme(viewer.competition).items
    if not items:
        return render_page(request, viewer, "grading/marking/sheet.html")
    item = next((item for item in items if item.key == request.GET.get("item")), items[0])
    rows = get_marking_sheet(viewer, item)
    return render_page(
        request,
        viewer,
        "grading/marking/sheet.html",
        items=items,
        item=item,
        is_report_item=is_report_item(item),
        page=paginate_list(
            request, rows, search=["name", "members", "identifiers"], sorts=["name", "points"]
        ),
        row_count=len(rows),
        marked_count=sum(row.mark is not None for row in rows),
        report_count=sum(row.report is not None for row in rows),
    )


@require_competition_access(RequiredRole.STAFF)
@lock_on_post
def edit_mark(request: HttpRequest, viewer: CompetitionViewer, key: str, owner_id: int) -> HttpResponse:
    """Show one version of a team's or student's work, and save its mark."""
    item = get_scheme_item(viewer.competition, key)
    rows = get_marking_sheet(viewer, item)
    row = get_marking_row(rows, owner_id)
    version = _get_requested_version(request, row)
    shown_mark = version.mark or row.work.newest_mark
    initial = {"report_id": version.report_id, **(shown_mark._asdict() if shown_mark else {})}
    form = bind_form(request, MarkForm, item=item, initial=initial)
    remaining_rows = list_rows_to_mark(item, rows, row, version)
    if form.is_valid():
        points, feedback = form.cleaned_data["points"], form.cleaned_data["feedback"]
        with add_errors_to_form(form):
            set_mark(viewer, key, owner_id, points, feedback, report_id=version.report_id)
            messages.success(request, f"Saved for {row.name}.")
            if row.has_other_unmarked_version(version):
                messages.warning(request, f"{row.name} has another version, which awaits a mark.")
            if remaining_rows and "next" in request.POST:
                return redirect("mark", viewer.competition.slug, key, remaining_rows[0].id)
            return redirect(_build_sheet_url(viewer, key))
    return render_page(
        request,
        viewer,
        "grading/marking/edit_mark.html",
        item=item,
        row=row,
        version=version,
        form=form,
        remaining_count=len(remaining_rows),
        merged_work=get_merged_work(viewer, item, row),
    )


def _get_requested_version(request: HttpRequest, row: MarkingRow) -> WorkVersion:
    report_id = forms.IntegerField(required=False).clean(
        request.POST.get("report_id", request.GET.get("report"))
    )
    if report_id is None and request.method != "POST":
        return row.work.current
    return row.work.get_version(report_id)


@require_competition_access(RequiredRole.STAFF)
def download_all_reports(request: HttpRequest, viewer: CompetitionViewer, key: str) -> HttpResponseBase:
    """Serve a zip of every team's report for the item `key`."""
    return serve_zip_stream(stream_report_archive(viewer, key), f"{viewer.competition.slug}-{key}.zip")


def _build_sheet_url(viewer: CompetitionViewer, key: str) -> str:
    return reverse("marking", args=[viewer.competition.slug], query={"item": key})


@run_in_worker("Reading the marks")
@require_competition_access(RequiredRole.STAFF)
def upload_marks(request: HttpRequest, viewer: CompetitionViewer, key: str) -> HttpResponse:
    """Preview the marks in an uploaded file, and import them once the user confirms."""
    item, form, result = get_scheme_item(viewer.competition, key), bind_form(request, GradeFileForm), None
    if form.is_valid():
        with add_errors_to_form(form):
            upload = form.cleaned_data["file"]
            result = import_marks(viewer, key, upload, **form.file_options, dry_run=True)
            if "save" in request.POST:
                result = import_marks(
                    viewer, key, upload, **form.file_options, previewed=request.POST["save"]
                )
                _add_import_messages(request, result)
                url = _build_sheet_url(viewer, key)
                return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    return render_page(
        request, viewer, "grading/marking/import_marks.html", item=item, form=form, result=result
    )


def _add_import_messages(request: HttpRequest, result: MarkImportResult) -> None:
    messages.success(request, f"Imported {format_count(result.added + result.changed, 'mark')}.")
    if result.unknown:
        messages.warning(request, f"Skipped, because not on the roster: {format_list(result.unknown)}.")
    if result.teamless:
        messages.warning(request, f"Skipped, because not in a graded team: {format_list(result.teamless)}.")
    for note in result.notes:
        messages.info(request, note)


@require_POST
@require_competition_access(RequiredRole.ANYONE)
def upload_report(request: HttpRequest, viewer: CompetitionViewer, key: str) -> HttpResponse:
    """Submit a new version of the team's report for the item `key`."""
    data, received_at = get_cleaned_data(request, ReportUploadForm), get_received_at(request)
    require_report_lateness_shown(viewer, key, received_at, data["shown_days_late"])
    report = submit_report(viewer, key, data["file"], received_at=received_at)
    messages.success(request, f"Submitted {report.file_name}.")
    return redirect("own_grade", viewer.competition.slug)


@require_competition_access(RequiredRole.ANYONE)
def download_report(request: HttpRequest, viewer: CompetitionViewer, report_id: int) -> HttpResponseBase:
    """Serve one version of a report."""
    report = get_report_for_download(viewer, report_id)
    return serve_stored_file(request, require_stored_path(report.file), report.file_name)


@require_competition_access(RequiredRole.INSTRUCTOR)
def confirm_file_deletion(request: HttpRequest, viewer: CompetitionViewer, report_id: int) -> HttpResponse:
    """Show what deleting a report's file does, and delete it on POST."""
    report, form = get_report(viewer, report_id), bind_form(request, ReasonForm)
    back_url = _build_sheet_url(viewer, report.item)
    if form.is_valid():
        delete_report_file(viewer, report_id, form.cleaned_data["reason"])
        messages.success(request, "Deleted the file.")
        return redirect(back_url)
    template = "grading/marking/delete_file.html"
    return render_page(request, viewer, template, upload=report, form=form, back_url=back_url)
