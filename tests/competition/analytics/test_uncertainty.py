"""Intervals of scores and ranks, through the pages and the API."""

import re

import numpy as np
import pytest

from competition.baselines.services import create_threshold_baseline
from competition.common import storage
from competition.corrections.services import correct_answer_key
from competition.scoring.answer_keys import ScoringOptions
from tests.competition.analytics.helpers import add_team_with_submission, get_json, get_page_html
from tests.support.classroom import ANSWER_KEY_CSV, Classroom, make_file, run_workers

pytestmark = pytest.mark.django_db


def test_uncertainty_report_separates_leads_from_noise(classroom):
    classroom.add_baseline("Simple", 5, 29, required=True)
    create_threshold_baseline(classroom.get_viewer(), "Floor", 0.1)
    for name, private in (("A", 31), ("B", 30), ("C", 12)):
        add_team_with_submission(classroom, name, 5, private)
    report = get_json(classroom.instructor, "uncertainty/")
    a, b, c = report["teams"]
    assert [(team["best_rank"], team["worst_rank"]) for team in (a, b, c)] == [(1, 2), (1, 2), (3, 3)]
    assert a["low"] < a["score"] == 31 / 37 < a["high"]
    assert [lead["verdict"] for lead in (a["next_team"], b["next_team"], *c["baselines"])] == [
        "within_noise",
        "ahead",
        "ahead",
        "behind",
    ]
    assert [
        (baseline["ahead"], baseline["within_noise"], baseline["behind"]) for baseline in report["baselines"]
    ] == [
        (3, 0, 0),
        (0, 2, 1),
    ]
    assert "2 teams are tied for first" in get_page_html(classroom.instructor, "manage/uncertainty/results/")
    assert {
        team["score"] for team in get_json(classroom.instructor, "uncertainty/?split=public")["teams"]
    } == {0.5}


def test_uncertainty_report_rereads_files_only_after_submission_or_answer_key_changes(classroom, monkeypatch):
    student, reads, read = add_team_with_submission(classroom, "A", 5, 20), [], storage.read_stored_file
    assert get_json(classroom.instructor, "uncertainty/")["teams"][0]["score"] == 20 / 37
    classroom.submit(student, 1, 1)
    monkeypatch.setattr(storage, "read_stored_file", lambda name: reads.append(name) or read(name))
    get_json(classroom.instructor, "uncertainty/")
    assert reads == []
    classroom.submit(student, 9, 36)
    assert get_json(classroom.instructor, "uncertainty/")["teams"][0]["low"] > 0.85
    swapped = re.sub("cat|dog", lambda match: {"cat": "dog", "dog": "cat"}[match[0]], ANSWER_KEY_CSV)
    correct_answer_key(
        classroom.get_viewer(), make_file(swapped), ScoringOptions("accuracy"), "The labels were swapped."
    )
    run_workers()
    assert get_json(classroom.instructor, "uncertainty/")["teams"][0]["low"] > 0.85


def test_uncertainty_report_rejects_too_few_groups_and_debrief_omits_interval():
    grouped = (
        ANSWER_KEY_CSV.replace("Usage", "Usage,Group")
        .replace("Public", "Public,a")
        .replace("Private", "Private,b")
    )
    classroom = Classroom(solution=grouped)
    student = add_team_with_submission(classroom, "A")
    assert get_json(classroom.instructor, "uncertainty/", 409)["code"] == "too_few_groups"
    assert "at least 5 groups" in get_page_html(classroom.instructor, "manage/uncertainty/results/")
    classroom.release_results()
    team_debrief = get_json(student, "debrief/mine/")
    assert (team_debrief["place"], np.trace(team_debrief["diagnosis"]["confusion"]["counts"])) == (None, 20)
