"""The Submit tab: submitting predictions, the team's submission history, and its final selection."""

from typing import Any
from uuid import uuid4

from django.core.files import File
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.baselines.selectors import list_baseline_progress
from competition.common.deadlines import get_viewer_window
from competition.common.deleted_files import require_stored_path
from competition.common.downloads import serve_stored_file
from competition.common.hooks import hooks
from competition.common.http import get_received_at, get_site_url
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_items
from competition.jobs.deferred_requests import run_in_worker
from competition.leaderboard.visibility import get_score_visibility
from competition.submissions.final_selection import can_change_final_selection, set_final_selection
from competition.submissions.forms import SubmissionForm
from competition.submissions.selectors import (
    get_submission,
    list_own_submissions,
    list_submission_results,
    wait_for_result,
)
from competition.submissions.services import MAX_DESCRIPTION_LENGTH, check_submission_file, create_submission
from competition.submissions.views.score_chart import build_score_chart
from competition.teams.quotas import get_own_quota
from mlcore import InvalidSubmission

# Most files are scored within this time, so that their page does not need to poll.
RESULT_TIMEOUT_SECONDS = 1


@require_competition_access(RequiredRole.ANYONE)
def show_submit_page(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the Submit tab, or redirect to the rules if the viewer has not accepted them."""
    if viewer.must_accept_rules:
        return redirect("rules", viewer.competition.slug)
    return _render_submit_page(request, viewer)


@require_POST
@require_competition_access(RequiredRole.ANYONE)
def submit_predictions(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Submit the posted file, and show its result."""
    if "check" in request.POST:
        # A check must never count as a submission, whatever URL it is posted to.
        return redirect("check_file", viewer.competition.slug, preserve_request=True)
    values = get_cleaned_data(request, SubmissionForm)
    upload = values.pop("file")
    # A page that got no response keeps its idempotency key, and the student may choose another file on it.
    submission = create_submission(
        viewer, upload, received_at=get_received_at(request), key_per_file=True, **values
    )
    wait_for_result(viewer, submission, RESULT_TIMEOUT_SECONDS)
    return redirect(reverse("submissions", args=[viewer.competition.slug], query={"latest": submission.pk}))


@run_in_worker("Checking the file")
@require_POST
@require_competition_access(RequiredRole.ANYONE)
def check_predictions(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Validate the posted file without submitting it, and show the Submit tab with the outcome."""
    values = get_cleaned_data(request, SubmissionForm)
    file_check = _check_file(viewer, values["file"])
    return _render_submit_page(request, viewer, file_check=file_check, description=values["description"])


@require_POST
@require_competition_access(RequiredRole.ANYONE)
def select_final_submission(
    request: HttpRequest, viewer: CompetitionViewer, submission_id: int
) -> HttpResponse:
    """Select or deselect a final submission, and return to its row in the history."""
    is_selected = request.POST.get("picked") == "yes"
    set_final_selection(viewer, submission_id, is_selected, received_at=get_received_at(request))
    query = {"page": page_number} if (page_number := request.POST.get("page")) else None
    fragment = f"submission-{submission_id}"
    return redirect(reverse("submissions", args=[viewer.competition.slug], query=query, fragment=fragment))


@require_competition_access(RequiredRole.ANYONE)
def download_submission(
    request: HttpRequest, viewer: CompetitionViewer, submission_id: int
) -> HttpResponseBase:
    """Serve the file of a submission that the viewer may see."""
    submission = get_submission(viewer, submission_id)
    return serve_stored_file(request, require_stored_path(submission.file), submission.file_name)


def _check_file(viewer: CompetitionViewer, upload: File) -> dict[str, Any]:
    try:
        return {"file_name": upload.name, "notes": check_submission_file(viewer, upload)}
    except InvalidSubmission as error:
        return {"file_name": upload.name, "problems": error.problems}


def _render_submit_page(request: HttpRequest, viewer: CompetitionViewer, **context: Any) -> HttpResponse:
    now, page = timezone.now(), paginate_items(request, list_own_submissions(viewer))
    results, baseline_progress = list_submission_results(viewer, page), list_baseline_progress(viewer)
    return render_page(
        request,
        viewer,
        "competition/submissions/submit.html",
        page=page,
        submissions=results,
        latest=next((result for result in results if str(result.id) == request.GET.get("latest")), None),
        has_pending=any(result.is_pending for result in results),
        timing=get_viewer_window(viewer).get_timing(now),
        can_see_private=get_score_visibility(viewer).can_see_private,
        quota=None if viewer.is_staff else get_own_quota(viewer, now),
        can_select=not viewer.is_staff and can_change_final_selection(viewer),
        lateness=hooks.grading.get_own_lateness(viewer),
        baseline_progress=baseline_progress,
        chart=build_score_chart(results, baseline_progress),
        idempotency_key=uuid4(),
        max_description_length=MAX_DESCRIPTION_LENGTH,
        site=get_site_url(request),
        **context,
    )
