"""Finding a person in free text."""

import pytest

from competition.privacy.name_matcher import NameMatcher


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NÚÑEZ, María José", "*"),
        ("maria_nunez.csv, MariaNunez", "*.csv, *"),
        ("Mari\u0301a Nu\u0301n\u0303ez's idea", "*'s idea"),
        ("Ask maria.nunez@example.edu", "Ask *"),
        ("María José López and Mariana Núñez", "María José López and Mariana Núñez"),
        ("From m.x+maria_nunez@mail.example.org.", "From *."),
        ("maria.nunez2@example.edu", "maria.nunez2@example.edu"),
        ("maria.nunez.lopez@example.edu", "maria.nunez.lopez@example.edu"),
        ("Student 20270 scored 0.20270", "Student * scored 0.20270"),
        ("María, on 5 May", "María, on 5 May"),
    ],
)
def test_name_matcher_replaces_name_in_any_order_and_spelling(text, expected):
    excluded = ["María José López", "maria.nunez.lopez@example.edu"]
    matcher = NameMatcher(["maria.nunez@example.edu", "20270"], ["María José Núñez"], excluded=excluded)
    assert matcher.replace(text, "*") == expected
