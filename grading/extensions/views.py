"""Pages for granting and revoking extensions."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.forms import add_errors_to_form, bind_form, build_confirm_callback
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_queryset
from competition.teams.extensions import list_extensions
from grading.extensions.forms import ExtensionForm
from grading.extensions.selectors import get_extension_targets
from grading.extensions.services import grant_extension_with_effect, revoke_extension_with_effect


@require_competition_access(RequiredRole.STAFF)
def manage_extensions(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the extensions. On POST, grant one."""
    targets = get_extension_targets(viewer.competition)
    form = bind_form(request, ExtensionForm, viewer=viewer, targets=targets)
    if request.method == "POST":
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            _, effect = grant_extension_with_effect(
                viewer, **form.get_extension_fields(), confirm=build_confirm_callback(request)
            )
            messages.success(request, f"The extension is saved. {effect}")
            return redirect("extensions", viewer.competition.slug)
    search = ["team__name", "enrolment__name", "enrolment__email", "reason"]
    page = paginate_queryset(request, list_extensions(viewer), search=search, sorts={"deadline": "deadline"})
    rows = [(extension, targets.get(extension.extends)) for extension in page]
    return render_page(
        request,
        viewer,
        "grading/extensions/extensions.html",
        form=form,
        page=page,
        rows=rows,
        targets=targets,
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def confirm_revocation(request: HttpRequest, viewer: CompetitionViewer, extension_id: int) -> HttpResponse:
    """Revoke an extension once the instructor has confirmed its effect."""
    effect = revoke_extension_with_effect(viewer, extension_id, confirm=build_confirm_callback(request))
    messages.success(request, f"The extension is revoked. {effect}")
    return redirect("extensions", viewer.competition.slug)
