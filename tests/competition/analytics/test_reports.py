"""What all analytics reports must handle: no submissions, and extreme ones."""

import re

import numpy as np
import pytest

from benchmarks.simulation.population import SimulatedPopulation
from competition.common.answer_key_cache import get_answer_key
from mlcore.metrics import Input
from tests.competition.analytics.helpers import add_team_with_submission, get_json, get_page_html
from tests.support.classroom import (
    Classroom,
    make_file,
)

pytestmark = pytest.mark.django_db

STAFF_PAGES = ["uncertainty/results", "similarity/results", "debrief", "debrief/hardest-rows"]


def test_reports_show_empty_states_without_submissions(classroom):
    assert all(
        'class="card empty"' in get_page_html(classroom.instructor, f"manage/{path}/")
        for path in STAFF_PAGES[::2]
    )
    assert "No submissions yet" in get_page_html(classroom.instructor, "manage/similarity/results/")
    assert get_json(classroom.instructor, "debrief/hardest-rows/")["results"] == []
    assert get_json(classroom.instructor, "uncertainty/")["teams"] == []


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "metric", ["mcc", "auc", "auc_ovr", "log_loss", "map_at_3", "mse", "r2", "spearman", "adjusted_rand"]
)
def test_reports_are_finite_for_constant_perfect_and_extreme_predictions(metric):
    population = SimulatedPopulation.simulate(metric, 90, 2)
    rows = (
        f"{row},{truth},{'Private' if row % 3 else 'Public'}\n"
        for row, truth in enumerate(population.key.truth)
    )
    classroom = Classroom(solution="id,target,Usage\n" + "".join(rows), metric=metric)
    answer_key = get_answer_key(classroom.competition.active_solution)
    contents = [*map(answer_key.to_csv, population.predictions), answer_key.build_sample_csv()]
    if not answer_key.schema.has_class_columns:
        contents.append(answer_key.to_csv(answer_key.truth))
    if answer_key.metric.input in (Input.NUMBERS, Input.SCORES):
        contents.append(answer_key.to_csv(np.linspace(-1e99, 1e99, 90)))
    students = [
        add_team_with_submission(classroom, f"Team {number}", content=make_file(content))
        for number, content in enumerate(contents)
    ]
    classroom.release_results()
    html = [get_page_html(classroom.instructor, f"manage/{path}/") for path in STAFF_PAGES]
    html += [get_page_html(student, path) for student in students for path in ("debrief/", "debrief/entry/")]
    assert not re.search(r"\b(nan|NaN|inf|Infinity)\b", "".join(html))
    intervals = [get_json(student, "debrief/mine/")["place"] for student in students]
    assert all(interval["best_rank"] <= interval["rank"] <= interval["worst_rank"] for interval in intervals)
    assert all(interval["low"] <= interval["score"] <= interval["high"] for interval in intervals)
