"""The classes of the answer key narrow the detection of a submission's encoding."""

import pytest

from mlcore import AnswerKey

WESTERN_LABELS = ["é", "Åsa", "Müller", "ß", "Šárka", "Nuñez–Peña", "€5", "Ægir Þór", "pâte", "naïve"]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((label, encoding) for label in WESTERN_LABELS for encoding in ("cp1252", "utf-8", "utf-16")),
        ("дуб", "cp1251"),
    ],
)
def test_score_reads_labels_in_any_encoding(label, encoding):
    text = "Id,Label\n" + "".join(f"{row},{label if row % 2 else 'other'}\n" for row in range(10))
    assert AnswerKey.from_file(text.encode(), "accuracy").score(text.encode(encoding)).public == 1
