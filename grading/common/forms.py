"""The points field, and the form that mark imports and grade exports share."""

import hashlib
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.core.files import File
from django.core.validators import MinValueValidator
from django.utils.text import Truncator

from competition.common.encoding_fields import build_encoding_form_field
from competition.common.exceptions import ServiceError
from competition.common.storage import read_uploaded_table
from grading.lms import MIN_MAXIMUM, GradeColumn, read_grade_columns
from grading.schemes.values import DECIMAL_PLACES, MAX_POINTS, format_decimal
from mlcore import InvalidFile

_OPTION_FIELDS = ("column", "maximum", "encoding")


class PointsFormField(forms.DecimalField):
    """A number of points, shown without trailing zeros."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("widget", forms.NumberInput({"step": "any"}))
        super().__init__(min_value=0, max_value=MAX_POINTS, decimal_places=DECIMAL_PLACES, **options)

    def prepare_value(self, value: Any) -> Any:
        return format_decimal(value) if isinstance(value, Decimal) else value


class GradeFileForm(forms.Form):
    """An uploaded gradebook file, and the options for reading it.

    The server does not store the file, so the browser sends it again whenever an option changes.
    """

    file = forms.FileField(help_text="A spreadsheet or an LMS export, with a row for each student.")
    column = forms.CharField(required=False, widget=forms.Select)
    maximum = PointsFormField(
        required=False,
        validators=[MinValueValidator(MIN_MAXIMUM)],
        help_text="What the grade item or column is out of. Points are scaled to fit.",
    )
    encoding = build_encoding_form_field()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        upload = self.files.get("file")
        self.source = _compute_digest(upload) if upload else self.data.get("lms", "")
        # Discard the options that were chosen for another file or format.
        if self.data.get("source", self.source) != self.source:
            self.data = {name: value for name, value in self.data.items() if name not in _OPTION_FIELDS}
        self.columns: list[GradeColumn] = []
        if upload:
            # The import or export reports why a file cannot be read.
            with suppress(InvalidFile, ServiceError):
                self.columns = read_grade_columns(read_uploaded_table(upload), self.data.get("encoding", ""))
        self.fields["column"].widget.choices = [
            ("", "Detect from the title"),
            *_list_column_choices(self.columns),
        ]

    @property
    def file_options(self) -> dict[str, Any]:
        """The cleaned options, as keyword arguments for the import or export."""
        return {name: self.cleaned_data[name] for name in _OPTION_FIELDS}


def _compute_digest(upload: File) -> str:
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _list_column_choices(columns: list[GradeColumn]) -> list[tuple[str, str]]:
    """Return a choice for each column: its title, or its number if that repeats, and sample values."""
    title_counts = Counter(column.title for column in columns)
    return [
        (
            column.title if title_counts[column.title] == 1 else str(column.index + 1),
            Truncator(f"{column.title[:60]}: {'; '.join(column.samples) or 'empty'}").chars(90),
        )
        for column in columns
    ]
