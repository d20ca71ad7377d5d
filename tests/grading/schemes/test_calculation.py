"""Properties of every grade calculation, and the validation of schemes."""

import subprocess
import sys
import tomllib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pydantic
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from competition.leaderboard.ranking import Ranking, ScoredSubmission
from grading.schemes import Scheme, apply_override, calculate_grade
from grading.schemes.inputs import CompetitionResults, Mark, ScoredBaseline, StudentResults, TeamScores

NOON = datetime(2030, 3, 15, 12, tzinfo=UTC)
deterministic_settings = settings(derandomize=True, max_examples=150, deadline=None, database=None)

# Few distinct scores, so that ties with baselines and between them are common.
scores = st.integers(-3, 12).map(lambda n: n / 7)
points = st.decimals("0.01", 60, places=2)
percents = st.integers(0, 100)
splits = st.sampled_from(["private", "public", "both"])


@st.composite
def generate_parts(draw):
    part_points = draw(points)
    lower_points = sorted(min(value, part_points) for value in draw(st.lists(points, max_size=3)))
    fields_by_kind = {
        "target": {"judged_on": splits},
        "ladder": {
            "judged_on": splits,
            "interpolate": st.booleans(),
            "steps": st.sampled_from([[], [*lower_points, part_points]]),
        },
        "distance": {"start": st.sampled_from(["strongest", "weakest"])},
        "rank": {"places": st.just(lower_points[::-1]), "bonus": st.just(False)},
        "checkpoint": {"due": st.just(NOON), "beat": st.integers(0, 2), "penalty": percents},
        "team_item": {"marked_out_of": st.none() | points},
        "student_item": {},
    }
    kind = draw(st.sampled_from(list(fields_by_kind)))
    minimum = draw(st.sampled_from([None, None, None, None, *lower_points[:1]]))
    return {
        "kind": kind,
        "title": "Part",
        "points": part_points,
        "minimum": minimum,
        **draw(st.fixed_dictionaries(fields_by_kind[kind])),
    }


schemes = st.fixed_dictionaries(
    {
        "parts": st.lists(generate_parts(), min_size=1, max_size=4),
        "cap": st.none() | points,
        "decimals": st.integers(0, 4),
        "rounding": st.sampled_from(["nearest", "up", "down"]),
        "ties_count": st.booleans(),
        "late_penalty": percents,
        "late_penalty_limit": percents,
    }
).map(Scheme.model_validate)
competition_results = st.builds(
    CompetitionResults,
    st.builds(Ranking, st.booleans(), st.just(2)),
    st.lists(st.builds(ScoredBaseline, st.just("Simple"), st.booleans(), scores, scores), max_size=4),
    st.none() | scores,
    st.booleans(),
)
student_results = st.builds(
    StudentResults,
    st.none() | st.builds(TeamScores, scores, scores),
    st.lists(st.builds(TeamScores, scores, scores, st.just(2), st.integers(1, 12)), max_size=2),
    st.lists(
        st.builds(ScoredSubmission, st.just(1), st.just(1), st.just(NOON), scores, scores, st.just(False)),
        max_size=1,
    ),
    st.none() | st.integers(1, 6),
    st.just(False),
    st.dictionaries(st.sampled_from(["part", "part-2"]), st.builds(Mark, points)),
    st.dictionaries(st.just("part"), st.integers(0, 12)),
    st.integers(0, 3),
)


@deterministic_settings
@given(schemes, student_results, competition_results, st.integers(0, 4), st.integers(0, 4))
def test_better_score_never_lowers_grade(scheme, student, competition, public_gain, private_gain):
    public, private = (competition.ranking.get_sort_score(gain / 11) for gain in (public_gain, private_gain))

    def improve_scores(result):
        return result and result._replace(public=result.public + public, private=result.private + private)

    improved_student = replace(
        student,
        on_time_scores=improve_scores(student.on_time_scores),
        late_scores=[improve_scores(result) for result in student.late_scores],
        submissions=[improve_scores(result) for result in student.submissions],
        rank=student.rank and max(1, student.rank - private_gain),
    )
    # The team may become the best one, which changes the score that it is measured against.
    best_score = competition.best_private_score
    if improved_student.on_time_scores and best_score is not None:
        best_score = max(
            best_score, improved_student.on_time_scores.private, key=competition.ranking.get_sort_score
        )
    updated_competition = replace(competition, best_private_score=best_score)
    assert (
        calculate_grade(scheme, improved_student, updated_competition).points
        >= calculate_grade(scheme, student, competition).points
    )


@deterministic_settings
@given(schemes, student_results, competition_results)
def test_additional_late_submission_never_lowers_grade(scheme, student, competition):
    grades = [
        calculate_grade(scheme, replace(student, late_scores=student.late_scores[:n]), competition).points
        for n in range(3)
    ]
    assert grades == sorted(grades)


@deterministic_settings
@given(schemes, student_results, competition_results, points)
def test_grade_stays_within_bounds_and_lines_add_up(scheme, student, competition, override_points):
    grade = calculate_grade(scheme, student, competition)
    assert 0 <= grade.points <= scheme.round_points(sum(part.points for part in scheme.parts))
    assert scheme.cap is None or grade.points <= scheme.cap
    assert grade.points in (scheme.cap, round(grade.points, scheme.decimals))
    assert all(0 <= line.points <= line.out_of for line in grade.lines[: len(scheme.parts)])
    for checked_grade in (grade, apply_override(scheme, grade, override_points)):
        assert sum(line.points for line in checked_grade.lines) == checked_grade.points


