import pandas as pd
import pytest

from mlcore.datasets import guess_roles, load_task
from tests.mlcore.datasets.helpers import make_numbered_samples


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (
            {
                "a.csv": "Id,x,y\n1,2,a\n",
                "b.csv": "Id,x\n2,3\n",
                "sample_submission.csv": "Id,y\n2,a\n",
                "notes.txt": "Hello",
            },
            {"train": "a.csv", "test": "b.csv"},
        ),
        (
            {
                "X_train.npy": make_numbered_samples(2),
                "XTest.npy": make_numbered_samples(2),
                "y_train.csv": "Id,y\n0,a\n",
                "groups.csv": "Id,Group Id,y\n0,1,a\n",
            },
            {"train": "X_train.npy", "test": "XTest.npy", "labels": "y_train.csv", "groups": "groups.csv"},
        ),
        (
            {
                "images.zip": {"train/1.png": b"", "test/2.png": b""},
                "train.csv": "Id,width,y\n1,8,a\n",
                "test.csv": "Id,width\n2,8\n",
            },
            {"train": "images.zip", "test": "images.zip", "labels": "train.csv"},
        ),
        (
            {"images.zip": {"1.png": b"", "2.png": b""}, "train.csv": "Id,y\n1,a\n", "test.csv": "Id\n2\n"},
            {"train": "images.zip", "test": "images.zip", "labels": "train.csv"},
        ),
        (
            {"train_1.csv": "Id,x,y\n1,2,a\n", "train_2.csv": "Id,x,y\n1,2,a\n", "test.csv": "Id,x\n2,3\n"},
            {"test": "test.csv"},
        ),
    ],
)
def test_guess_roles_omits_ambiguous_roles(write_files, contents, expected):
    assert guess_roles(write_files(**contents), ["y"], "Id") == expected


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("robot-terrain", (2045, 6, 128)),
        ("digits", (4000, 28, 28, 1)),
        ("cifar", (2000, 32, 32, 3)),
        ("titanic", (891, 10)),
    ],
)
def test_guess_roles_is_enough_to_load_real_datasets(real_data, name, shape):
    paths = {path.name: path for path in (real_data / name).iterdir()}
    id_column, target, _ = pd.read_csv(paths.pop("solution.csv"), nrows=0)
    roles = guess_roles(paths, [target], id_column)
    assert load_task(**{role: paths[file] for role, file in roles.items()}, target=target).X.shape == shape
