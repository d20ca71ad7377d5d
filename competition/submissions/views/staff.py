"""The Manage pages on which staff inspect and moderate submissions."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import ReasonForm, add_errors_to_form, bind_form
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_queryset
from competition.leaderboard.ranking import Split
from competition.models import EvaluationStatus
from competition.submissions.forms import MODERATION_ACTIONS, ModerationForm, SettlementForm, TeamFilterForm
from competition.submissions.moderation import delete_submission_file, explain_file_in_use
from competition.submissions.selectors import (
    add_score_aliases,
    build_category_filters,
    count_by_category,
    get_submission,
    get_submission_result,
    list_submission_results,
    list_submissions_for_staff,
)
from competition.submissions.settlements import list_unsettled_evaluations, settle_submissions
from mlcore.formatting import format_count

SEARCH_FIELDS = ["team__name", "uploader__name", "uploader__email", "file_name", "description"]
SORT_FIELDS = {
    "received": "received_at",
    "team": "team__name",
    "size": "size",
    "public": "public",
    "private": "private",
}
# Each row is a form field, and Django accepts at most 1,000 fields in a request.
MAX_UNSCORED_ROWS = 500


@require_competition_access(RequiredRole.STAFF)
def list_submissions(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the submissions, filtered by the query parameters `team` and `show`."""
    competition, submissions, team = viewer.competition, list_submissions_for_staff(viewer), None
    if (team_form := TeamFilterForm(request.GET)).is_valid():
        team = competition.teams.filter(pk=team_form.cleaned_data["team"]).first()
        submissions = submissions.filter(team=team) if team else submissions.none()
    filters = build_category_filters(competition)
    shown = add_score_aliases(submissions.filter(filters.get(request.GET.get("show", ""), Q())), competition)
    # Sorting by a score or by size omits the submissions that have no score or no file.
    if (sort_field := request.GET.get("sort", "").removeprefix("-")) in Split:
        shown = shown.filter(**{f"{sort_field}__isnull": False})
    elif sort_field == "size":
        shown = shown.exclude(file="")
    page = paginate_queryset(request, shown, search=SEARCH_FIELDS, sorts=SORT_FIELDS)
    return render_page(
        request,
        viewer,
        "competition/submissions/submission_list.html",
        page=page,
        submissions=list_submission_results(viewer, page),
        counts=count_by_category(submissions, filters),
        team=team,
    )


@require_competition_access(RequiredRole.STAFF)
def show_submission(request: HttpRequest, viewer: CompetitionViewer, submission_id: int) -> HttpResponse:
    """Show a submission to staff. On POST, an instructor voids, restores or retries it."""
    form = bind_form(request, ModerationForm)
    if request.method == "POST":
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            moderate, success_message = MODERATION_ACTIONS[form.cleaned_data["action"]]
            moderate(viewer, submission_id, form.cleaned_data["reason"])
            messages.success(request, success_message)
            return redirect("manage_submission", viewer.competition.slug, submission_id)
    submission = get_submission(viewer, submission_id)
    return render_page(
        request,
        viewer,
        "competition/submissions/submission_detail.html",
        submission=get_submission_result(viewer, submission),
        sha256=submission.sha256,
        can_delete_file=viewer.is_instructor and not explain_file_in_use(submission),
        form=form,
    )


@require_competition_access(RequiredRole.INSTRUCTOR)
def confirm_file_deletion(
    request: HttpRequest, viewer: CompetitionViewer, submission_id: int
) -> HttpResponse:
    """Show what deleting a submission's file does, and delete it on POST."""
    submission, form = get_submission(viewer, submission_id), bind_form(request, ReasonForm)
    back_url = reverse("manage_submission", args=[viewer.competition.slug, submission_id])
    if form.is_valid():
        with add_errors_to_form(form):
            delete_submission_file(viewer, submission_id, form.cleaned_data["reason"])
            messages.success(request, "Deleted the file.")
            return redirect(back_url)
    template = "competition/submissions/delete_file.html"
    return render_page(request, viewer, template, upload=submission, form=form, back_url=back_url)


@require_competition_access(RequiredRole.STAFF)
def list_unscored_submissions(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the submissions whose missing score blocks the grades. On POST, an instructor settles them."""
    evaluations = list_unsettled_evaluations(viewer)
    submission_ids = list(evaluations.values_list("submission", flat=True))
    form = bind_form(request, SettlementForm, submission_ids=submission_ids)
    if form.is_bound:
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            settled_count = len(settle_submissions(viewer, **form.cleaned_data))
            messages.success(request, f"Resolved {format_count(settled_count, 'submission')}.")
            return redirect("unscored_submissions", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/submissions/unscored_list.html",
        form=form,
        evaluations=evaluations[:MAX_UNSCORED_ROWS],
        total_count=len(submission_ids),
        can_retry=evaluations.filter(status=EvaluationStatus.FAILED).exclude(submission__file="").exists(),
    )
