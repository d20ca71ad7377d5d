"""The analytics pages. Views that read submitted files return fragments, which pages load with htmx."""

from django.http import HttpRequest, HttpResponse

from competition.analytics.charts.class_charts import build_class_charts
from competition.analytics.charts.diagnosis_charts import build_diagnosis_charts
from competition.analytics.charts.interval_scale import IntervalScale
from competition.analytics.debrief import (
    build_class_debrief,
    build_team_debrief,
    diagnose_submission,
    get_hardest_rows,
)
from competition.analytics.similarity import get_similarity_report
from competition.analytics.uncertainty import get_uncertainty_report
from competition.analytics.watch_list import ConcernReason, WatchedStudent, list_watched_students
from competition.common.exceptions import ConflictError, NotFoundError
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list
from competition.jobs.exceptions import JobFailedError
from competition.jobs.pages import show_progress
from competition.leaderboard.ranking import Split

UNCERTAINTY_RESULTS_TEMPLATE = "competition/analytics/uncertainty_results.html"


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_class_debrief(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the debrief to staff."""
    debrief = build_class_debrief(viewer)
    charts = build_class_charts(debrief, viewer.competition.metric)
    return render_page(request, viewer, "competition/analytics/class_debrief.html", debrief=debrief, **charts)


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_diagnosis(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Return the fragment with the diagnosis of the query's `submission`."""
    try:
        submission_id = int(request.GET.get("submission", ""))
    except ValueError:
        raise NotFoundError("submission") from None
    charts = build_diagnosis_charts(diagnose_submission(viewer, submission_id))
    return render_page(request, viewer, "competition/analytics/diagnosis.html", **charts)


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_hardest_rows(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Return the fragment with the rows that most teams got wrong."""
    rows, team_count = get_hardest_rows(viewer)
    return render_page(
        request,
        viewer,
        "competition/analytics/hardest_rows.html",
        rows=rows,
        team_count=team_count,
        has_targets=len({row.target for row in rows}) > 1,
    )


@require_competition_access(RequiredRole.ANYONE)
@show_progress
def show_team_debrief(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the debrief to a student, with their own team highlighted."""
    debrief, team_id = build_class_debrief(viewer), viewer.team.pk if viewer.team else None
    charts = build_class_charts(debrief, viewer.competition.metric, team_id)
    result = debrief.find_result(viewer.team)
    return render_page(
        request, viewer, "competition/analytics/team_debrief.html", debrief=debrief, result=result, **charts
    )


@require_competition_access(RequiredRole.ANYONE)
@show_progress
def show_team_diagnosis(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Return the fragment with the interval and the diagnosis of the viewer's final submission."""
    debrief = build_team_debrief(viewer)
    charts = build_diagnosis_charts(debrief.diagnosis) if debrief.diagnosis else {}
    return render_page(
        request, viewer, "competition/analytics/team_diagnosis.html", interval=debrief.interval, **charts
    )


@require_competition_access(RequiredRole.STAFF)
def show_similarity(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the page for copies and probing."""
    return render_page(request, viewer, "competition/analytics/similarity.html")


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_similarity_results(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Return the fragment with the similarity report."""
    report = get_similarity_report(viewer)
    flags = paginate_list(request, report.flags, search=["teams"], sorts=[])
    return render_page(
        request, viewer, "competition/analytics/similarity_results.html", report=report, page=flags
    )


@require_competition_access(RequiredRole.STAFF)
def show_uncertainty(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the page for score uncertainty."""
    return render_page(
        request, viewer, "competition/analytics/uncertainty.html", split=_get_requested_split(request)
    )


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_uncertainty_results(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Return the fragment with the uncertainty report, or with the reason why there is none."""
    try:
        report = get_uncertainty_report(viewer, _get_requested_split(request))
    except JobFailedError as error:
        if error.status != ConflictError.status:
            raise
        return render_page(request, viewer, UNCERTAINTY_RESULTS_TEMPLATE, error=error)
    page = paginate_list(request, report.teams, search=["team"], sorts=["rank", "team", "wins"])
    scale = IntervalScale.from_intervals(list(page), viewer.competition.metric)
    return render_page(
        request,
        viewer,
        UNCERTAINTY_RESULTS_TEMPLATE,
        report=report,
        page=page,
        scale=scale,
        rows=[(team, *map(scale.format_position, (team.low, team.score, team.high))) for team in page],
        baseline_positions=[scale.format_position(baseline.score) for baseline in report.baselines],
    )


@require_competition_access(RequiredRole.STAFF)
def show_watch_list(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the watch-list, filtered by the query's `reason`."""
    students, selected_reason = list_watched_students(viewer), request.GET.get("reason", "")
    students_by_reason: dict[str, list[WatchedStudent]] = {
        reason: [student for student in students if student.has_concern(reason)] for reason in ConcernReason
    }
    page = paginate_list(
        request,
        students_by_reason.get(selected_reason, students),
        search=["name", "email", "team", "section"],
        sorts=["name", "team", "section"],
    )
    return render_page(
        request,
        viewer,
        "competition/analytics/watch_list.html",
        page=page,
        student_count=len(students),
        reason_counts=[(reason, len(matches)) for reason, matches in students_by_reason.items()],
        selected_reason=selected_reason,
        email_addresses=", ".join(student.email for student in page.paginator.object_list if student.email),
    )


def _get_requested_split(request: HttpRequest) -> Split:
    return Split.PUBLIC if request.GET.get("split") == Split.PUBLIC else Split.PRIVATE
