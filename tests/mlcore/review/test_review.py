"""`review`: answer keys among the data files, and the checks of the key itself."""

import gzip
import io
import re
import tarfile
from functools import partial

import numpy as np
import pandas as pd
import pytest

from mlcore import AnswerKey
from mlcore.review import read_training_classes, review
from tests.support.tables import to_csv, to_npy, to_zip

rng = np.random.default_rng(0)
SOLUTION = pd.DataFrame({"id": range(200), "y": rng.choice(["cat", "dog", "owl"], 200, p=[0.8, 0.1, 0.1])})
SOLUTION["Usage"] = rng.choice(["Public", "Private"], 200)


def get_findings(solution=SOLUTION, metric="accuracy", **files):
    """Review `solution` with the data `files`, and return the findings by code."""
    key = AnswerKey.from_file(to_csv(solution), metric)
    findings = review(key, {name: partial(io.BytesIO, content) for name, content in files.items()})
    return {finding.code: finding for finding in findings}


def to_tar(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (item := tarfile.TarInfo("answers")).size = len(content)
        archive.addfile(item, io.BytesIO(content))
    return buffer.getvalue()


def make_workbook_with_hidden_key():
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        SOLUTION[["id"]].to_excel(writer, sheet_name="Test")
        SOLUTION.to_excel(writer, sheet_name="Key")
        writer.sheets["Key"].sheet_state = "hidden"
    return buffer.getvalue()


LEAKS = {
    "unchanged": to_csv(SOLUTION),
    "reformatted": to_csv(
        SOLUTION.sample(frac=1, random_state=0).set_axis(["n", "animal", "u"], axis=1), sep=";"
    ),
    "private rows only": to_csv(SOLUTION[SOLUTION.Usage == "Private"]),
    "as class numbers": to_csv(SOLUTION.assign(y=pd.factorize(SOLUTION.y)[0])),
    "without ids or header": to_csv(SOLUTION.y, header=False),
    "in nested archives": to_zip({"a.txt": "Hello", "b.zip": to_zip({"c": gzip.compress(to_csv(SOLUTION))})}),
    "in a tar": to_tar(to_csv(SOLUTION)),
    "as Parquet": SOLUTION.to_parquet(),
    "on a hidden sheet": make_workbook_with_hidden_key(),
    "as an array": to_zip({"y_test.npy": to_npy(SOLUTION.y.to_numpy(str))}),
    "as directories": to_zip(
        {f"test/{row.y}/{row.id}.jpg": b"\xff\xd8\xff\0" for row in SOLUTION.itertuples()}
    ),
}


@pytest.mark.parametrize("variant", LEAKS)
def test_review_detects_answer_key_in_data_file(variant):
    assert get_findings(download=LEAKS[variant])["solution_in_downloads"].level == "error"


def test_review_detects_rounded_numeric_answers():
    solution = SOLUTION.assign(y=rng.normal(500, 100, 200))
    assert "solution_in_downloads" in get_findings(solution, "rmse", test=to_csv(solution.round(1)))
    assert set(get_findings(solution, "rmse", test=to_csv(solution.assign(y=500)))) == {"resolution"}


def test_review_accepts_ordinary_data_files():
    findings = get_findings(
        sample=to_csv(SOLUTION[["id"]].assign(y="cat")),
        train_with_the_same_ids=to_csv(SOLUTION.assign(y=rng.permutation(SOLUTION.y))),
        test=to_npy(rng.random((200, 3))),
        readme=b'# Animals\n\nA "quote, and commas, here\nand there, too\n',
        notebook=b'{"cells": []}',
    )
    assert set(findings) == {"resolution"}


def test_review_names_unreadable_data_file():
    assert (
        "'broken'" in get_findings(broken=LEAKS["in nested archives"][:-30])["download_not_checked"].message
    )


def test_review_detects_column_that_determines_class():
    test = pd.DataFrame({"id": SOLUTION.id, "batch": SOLUTION.y.str[0] + (SOLUTION.id % 4).astype(str)})
    assert "'batch'" in get_findings(test=to_csv(test))["telling_column"].message


def test_review_reports_split_with_one_class():
    findings = get_findings(SOLUTION.assign(y=(SOLUTION.Usage == "Public") & (SOLUTION.y == "dog")), "auc")
    assert findings["metric_undefined"].level == "error"
    assert "private rows have no 'True'" in findings["class_missing"].message


def test_review_warns_of_classes_that_differ_in_letter_case():
    findings = get_findings(SOLUTION.assign(y=SOLUTION.y.replace("owl", "Cat")))
    assert "'Cat'" in findings["similar_classes"].message


def test_review_warns_of_group_in_both_splits():
    assert "group_across_splits" in get_findings(SOLUTION.assign(Group=SOLUTION.id // 10))
    assert "group_across_splits" not in get_findings(SOLUTION.assign(Group=SOLUTION.Usage))


@pytest.mark.parametrize(
    ("labels", "metric"),
    [(np.arange(200) // 70, "accuracy"), (np.arange(200) % 3, "accuracy"), (np.arange(200) ** 0.5, "rmse")],
)
def test_review_warns_of_labels_in_id_order(labels, metric):
    assert "id_order" in get_findings(SOLUTION.assign(y=labels).sample(frac=1, random_state=0), metric)


def test_review_detects_labels_in_ids():
    assert "label_in_id" in get_findings(
        SOLUTION.assign(id=SOLUTION.id.astype(str) + "_" + SOLUTION.y + ".jpg")
    )


@pytest.mark.parametrize("row_count", [400, 40_000])
def test_review_resolution_matches_binomial_formula(row_count):
    solution = pd.DataFrame(
        {"id": range(row_count), "y": np.random.default_rng(row_count).integers(0, 2, row_count)}
    )
    gaps = re.findall(r"by (\d\.\d+)", get_findings(solution)["resolution"].message)
    expected = [1.96 * np.sqrt(2 * accuracy * (1 - accuracy) / row_count) for accuracy in (0.85, 0.975)]
    assert list(map(float, gaps)) == pytest.approx(expected, rel=0.2)


def test_read_training_classes_ignores_files_without_labels():
    key = AnswerKey.from_file(to_csv(SOLUTION), "map_at_3")
    assert read_training_classes(key, b"id;x;Y\n1;2;cat\n2;3;emu\n") == ["cat", "emu"]
    for other in (b"id,x\n1,2\n", key.build_sample_csv(), b"\x93NUMPY", b"id,y\n1,0\n2,1\n"):
        assert read_training_classes(key, other) == []
