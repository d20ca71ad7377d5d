"""Free text, lists and row weights are never mistaken for classes or targets."""

import numpy as np
import pandas as pd
import pytest

from mlcore import AnswerKey, InvalidSolution
from mlcore.review import review
from mlcore.splits import ensure_usage, make_competition
from tests.support.tables import read_csv, to_csv

ANSWERS = [f"the river {first}{second}" for first in "abcdef" for second in "ghijklmnop"]
rng = np.random.default_rng(0)


def make_solution(labels, **columns):
    return to_csv(pd.DataFrame({"Id": range(len(labels)), "y": labels, **columns}))


def get_problem_codes(content, metric, **options):
    with pytest.raises(InvalidSolution) as exc_info:
        AnswerKey.from_file(content, metric, **options)
    return [problem.code for problem in exc_info.value.problems]


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "map_at_3"])
@pytest.mark.parametrize("answers", [ANSWERS, ANSWERS * 2, ANSWERS[:12] + ["yes", "no"] * 30])
def test_free_text_key_shows_no_answer_in_help_or_sample(answers, metric):
    key = AnswerKey.from_file(make_solution(answers), metric)
    assert "river" not in key.format_help() + key.build_sample_csv().decode()
    assert key.score(key.build_sample_csv()).public == 0
    assert key.score(make_solution(answers)).public == 1


@pytest.mark.parametrize("guess", [ANSWERS[0], ANSWERS[0].upper(), ANSWERS[0][:-1], "unrelated"])
def test_free_text_check_does_not_depend_on_the_answers(guess):
    assert AnswerKey.from_file(make_solution(ANSWERS), "accuracy").check(make_solution([guess] * 60)) == []


def test_free_text_score_counts_whole_answers_in_any_letter_case():
    predictions = [answer.upper() for answer in ANSWERS[:15]] + [answer[:-1] for answer in ANSWERS[15:]]
    assert (
        AnswerKey.from_file(make_solution(ANSWERS), "accuracy").score(make_solution(predictions)).public
        == 0.25
    )


def test_from_file_rejects_free_text_for_log_loss_unless_classes_are_declared():
    assert get_problem_codes(make_solution(ANSWERS), "log_loss") == ["too_many_classes"]
    assert AnswerKey.from_file(make_solution(ANSWERS), "log_loss", classes=ANSWERS).classes == ANSWERS


@pytest.mark.parametrize("answers", [ANSWERS, ANSWERS * 2, ANSWERS + ["yes", "no"] * 30])
def test_ensure_usage_keeps_the_public_share_with_rare_values(answers):
    usage = read_csv(ensure_usage(make_solution(answers), "accuracy")).Usage
    assert (usage == "Public").mean() == pytest.approx(0.3, abs=0.02)


def test_make_competition_declares_no_test_answer_of_free_text():
    files = make_competition(make_solution(ANSWERS, x=rng.random(60)), target="y", metric="accuracy")
    assert len(answers := set(read_csv(files.solution).y)) == 24
    assert answers.isdisjoint([*files.classes, *read_csv(files.sample).y])


@pytest.mark.parametrize("metric", ["accuracy", "map_at_3", "adjusted_rand"])
@pytest.mark.parametrize(
    "labels",
    [
        ["cat", "dog", "cat dog"] * 20,
        ["cat", "dog", "dog|cat"] * 20,
        ["['cat']", "['cat', 'owl']", "['dog', 'owl']"] * 20,
        [" ".join(rng.choice(list("abcdef"), 3, replace=False)) for _ in range(60)],
        [" ".join(map(str, rng.integers(0, 10**6, 5))) for _ in range(60)],
    ],
)
def test_from_file_rejects_label_lists(labels, metric):
    assert get_problem_codes(make_solution(labels), metric) == ["several_labels"]


@pytest.mark.parametrize(
    "classes",
    [
        ["hard tiles", "soft tiles", "hard tiles large space", "wood"],
        ["good", "very good", "bad", "very bad"],
        ["spam", "not spam"],
        [f"{colour} {shape}" for colour in ("red", "blue", "green") for shape in ("disc", "square", "star")],
        ["[0, 10]", "[11, 20]"],
        ["1", "1,5", "5"],
    ],
)
def test_from_file_accepts_multi_word_class_names(classes):
    key = AnswerKey.from_file(make_solution(classes * 10), "accuracy")
    assert sorted(key.classes) == sorted(classes)


@pytest.mark.parametrize("name", ["Weight", "sample_weight", "Fold"])
def test_from_file_rejects_weight_column_unless_validation_is_off(name):
    content = make_solution(rng.random(20), **{name: rng.random(20)})
    assert get_problem_codes(content, "rmse") == ["weight_column"]
    stored_key = AnswerKey.from_file(content, "rmse", validate=False)
    assert stored_key.target_columns == ["y", name]
    assert review(stored_key, {})[0].code == "weight_column"


def test_from_file_accepts_weight_as_only_target():
    assert AnswerKey.from_file(b"Id,Weight\n1,70\n2,80\n", "rmse").target_columns == ["Weight"]


def test_from_file_rejects_free_text_without_header():
    content = "".join(f"2830-{number}\t{answer}\n" for number, answer in enumerate(ANSWERS)).encode()
    assert get_problem_codes(content, "accuracy") == ["missing_columns"]


def test_from_file_accepts_a_width_among_several_targets():
    content = make_solution(rng.random(30), **{name: rng.random(30) for name in "xwh"})
    assert AnswerKey.from_file(content, "rmse").target_columns == ["y", "x", "w", "h"]


def test_from_file_accepts_half_open_intervals_as_classes():
    content = make_solution([f"({start}, {start + 1}]" for start in range(12)] * 5)
    assert len(AnswerKey.from_file(content, "accuracy").classes) == 12
