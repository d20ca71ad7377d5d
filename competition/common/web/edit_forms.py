"""Forms that edit stored values without undoing changes made since their page was loaded."""

from contextlib import suppress
from functools import wraps
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.utils.text import Truncator, normalize_newlines

from competition.common.locking import lock_scope
from competition.common.permissions import CourseViewer
from competition.common.versions import compute_version
from competition.common.web.pages import PageView

VERSIONS_FIELD = "shown_versions"
MAX_QUOTED_LENGTH = 10_000


class EditForm(forms.Form):
    """A form whose initial values are the stored ones, and which merges a post into them field by field.

    The page carries a version of each value that it showed. A field that the user did not edit gets the
    stored value. A field that both the user and someone else changed gets an error that quotes the stored
    value; posting the form again then replaces it. Decorate the view with `lock_on_post`.
    """

    shown_versions = forms.CharField(required=False, widget=forms.HiddenInput)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name != VERSIONS_FIELD:
            return super().get_initial_for_field(field, field_name)
        versions = QueryDict(mutable=True)
        for bound_field in self.visible_fields():
            versions[bound_field.name] = _compute_input_version(bound_field, _get_stored_input(bound_field))
        return versions.urlencode()

    def full_clean(self) -> None:
        conflicts = self._merge_stored_values() if self.is_bound else []
        super().full_clean()
        if self.is_bound:
            del self.cleaned_data[VERSIONS_FIELD]
        for field in conflicts:
            self.add_error(field.name, _describe_conflict(field))

    def _merge_stored_values(self) -> list[forms.BoundField]:
        """Replace unedited inputs in `data` with the stored values, and return the conflicting fields."""
        versions_field = self[VERSIONS_FIELD]
        shown_versions, stored_versions = QueryDict(versions_field.data), QueryDict(versions_field.initial)
        merged_data, conflicts = self.data.copy(), []  # type: ignore[attr-defined]
        for field in self.visible_fields():
            if field.name not in shown_versions:
                continue
            posted_version = _compute_input_version(field, field.data)
            if posted_version == shown_versions[field.name]:
                stored_input = _get_stored_input(field)
                merged_data.setlist(
                    field.html_name, stored_input if _is_list(stored_input) else [stored_input]
                )
            elif stored_versions[field.name] not in (shown_versions[field.name], posted_version):
                conflicts.append(field)
        merged_data[versions_field.html_name] = versions_field.initial
        self.data = merged_data
        return conflicts


def lock_on_post(view: PageView) -> PageView:
    """Run a POST under the lock of the competition or course, so that an `EditForm` merges atomically."""

    @wraps(view)
    def call_view_with_lock(request: HttpRequest, viewer: CourseViewer, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, viewer, **kwargs)
        with lock_scope(viewer):
            return view(request, viewer, **kwargs)

    return call_view_with_lock


def _get_stored_input(field: forms.BoundField) -> Any:
    return _format_input(field, field.initial)


def _format_input(field: forms.BoundField, value: Any) -> Any:
    """Return `value` as a browser posts it: a string, or a list of them for a multiple choice."""
    value = field.field.prepare_value(value)
    if isinstance(field.field, forms.BooleanField):
        return "on" if value else ""
    if isinstance(field.field.widget, forms.DateTimeInput):
        return field.field.widget.format_value(value) or ""
    if _is_list(value):
        return sorted(map(str, value))
    return "" if value is None else str(value)


def _compute_input_version(field: forms.BoundField, value: Any) -> str:
    """Return a version that ignores how a browser reformats line endings, seconds and checkboxes."""
    with suppress(ValidationError):
        value = _format_input(field, field.field.to_python(value))
    return compute_version(normalize_newlines(str(value)))


def _describe_conflict(field: forms.BoundField) -> str:
    stored_input = _get_stored_input(field)
    text = ", ".join(stored_input) if _is_list(stored_input) else stored_input
    change = f"changed this to “{Truncator(text).chars(MAX_QUOTED_LENGTH)}”" if text else "cleared this"
    return f"Someone {change} after you opened the page. Nothing was saved. Save again to replace it."


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)
