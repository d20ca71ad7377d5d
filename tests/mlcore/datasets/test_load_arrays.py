"""`load_task` with NumPy arrays, and its errors for invalid files."""

import io

import numpy as np
import pytest

from mlcore.datasets import SampleKind, load_task
from tests.mlcore.datasets.helpers import assert_task_rejected, encode_image, make_numbered_samples


@pytest.mark.parametrize("first", [0, 1])
def test_load_task_matches_labels_and_groups_to_array_by_id(write_files, first):
    a, b, c = range(first, first + 3)
    paths = write_files(
        train=make_numbered_samples(3),
        test=make_numbered_samples(2),
        labels=f"# Id,Surface\n{c},c\n{a},a\n{b},b\n",
        groups=f"# Id,Group Id,Surface\n{b},7,b\n{c},9,c\n{a},7,a\n",
        sample="# Id,Surface\n11,a\n10,a\n",
    )
    task = load_task(**paths)
    assert (task.X[:, 0, 0].tolist(), task.y.tolist(), task.groups.tolist()) == (
        [0, 1, 2],
        ["a", "b", "c"],
        [0, 0, 1],
    )
    assert (task.test_ids, task.X_test[:, 0, 0].tolist()) == (["11", "10"], [1, 0])


@pytest.mark.parametrize(
    "labels",
    ["5\n6\n5\n", "label\n5\n6\n5\n", ",0\n0,5\n1,6\n2,5\n", "0,5\n1,6\n2,5\n", np.array([5.0, 6, 5])],
    ids=repr,
)
def test_load_task_reads_labels_without_id_column(write_files, labels):
    task = load_task(
        **write_files(train=make_numbered_samples(3), test=make_numbered_samples(2), labels=labels)
    )
    assert (task.y.tolist(), task.test_ids, task.id_column) == ([5, 6, 5], ["0", "1"], "Id")


@pytest.mark.parametrize("names", ["X_train y_train X_test y_test", "Xtrain ytrain Xtest ytest"])
def test_load_task_reads_all_parts_from_one_npz(write_files, names):
    arrays = [
        make_numbered_samples(3),
        np.array([b"a", b"b", b"a"]),
        make_numbered_samples(3) + 10,
        np.array([b"z"] * 3),
    ]
    path = write_files(data=dict(zip(names.split(), arrays, strict=True), groups=np.array([4, 4, 2])))["data"]
    task = load_task(train=path, test=path)
    assert (task.y.tolist(), task.groups.tolist(), task.X_test[0, 0, 0]) == (["a", "b", "a"], [0, 0, 1], 10)


def test_load_task_reads_unnamed_npz_arrays_as_samples_and_labels(write_files):
    paths = write_files(
        train={"arr_0": make_numbered_samples(2), "arr_1": np.array([4, 5])},
        test={"arr_0": make_numbered_samples(1)},
    )
    assert load_task(**paths).y.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("missing_columns", "kind"), [(slice(70, None), SampleKind.SIGNAL), (slice(5, 9), SampleKind.TABLE)]
)
def test_load_task_reads_nan_padded_rows_as_signals(write_files, missing_columns, kind):
    values = np.random.default_rng(0).normal(size=(60, 100))
    values[::3, missing_columns] = np.nan
    assert load_task(**write_files(train=values, test=values, labels=np.arange(60) % 2)).kind is kind


@pytest.mark.parametrize(
    ("shape", "layout", "expected"),
    [
        ((6, 128), None, (6, 128)),
        ((128, 6), None, (6, 128)),
        ((28, 28), None, (28, 28, 1)),
        ((3, 20, 30), None, (20, 30, 3)),
        ((20, 30, 3), None, (20, 30, 3)),
        ((200, 100, 1), None, (50, 50, 1)),
        ((100,), None, (1, 100)),
        ((10,), None, (10,)),
        ((100,), "table", (100,)),
        ((20, 30), "signal-channels-last", (30, 20)),
        ((20, 30), "image", (20, 30, 1)),
    ],
)
def test_load_task_detects_or_applies_layout(write_files, shape, layout, expected):
    values = np.random.default_rng(0).normal(size=(100, *shape))
    task = load_task(**write_files(train=values, test=values, labels=np.arange(100) % 2), layout=layout)
    assert task.X.shape[1:] == task.X_test.shape[1:] == expected


@pytest.mark.parametrize("shape", [(20, 30), (3, 16, 3), (8, 8, 8)])
def test_load_task_rejects_ambiguous_shape(write_files, shape):
    paths = write_files(
        train=make_numbered_samples(2, shape), test=make_numbered_samples(2, shape), labels=np.arange(2)
    )
    assert_task_rejected("ambiguous_shape", "Choose a layout", **paths)


def test_load_task_imputes_signal_with_channel_mean(write_files):
    values = make_numbered_samples(2)
    values[1, 0, 3] = np.nan
    assert np.array_equal(
        load_task(**write_files(train=values, test=values, labels=np.arange(2))).X, make_numbered_samples(2)
    )


def encode_npy_header(shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("changes", "code", "message_pattern"),
    [
        ({"train": np.array([{}, {}], object)}, "unreadable", "training data: .* nothing is unpickled"),
        ({"labels": np.array(["a", "b"], object)}, "unreadable", r"labels: .*astype\(str\)"),
        ({"train": encode_npy_header((10**6, 10**6))}, "too_large", "2 GB"),
        ({"train": {"x.npy": encode_npy_header((10**6, 10**6))}}, "too_large", "2 GB"),
        ({"train": encode_npy_header((2, 2, 16))}, "unreadable", "damaged or incomplete"),
        (
            {"train": {"a": make_numbered_samples(2), "b": make_numbered_samples(2)}},
            "ambiguous_columns",
            "'a' and 'b'",
        ),
        ({"test": make_numbered_samples(2, (3, 16))}, "wrong_shape", "2 channels .* 3 channels"),
        ({"test": "x,z\n1,2\n"}, "wrong_shape", "test data"),
        ({"labels": "Id,y\n0,a\n"}, "missing_ids", "2 samples but the labels file has 1 row"),
        ({"labels": "Id\n0\n1\n"}, "ambiguous_columns", "no column of labels"),
        ({"labels": "Id,y\n0,a\n0,b\n"}, "duplicate_ids", "'0'"),
        ({"labels": "Id,y,z\n0,a,a\n1,b,b\n"}, "ambiguous_columns", "'y' and 'z'"),
        ({"groups": "Id,Group\n0,a\n5,b\n"}, "missing_ids", "groups: 1 id is missing"),
        ({"train": {"0.png": encode_image(0), "1.png": b"text"}}, "wrong_shape", "test data"),
        (
            {"train": {"1.png": b"text"}, "test": {"2.png": encode_image(0)}},
            "unreadable",
            "'1.png' is damaged",
        ),
    ],
)
def test_load_task_rejects_invalid_files(write_files, changes, code, message_pattern):
    valid_contents = {
        "train": make_numbered_samples(2),
        "test": make_numbered_samples(2),
        "labels": "Id,y\n0,a\n1,b\n",
    }
    assert_task_rejected(code, message_pattern, **write_files(**valid_contents | changes))
