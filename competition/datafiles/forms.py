"""Forms of the Data files page."""

from django import forms

from mlcore.review.finding import ACCEPTABLE_CODES, MAX_SUBJECT_LENGTH


class DataFileNameForm(forms.Form):
    """Identifies a data file by its exact name."""

    name = forms.CharField(strip=False)


class AcceptFindingForm(forms.Form):
    """Identifies the finding that an instructor accepts as harmless."""

    code = forms.ChoiceField(choices=[(code, code) for code in ACCEPTABLE_CODES])
    subject = forms.CharField(strip=False, max_length=MAX_SUBJECT_LENGTH)
