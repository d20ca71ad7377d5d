"""Detection of copies and probing, through the pages and the API."""

import numpy as np
import pytest

from competition.baselines.services import create_threshold_baseline
from competition.baselines.starter_script import STARTER_SUBMISSION_DESCRIPTION
from competition.common.answer_key_cache import get_answer_key
from competition.submissions.moderation import restore_submission, void_submission
from tests.competition.analytics.helpers import add_team_with_submission, get_json, get_page_html
from tests.support.classroom import Classroom, make_file, make_predictions

pytestmark = pytest.mark.django_db


def test_similarity_flags_copy_until_staff_submit_same_predictions(classroom):
    add_team_with_submission(classroom, "Honest", 9, 35)
    add_team_with_submission(classroom, "<First>", 5, 20)
    add_team_with_submission(
        classroom, "Second", content=make_file(make_predictions(5, 20).read().replace(b",", b";"))
    )
    leaderboard = get_json(classroom.instructor, "leaderboard/")
    (flag,) = get_json(classroom.instructor, "similarity/")["flags"]
    assert (flag["first"]["team"], flag["second"]["team"], flag["same_bytes"]) == ("<First>", "Second", False)
    assert (flag["evidence"]["mistakes"], flag["evidence"]["unusual_repeated"]) == (22, 11)
    assert "&lt;First&gt; and Second" in get_page_html(classroom.instructor, "manage/similarity/results/")
    assert get_json(classroom.instructor, "leaderboard/") == leaderboard
    classroom.submit(classroom.instructor, 5, 20)
    report = get_json(classroom.instructor, "similarity/")
    assert report["flags"] == []
    assert report["shared"] == [
        {
            "teams": ["<First>", "Second"],
            "public_score": 0.5,
            "equals": "the staff submission “predictions.csv”",
            "reason": "reference",
        }
    ]


@pytest.mark.parametrize(("threshold", "pair_count"), [(0.4, 3), (0.9, 0)])
def test_similarity_flags_three_teams_with_one_file_if_it_beats_baselines(classroom, threshold, pair_count):
    create_threshold_baseline(classroom.get_viewer(), "Pass mark", threshold)
    for name in "ABC":
        add_team_with_submission(classroom, name, 7, 30)
    assert len(get_json(classroom.instructor, "similarity/")["flags"]) == pair_count
    assert (
        "does not beat the baselines" in get_page_html(classroom.instructor, "manage/similarity/results/")
    ) != bool(pair_count)


def test_similarity_lists_starter_script_output(classroom):
    for name in "ABC":
        add_team_with_submission(classroom, name, 7, 30, description=STARTER_SUBMISSION_DESCRIPTION)
    report = get_json(classroom.instructor, "similarity/")
    assert (report["flags"], report["shared"][0]["reason"]) == ([], "starter")


def test_similarity_keeps_flag_after_voiding_and_disqualification(classroom):
    source = add_team_with_submission(classroom, "Source", 7, 30)
    copier = add_team_with_submission(classroom, "Copier", 7, 30)
    copy = copier.submissions.get()
    void_submission(classroom.get_viewer(), copy.pk, "Copied")
    classroom.submit(copier, 9, 12)
    classroom.submit(source, 8, 35)
    (flag,) = get_json(classroom.instructor, "similarity/")["flags"]
    assert (flag["second"]["submission_id"], flag["second"]["voided"]) == (copy.pk, True)
    assert "voided" in get_page_html(classroom.instructor, "manage/similarity/results/")
    restore_submission(classroom.get_viewer(), copy.pk, "The whole team is out")
    classroom.competition.teams.filter(name="Copier").update(disqualified=True)
    assert len(get_json(classroom.instructor, "similarity/")["flags"]) == 1


def test_similarity_names_teams_for_which_test_has_no_power(classroom):
    add_team_with_submission(classroom, "Flawless", 10, 37)
    add_team_with_submission(classroom, "Other", 5, 20)
    assert get_json(classroom.instructor, "similarity/")["undetectable"] == ["Flawless"]
    assert "too little power for 1 team" in get_page_html(classroom.instructor, "manage/similarity/results/")


def test_similarity_flags_crafted_log_loss_submission():
    classroom = Classroom(metric="log_loss")
    answer_key, probabilities = get_answer_key(classroom.competition.active_solution), np.full(47, 0.5)
    probabilities[:13] = 1 / (1 + np.exp(0.001 * 2.0 ** np.arange(13)))
    add_team_with_submission(classroom, "Sample", content=make_file(answer_key.build_sample_csv()))
    add_team_with_submission(
        classroom,
        "<Prober>",
        content=make_file(answer_key.to_csv(np.column_stack([probabilities, 1 - probabilities]))),
    )
    (probe,) = get_json(classroom.instructor, "similarity/")["probes"]
    assert (probe["upload"]["team"], probe["evidence"]["public_rows"]) == ("<Prober>", 10)
    html = get_page_html(classroom.instructor, "manage/similarity/results/")
    assert "1 submission flagged for probing" in html
    assert "&lt;Prober&gt;" in html
