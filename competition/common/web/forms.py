"""The helpers, fields and renderer that all forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils import timezone

from competition.common.dates import validate_year
from competition.common.exceptions import (
    ConfirmationRequiredError,
    ConfirmCallback,
    InvalidFileError,
    RoleRequiredError,
    ServiceError,
)
from competition.common.model_fields import MAX_REASON_LENGTH


class ComponentFormRenderer(TemplatesSetting):
    """Renders forms and their fields with the templates in `components/`."""

    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


def bind_form[AnyForm: forms.BaseForm](
    request: HttpRequest, form_class: type[AnyForm], **kwargs: Any
) -> AnyForm:
    """Return a form bound to the data of a POST, or else an unbound form, which is never valid."""
    if request.method == "POST":
        return form_class(request.POST, request.FILES, **kwargs)
    return form_class(**kwargs)


def get_cleaned_data(request: HttpRequest, form_class: type[forms.BaseForm], **kwargs: Any) -> dict[str, Any]:
    """Return the cleaned data of a form that has no page of its own.

    Raise `ServiceError` with all of its errors, which the middleware shows as a message on the previous page.
    """
    form = bind_form(request, form_class, **kwargs)
    if not form.is_valid():
        errors = [f"{field.label}: {error}" for field in form for error in field.errors]
        raise ServiceError("invalid_request", " ".join([*errors, *map(str, form.non_field_errors())]))
    return form.cleaned_data


def build_confirm_callback(request: HttpRequest) -> ConfirmCallback:
    """Return a callback that shows the confirmation page for each code that `request` has not confirmed."""

    def require_confirmation(code: str, detail: str) -> None:
        if code not in request.POST.getlist("confirmed"):
            raise ConfirmationRequiredError(code, detail)

    return require_confirmation


@contextmanager
def add_errors_to_form(form: forms.BaseForm) -> Iterator[None]:
    """Catch a `ServiceError` or `ValidationError` from the block and add it to `form`, which keeps its input.

    `RoleRequiredError` and `ConfirmationRequiredError` propagate to the middleware.
    """
    try:
        yield
    except RoleRequiredError, ConfirmationRequiredError:
        raise
    except InvalidFileError as error:
        form.add_error(None, ValidationError([problem.message for problem in error.problems]))
    except ServiceError as error:
        form.add_error(None, error.detail)
    except ValidationError as error:
        for name, messages in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(messages))


class LocalDateTimeField(forms.DateTimeField):
    """A date and time in the course's zone. A date alone is rejected, because its time would be a guess."""

    widget = forms.DateTimeInput(format="%Y-%m-%dT%H:%M:%S", attrs={"type": "datetime-local", "step": "1"})
    initial_timestamp: datetime | None = None

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        self.initial_timestamp = form.initial.get(field_name)
        self.help_text = f"{timezone.get_current_timezone_name()} time. {self.help_text}"
        return super().get_bound_field(form, field_name)

    def to_python(self, value: Any) -> datetime | None:
        if value and isinstance(value, str):
            if ":" not in value:
                raise ValidationError("Give the time of day too.")
            # An unedited value keeps its UTC offset, even in the hour that a clock change repeats.
            if self._is_initial_value(value):
                return self.initial_timestamp
        if timestamp := super().to_python(value):
            validate_year(timestamp)
        return timestamp

    def _is_initial_value(self, value: str) -> bool:
        if not self.initial_timestamp:
            return False
        return f"{timezone.localtime(self.initial_timestamp):%Y-%m-%dT%H:%M:%S}" in (value, f"{value}:00")


class ReasonForm(forms.Form):
    """The reason for a staff action."""

    reason = forms.CharField(max_length=MAX_REASON_LENGTH, help_text="Recorded in the audit log.")
