"""Baseline inputs that are easy to misread: legacy encodings, missing headers and single columns of text."""

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.cli.baseline import baseline
from mlcore.datasets import load_task
from mlcore.tables import ReadHints, read_table

ANIMALS = "id;вес;label\n" + "".join(f"{i};{i % 2 * 7};{('кошка', 'собака')[i % 2]}\n" for i in range(20))


@pytest.fixture
def write_csv_files(tmp_path):
    def write_texts(encoding="utf-8", **texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_bytes(text.encode(encoding))
        return {name: tmp_path / f"{name}.csv" for name in texts}

    return write_texts


@pytest.mark.parametrize(
    ("encoding", "options", "label"),
    [("cp1251", [], "Windows-1251"), ("mac-cyrillic", ["--encoding", "mac-cyrillic"], "Mac Cyrillic")],
)
def test_baseline_command_decodes_tables_and_names_encoding(
    write_csv_files, tmp_path, encoding, options, label
):
    table, output = str(write_csv_files(encoding, train=ANIMALS)["train"]), tmp_path / "output.csv"
    arguments = ["majority", "--train", table, "--test", table, "--target", "label", "-o", str(output)]
    result = CliRunner().invoke(baseline, [*arguments, *options])
    assert f"The training data: The file is not Unicode, and was read as {label}" in result.output
    assert set(pd.read_csv(output)["label"]) <= {"кошка", "собака"}


def test_load_task_names_encoding_of_labels(write_csv_files):
    samples = "id,x\n" + "".join(f"{i},{i / 3}\n" for i in range(20))
    files = write_csv_files("cp1251", train=samples, test=samples, labels=ANIMALS)
    task = load_task(**files, target="label")
    assert task.y[0] == "кошка"
    assert task.notes[0].startswith("The labels: The file is not Unicode")


@pytest.mark.parametrize(
    "features", [("4.1,2.5", "4.7,2.0", "4.4,2.2"), ("red,flat", "blue,round", "red,round")]
)
def test_load_task_keeps_first_rows_without_header(write_csv_files, features):
    rows = [features[i % 3] for i in range(12)]
    train = "".join(f"{row},{('oak', 'elm')[i % 2]}\n" for i, row in enumerate(rows))
    task = load_task(**write_csv_files(train=train, test="\n".join(rows)), target="3")
    assert (len(task.y), len(task.test_ids)) == (12, 12)


def test_load_task_keeps_first_label_without_header(write_csv_files):
    samples = "x\n" + "".join(f"{i}.5\n" for i in range(6))
    task = load_task(**write_csv_files(train=samples, test=samples, labels="oak\nelm\n" * 3))
    assert task.y.tolist() == ["oak", "elm"] * 3


@pytest.mark.parametrize(
    "texts",
    [
        ["good; really", "bad", "a; b; c", "so, so"],
        ["each; has", "one; semicolon", "like; this"],
        ["", "a blank keeps", "", "its row number"],
    ],
)
def test_load_task_reads_single_column_of_texts(write_csv_files, texts):
    train = pd.DataFrame({"text": ["fine; good", "awful"] * 3, "label": [1, 0] * 3}).to_csv(index=False)
    test = pd.DataFrame({"text": texts}).to_csv(index=False)
    task = load_task(**write_csv_files(train=train, test=test), target="label")
    assert task.X_test["text"].fillna("").tolist() == texts


@pytest.mark.parametrize("delimiter", [";", "\t", "|"])
def test_read_table_keeps_irregular_delimiter_in_single_column(delimiter):
    texts = ["plain", f"one{delimiter}mark", "none", f"two{delimiter}more{delimiter}marks", "last"]
    table = read_table(pd.DataFrame({"text": texts}).to_csv(index=False).encode())
    assert (table.names, table.to_rows()) == (["text"], [[text] for text in texts])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text('a1é ,;|\t"\n@:', max_size=8), min_size=1, max_size=8))
def test_read_table_round_trips_single_column_from_pandas(texts):
    content = pd.DataFrame({"text": texts}).to_csv(index=False).encode()
    table = read_table(content, ReadHints(single_column_names=frozenset({"text"})))
    assert table.to_rows() == [[text.strip()] for text in texts]