@settings(deterministic_settings, max_examples=40)
@given(schemes)
def test_scheme_round_trips_through_toml(scheme):
    toml_text = tomli_w.dumps(scheme.model_dump(mode="json", exclude_none=True))
    assert Scheme.model_validate(tomllib.loads(toml_text)) == scheme


def build_single_part_scheme(kind="student_item", points=10, scheme=None, **fields):
    return Scheme.model_validate(
        {"parts": [{"kind": kind, "title": "Exam", "points": points, **fields}], **(scheme or {})}
    )


NO_BASELINES = CompetitionResults(Ranking(True, 2), [])


@pytest.mark.parametrize(
    ("mark", "options", "expected"),
    [
        ("2.675", {}, "2.68"),
        ("2.5", {"decimals": 0}, "3"),
        ("2.01", {"decimals": 0, "rounding": "up"}, "3"),
        ("2.99", {"decimals": 1, "rounding": "down"}, "2.9"),
        ("9.2", {"decimals": 0, "rounding": "up", "cap": "9.5"}, "9.5"),
        ("25", {}, "10"),
    ],
)
def test_grade_is_rounded_in_decimal_before_cap(mark, options, expected):
    student = StudentResults(marks={"exam": Mark(Decimal(mark))})
    assert calculate_grade(build_single_part_scheme(scheme=options), student, NO_BASELINES).points == Decimal(
        expected
    )


@pytest.mark.parametrize(("mark", "rounding", "expected"), [(20, "up", 20), (10, "down", 10)])
def test_rounding_ignores_division_remainders(mark, rounding, expected):
    third = {"kind": "student_item", "title": "Quiz", "points": 10, "marked_out_of": 30}
    scheme = Scheme.model_validate({"parts": [third] * 3, "decimals": 0, "rounding": rounding})
    student = StudentResults(marks={item.key: Mark(Decimal(mark)) for item in scheme.items})
    assert calculate_grade(scheme, student, NO_BASELINES).points == expected


def test_non_latin_titles_get_distinct_keys():
    assert (
        len(
            {build_single_part_scheme(title=title).items[0].key for title in ("Отчёт 1", "Экзамен 1", "期末")}
        )
        == 3
    )


def test_get_band_includes_lower_bound():
    bands = [{"label": "F", "percent": 0}, {"label": "A", "percent": 90}, {"label": "B", "percent": 70}]
    scheme = build_single_part_scheme(points=3, scheme={"bands": bands})
    assert [scheme.get_band(Decimal(value)) for value in ("2.7", "2.69", "2.1", "2.09", "0")] == list("ABBFF")


@pytest.mark.parametrize(("ties_count", "expected"), [(False, 0), (True, 10)])
@pytest.mark.parametrize("kind", ["target", "ladder"])
def test_tie_beats_baseline_only_with_ties_count(kind, ties_count, expected):
    competition = CompetitionResults(
        Ranking(False, 2), [ScoredBaseline("Mean", False, 0.5, 0.5)], ties_count=ties_count
    )
    assert (
        calculate_grade(
            build_single_part_scheme(kind), StudentResults(TeamScores(0.5, 0.5)), competition
        ).points
        == expected
    )


@pytest.mark.parametrize(("seconds", "public", "expected"), [(60, 0.6, 10), (61, 0.6, 0), (0, 0.5, 0)])
def test_checkpoint_uses_public_score_and_grace_period(seconds, public, expected):
    competition = CompetitionResults(
        Ranking(True, 2), [ScoredBaseline("Mean", False, 0.5, 0.0)], grace_period=timedelta(minutes=1)
    )
    student = StudentResults(
        submissions=[ScoredSubmission(1, 1, NOON + timedelta(seconds=seconds), public, 1.0, False)]
    )
    assert (
        calculate_grade(build_single_part_scheme("checkpoint", due=NOON, beat=1), student, competition).points
        == expected
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": -1}, "greater than or equal to 0"),
        ({"points": "NaN"}, "finite"),
        ({"points": 0}, "more than 0 points"),
        ({"bonus": True}, "more than 0 points"),
        ({"minimum": 11}, "Nobody could meet"),
        ({"minimun": 5}, "Extra inputs"),
        ({"title": "a\0b"}, "printable"),
        ({"kind": "ladder", "steps": [6, 4, 10]}, "must rise"),
        ({"kind": "ladder", "steps": [4, 6]}, "end at the part's 10 points"),
        ({"kind": "rank", "places": [11]}, "cannot earn more"),
        ({"kind": "checkpoint", "due": "2030-01-01T12:00"}, "timezone"),
        ({"scheme": {"bands": [{"label": "Pass", "percent": 50}]}}, "must start at 0"),
    ],
)
def test_scheme_rejects_invalid_values(options, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        build_single_part_scheme(**options)


def test_schemes_package_does_not_import_django():
    script = "import sys, grading.schemes.presets; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
