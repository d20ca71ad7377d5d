"""Copying a scheme to another competition."""

import tomllib
from datetime import timedelta
from decimal import Decimal

import tomli_w

from grading.saved_schemes.selectors import dump_scheme, get_scheme
from grading.saved_schemes.services import load_scheme
from tests.grading.helpers import REPORT, offset_from_now, set_scheme
from tests.support.classroom import Classroom


def test_load_scheme_restores_dump_with_shifted_dates(classroom):
    assert dump_scheme(classroom.competition) is None
    due, year = offset_from_now(days=3), timedelta(days=364)
    set_scheme(
        classroom,
        {**REPORT, "due": due},
        {"kind": "checkpoint", "title": "Start", "points": "0.1", "due": due},
    )
    next_year = Classroom("next", "next-pets")
    data = tomllib.loads(tomli_w.dumps(dump_scheme(classroom.competition)))
    load_scheme(next_year.get_viewer(), data, lambda due_date: due_date + year)
    parts = get_scheme(next_year.competition).parts
    assert [(part.points, part.due) for part in parts] == [(20, due + year), (Decimal("0.1"), due + year)]
