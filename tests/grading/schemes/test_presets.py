"""The preset schemes, checked against worked examples."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from competition.leaderboard.ranking import Ranking, ScoredSubmission
from grading.schemes import DEFAULT_SCHEME, calculate_grade
from grading.schemes.inputs import CompetitionResults, Mark, ScoredBaseline, StudentResults, TeamScores
from grading.schemes.presets import build_presets

DEADLINE = datetime(2030, 3, 15, 12, tzinfo=UTC)
SCHEMES = {name: preset.scheme for name, preset in build_presets(DEADLINE).items()}
# Weakest first: public 0.55 to 0.85, private 0.5 to 0.8.
BASELINES = [ScoredBaseline(f"B{n}", False, (55 + 10 * n) / 100, (50 + 10 * n) / 100) for n in range(4)]
COMPETITION = CompetitionResults(
    Ranking(higher_is_better=True, final_picks=2), BASELINES, best_private_score=0.9
)
EARLY_SUBMISSIONS = [ScoredSubmission(1, 1, DEADLINE - timedelta(days=8), 0.1, 0.1, False)]


def build_marks(**points):
    return {key: Mark(Decimal(value)) for key, value in points.items()}


@pytest.mark.parametrize(
    ("private", "item_marks", "points", "band"),
    [
        (0.81, {"report": 20, "exercises": 100, "exam": 30}, "100", "Pass"),
        (0.81, {"report": 1, "exercises": 60, "exam": 15}, "58", "Pass"),
        (0.80, {"report": 20, "exercises": 100, "exam": 30}, "0", "Fail"),
        (0.81, {"exercises": 100, "exam": 30}, "0", "Fail"),
        (0.81, {"report": 20, "exercises": "59.9", "exam": 30}, "0", "Fail"),
        (0.81, {"report": 20, "exercises": 100, "exam": 14}, "0", "Fail"),
    ],
)
def test_pass_fail_preset_requires_every_part(private, item_marks, points, band):
    competition = CompetitionResults(COMPETITION.ranking, BASELINES[-1:])
    grade = calculate_grade(
        SCHEMES["pass-fail"],
        StudentResults(TeamScores(0.99, private), marks=build_marks(**item_marks)),
        competition,
    )
    assert (grade.points, grade.band) == (Decimal(points), band)


@pytest.mark.parametrize(
    ("public", "private", "rank", "code", "points"),
    [
        (0.9, 0.9, 1, 2, "10.5"),
        (0.9, 0.9, 3, 2, "10.5"),
        (0.9, 0.9, 4, 2, "10"),
        (0.76, 0.65, 40, 2, "7"),
        (0.75, 0.7, 40, 0, "4"),
        (0.1, 0.1, 99, 2, "2"),
    ],
)
def test_ladder_preset_adds_baselines_code_and_rank_bonus(public, private, rank, code, points):
    grade = calculate_grade(
        SCHEMES["ladder"],
        StudentResults(TeamScores(public, private), rank=rank, marks=build_marks(code=code)),
        COMPETITION,
    )
    assert (grade.points, grade.out_of) == (Decimal(points), 10)


@pytest.mark.parametrize(
    ("student", "points"),
    [
        (StudentResults(TeamScores(0, 0.49), submissions=EARLY_SUBMISSIONS), "0"),
        (StudentResults(TeamScores(0, 0.55), submissions=EARLY_SUBMISSIONS), "40"),
        (StudentResults(TeamScores(0, 0.725), submissions=EARLY_SUBMISSIONS), "75"),
        (StudentResults(TeamScores(0, 0.8), submissions=EARLY_SUBMISSIONS), "90"),
        (StudentResults(TeamScores(0, 0.85), submissions=EARLY_SUBMISSIONS), "97.5"),
        (StudentResults(TeamScores(0, 0.9), submissions=EARLY_SUBMISSIONS), "105"),
        (StudentResults(TeamScores(0, 0.725)), "67.5"),
        (
            StudentResults(late_scores=[TeamScores(0, 0.725, days_late=3)], submissions=EARLY_SUBMISSIONS),
            "67.5",
        ),
        (
            StudentResults(
                late_scores=[TeamScores(0, 0.725, days_late=3)],
                submissions=EARLY_SUBMISSIONS,
                free_late_days=10,
            ),
            "75",
        ),
        (
            StudentResults(
                late_scores=[TeamScores(0, 0.99, days_late=1)],
                submissions=EARLY_SUBMISSIONS,
                free_late_days=1,
            ),
            "105",
        ),
        (
            StudentResults(
                TeamScores(0, 0.7),
                late_scores=[TeamScores(0, 0.725, days_late=1)],
                submissions=EARLY_SUBMISSIONS,
            ),
            "70",
        ),
    ],
)
def test_cut_offs_preset_interpolates_and_applies_penalties(student, points):
    grade = calculate_grade(SCHEMES["cut-offs"], student, COMPETITION)
    assert (grade.points, grade.out_of) == (Decimal(points), 100)


@pytest.mark.parametrize(("rmse", "points"), [(12.0, "42"), (10.0, "42"), (8.0, "58.67"), (4.0, "92")])
def test_score_report_talk_preset_interpolates_when_lower_is_better(rmse, points):
    competition = CompetitionResults(
        Ranking(higher_is_better=False, final_picks=2),
        [ScoredBaseline("Mean", False, 10.0, 10.0)],
        best_private_score=4.0,
    )
    student = StudentResults(TeamScores(rmse, rmse), marks=build_marks(report=22, talk=20))
    assert calculate_grade(SCHEMES["score-report-talk"], student, competition).points == Decimal(points)


@pytest.mark.parametrize(
    ("required", "private", "points"),
    [(("B1",), 0.61, 100), (("B1",), 0.6, 0), (("B0", "B2"), 0.65, 0), (("B0", "B2"), 0.71, 100)],
)
def test_default_scheme_requires_beating_every_required_baseline(required, private, points):
    competition = CompetitionResults(
        COMPETITION.ranking, [baseline._replace(required=baseline.name in required) for baseline in BASELINES]
    )
    assert (
        calculate_grade(DEFAULT_SCHEME, StudentResults(TeamScores(1.0, private)), competition).points
        == points
    )


def test_cut_offs_preset_description():
    scheme = SCHEMES["cut-offs"]
    assert [part.describe(lambda due_date: f"{due_date:%d %B}") for part in scheme.parts] == [
        "Beating 1, 2, 3 and 4 of the baselines earns 30, 50, 70 and 90 points. Between two baselines, "
        "points rise linearly. Your final submission's private score counts.",
        "Points rise linearly, from none at the strongest baseline to all at the class's best team. "
        "Your final submission's private score counts.",
        "Submit a valid file by 08 March. Missing it takes 10% off your leaderboard points.",
    ]
    assert scheme.describe_terms(has_late_period=True) == [
        "The grade is out of 100 points. It is rounded to 2 decimals.",
        "A score that equals a baseline does not beat it, unless it is a perfect score.",
        "A late submission loses 10% of its leaderboard points. It counts only if it raises your grade.",
    ]
