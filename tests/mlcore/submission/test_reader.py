"""Every submission whose meaning is unambiguous is read and scored."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from mlcore import AnswerKey, InvalidSubmission
from tests.mlcore.submission.helpers import (
    BINARY_SOLUTION,
    MULTICLASS_SOLUTION,
    NUMERIC_SOLUTION,
    TEXT_SOLUTION,
    build_key,
    encode_lines,
    get_problems,
)


@pytest.mark.parametrize(
    "text",
    [
        "Survived,Id / 1,14 / 1,13 / 1,12 / 0,11",
        "# id, SURVIVED / 11, 0 / 12, 1 / 13, 1 / 14, 1",
        ",Id,Survived / 0,11,0 / 1,12,1 / 2,13,1 / 3,14,1",
        "Unnamed: 0,Id,Prediction / 0,11,0 / 1,12,1 / 2,13,1 / 3,14,1",
        '"Id","Survived" / "1",11,0 / "2",12,1 / "3",13,1 / "4",14,1',
        '"Id" "Survived" / "1" 11 0 / "2" 12 1 / "3" 13 1 / "4" 14 1',
        "Id,Survived / 1,11,0 / 2,12,1 / 3,13,1 / 4,14,1",
        "Id\tSurvived / 7\t14\t1 / 2\t12\t1 / 9\t13\t1 / 4\t11\t0",
        "Id;Survived / 11;FALSCH / 12;WAHR / 13;WAHR / 14;WAHR",
        "Id;Survived / 11;FAUX / 12;VRAI / 13;VRAI / 14;VRAI",
        "PassengerId,Prediction / 12,1 / 11,0 / 13,1 / 14,1",
        "11,0 / 12,1 / 13,1 / 14,1",
        "0,11 / 1,12 / 1,13 / 1,14",
        "0,11,0 / 1,12,1 / 2,13,1 / 3,14,1",
        "0,1 / 11,0 / 12,1 / 13,1 / 14,1",
        ",0,1 / 0,11,0 / 1,12,1 / 2,13,1 / 3,14,1",
        ",0 / 11,0 / 12,1 / 13,1 / 14,1",
        "1.1e+01 0.0e+00 / 1.2e+01 1.0e+00 / 1.3e+01 1.0e+00 / 1.4e+01 1.0e+00",
        "# Id,Survived / 11.0,0.0 / 12.0,1.0 / 13.0,1.0 / 14.0,1.0",
        "# Id Survived / 11 0 / 12 1 / 13 1 / 14 1",
        "# Id,Survived / 11 0 / 12 1 / 13 1 / 14 1",
        "Id;Survived / 11;0,000 / 12;1,000 / 13;1,000 / 14;1,000",
        "Id;Survived / 11,0;0,0 / 12,0;1,0 / 13,0;1,0 / 14,0;1,0",
        "Id,Survived / 11,False / 12,TRUE / 13,true / 14,1.000e+00",
        "Run 3, random forest / Id,Survived / 11,0 / 12,1 / 13,1 / 14,1",
        "Id,Age,Survived,Probability / 11,1,0,0.2 / 12,30,1,0.9 / 13,4,1,0.8 / 14,,1,0.7",
        "Id,Survived / 11,0 / 12,1 / Id,Survived / 13,1 / 14,1",
    ],
)
def test_score_accepts_every_unambiguous_layout(text):
    score = build_key(BINARY_SOLUTION).score(encode_lines(text))
    assert (score.public, score.private) == (1, 0.5)


def test_check_returns_notes_on_assumptions():
    assert build_key(BINARY_SOLUTION).check(encode_lines("Id,Prediction / 11,0.0 / 12,1 / 13,1 / 14,1")) == [
        "Read column 'Prediction' as 'Survived'.",
        "Read labels such as '0.0' as '0'.",
    ]


def test_score_keeps_string_ids_and_labels_verbatim():
    score = build_key(TEXT_SOLUTION).score(encode_lines("7,DOG / 0013_01,NA / 007,Cat / 139e5324,NA"))
    assert (score.public, score.private) == (1, 0.5)


@pytest.mark.parametrize(("key_accent", "submitted_accent"), [("é", "e\u0301"), ("e\u0301", "é")])
def test_score_matches_ids_across_unicode_normal_forms(key_accent, submitted_accent):
    score = build_key(f"id,y / caf{key_accent}.jpg,1 / a.jpg,5", "mae").score(
        encode_lines(f"id,y / a.jpg,5 / caf{submitted_accent}.jpg,2")
    )
    assert (score.public, score.notes) == (
        0.5,
        ["Matched ids whose accents or times are written another way."],
    )


def test_score_reads_localised_booleans_as_scores():
    assert (
        build_key(BINARY_SOLUTION, "auc")
        .score(encode_lines("Id;Survived / 11;FALSO / 12;VERO / 13;FALSO / 14;VERO"))
        .private
        == 0
    )


def test_score_reads_ids_from_parquet_range_index():
    frame = pd.DataFrame({"Survived": [False, True, True, True]}, pd.RangeIndex(11, 15, name="Id"))
    assert build_key(BINARY_SOLUTION).score(frame.to_parquet()).private == 0.5


@pytest.mark.parametrize("frequency", ["D", "h"])
def test_score_matches_timestamp_ids_in_every_format(frequency):
    frame = pd.DataFrame({"time": pd.date_range("2026-03-01", periods=3, freq=frequency), "y": [1, 2, 3]})
    key = AnswerKey.from_file(frame.to_csv(index=False).encode(), "mae")
    frame[::-1].to_excel(workbook := io.BytesIO(), index=False)
    iso_csv = frame.to_csv(index=False, date_format="%Y-%m-%dT%H:%M:%S").encode()
    files = [frame[::-1].to_parquet(index=False), workbook, iso_csv]
    assert [key.score(file).public for file in files] == [0, 0, 0]


def test_score_is_case_sensitive_for_classes_that_differ_only_in_case():
    key = build_key("id,y / 1,ab / 2,AB / 3,c")
    assert key.score(encode_lines("id,y / 1,AB / 2,AB / 3,C")).public == 2 / 3
    assert "unknown_label" in get_problems(key, "id,y / 1,Ab / 2,AB / 3,c")


def test_score_counts_declared_class_as_wrong_answer():
    assert (
        build_key(MULTICLASS_SOLUTION, classes=["d", "A"])
        .score(encode_lines("id,y / 1,d / 2,b / 3,c"))
        .public
        == 2 / 3
    )


@pytest.mark.parametrize(
    "text",
    [
        "Id;Price / 0;1000 / 1;2000,5 / 2;3",
        "Id;Price / 0;1.000 / 1;2.000,50 / 2;3",
        "Id;Price / 0;1 000 / 1;2\u00a0000,5 / 2;3",
        'Id,Price / 0,"1,000" / 1,"2,000.5" / 2,3',
        'Id,Price / 0,1000 / 1,"2000,5" / 2,3',
        "Id\tPrice / 0\t1e3 / 1\t2000,5 / 2\t+3",
    ],
)
def test_score_reads_localised_number_formats(text):
    score = build_key(NUMERIC_SOLUTION, "mae").score(encode_lines(text))
    assert (score.public, score.private) == (0, 0)


@pytest.mark.parametrize("row_format", ["{};1.000", "{}\t1,000", '{},"1,000"'])
def test_read_treats_ambiguous_mark_in_probability_as_decimal(row_format):
    text = " / ".join(row_format.format(i) for i in range(11, 15))
    assert build_key(BINARY_SOLUTION, "brier").read(encode_lines(text)).values.tolist() == [1, 1, 1, 1]


def test_score_accepts_ambiguous_comma_label_only_if_one_class_matches():
    text = "id;y / 1;1,000 / 2;5"
    assert build_key("id,y / 1,1000 / 2,5").score(encode_lines(text)).public == 1
    assert "unknown_label" in get_problems(build_key("id,y / 1,1000 / 2,5", classes=["1"]), text)


@pytest.mark.parametrize(
    "text",
    [
        "# id,c,b,a / 1 0 0 1 / 2 0 1 0 / 3 1 0 0",
        "# id, c, b, a / 1\t0\t0\t1 / 2\t0\t1\t0 / 3\t1\t0\t0",
        "id,.pred_c,.pred_b,.pred_a / 1,0,0,1 / 2,0,1,0 / 3,1,0,0",
    ],
    ids=["np.savetxt", "np.savetxt with tabs", "tidymodels"],
)
def test_score_recognises_class_column_names_of_libraries(text):
    assert build_key(MULTICLASS_SOLUTION, "brier").score(encode_lines(text)).public == 0


def test_score_matches_class_columns_by_name_and_rescales_rows():
    key = build_key(MULTICLASS_SOLUTION, "log_loss")
    expected = log_loss(list("abc"), [[0.5, 0.25, 0.25], [0.1, 0.8, 0.1], [1 / 3] * 3])
    score = key.score(encode_lines("prob_c,ID,B,a / .25,1,.25,.5 / 1,3,1,1 / .1,2,.8,.1"))
    assert score.public == pytest.approx(expected)
    assert score.notes == ["Rescaled 1 row of probabilities to sum to 1."]


def test_score_matches_several_targets_by_name():
    key = build_key("id,x,y,Group / 1,1,10,g / 2,2,20,h", "rmse")
    assert key.score(encode_lines("y,id,X / 24,2,2 / 14,1,1")).public == 2
    assert list(key.groups) == [0, 1]


def test_score_accepts_ranked_labels_or_class_columns():
    key = build_key(MULTICLASS_SOLUTION, "map_at_3", other_metrics=["accuracy", "top_2_accuracy"])
    for text in ("id,y / 1,a / 2,c  b b a / 3,a b c", "id,a,b,c / 1,3,2,1 / 2,-1,0,5 / 3,3,2,1"):
        score = key.score(encode_lines(text))
        assert score.public == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)
        assert score.others == {"accuracy": (1 / 3, None), "top_2_accuracy": (2 / 3, None)}


def test_score_accepts_arbitrary_cluster_names():
    key = build_key("id,group / 1,a / 2,a / 3,b / 4,b", "adjusted_rand")
    assert key.score(encode_lines("id,cluster / 1,7 / 2,7.0 / 3,x / 4,x")).public == 1


@pytest.mark.parametrize(
    "format_id",
    [str, lambda i: str(i * 10**9 + 2**53), "a{:05}".format, "{:016x}.jpg".format, "n{}".format,
     lambda i: f"{i}{'/same' * 30}"],
    ids=["dense", "sparse", "short", "one length", "many lengths", "same ending"],
)  # fmt: skip
def test_score_matches_many_shuffled_ids_from_several_threads(format_id):
    def build_csv(numbers):
        return "".join(["id,y\n", *(f"{format_id(i)},{i}\n" for i in numbers)]).encode()

    rng = np.random.default_rng(0)
    key = AnswerKey.from_file(build_csv(rng.permutation(12_000).tolist()), "mae")
    orders = [rng.permutation(12_000).tolist() for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert [score.public for score in pool.map(key.score, map(build_csv, orders))] == [0, 0, 0]
    for invalid_id, code in ((12_001, "unknown_ids"), (orders[0][0], "duplicate_ids")):
        with pytest.raises(InvalidSubmission) as caught:
            key.score(build_csv([*orders[0][:-1], invalid_id]))
        assert [problem.code for problem in caught.value.problems] == [code, "missing_ids"]
