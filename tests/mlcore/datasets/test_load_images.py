"""`load_task` with images in zips and directories."""

import pytest

from mlcore.datasets import limits, load_task
from tests.mlcore.datasets.helpers import assert_task_rejected, encode_image


@pytest.mark.parametrize("ids", [("02.jpg", "01.png"), ("2", "1"), ("images/02.JPG", "images/01.PNG")])
def test_load_task_matches_images_of_any_size_and_mode_by_name(write_files, ids):
    train = {
        "t/01.png": encode_image("red", (300, 150)),
        "t/02.jpg": encode_image(255, (200, 100), "L", "JPEG"),
    }
    paths = write_files(
        train=train | {"__MACOSX/t/._01.png": b"junk", "t/notes.txt": b""},
        test={"x.png": encode_image((0, 0, 255, 255), (5, 9), "RGBA")},
        labels="file,label\n{},white\n{},red\n".format(*ids),
    )
    task = load_task(**paths)
    assert task.X.shape == (2, 32, 64, 3)
    assert dict(zip(task.y, task.X[:, 0, 0].tolist(), strict=True)) == {
        "red": [255, 0, 0],
        "white": [255] * 3,
    }
    assert (task.test_ids, task.X_test[0, 0, 0].tolist(), task.id_column) == (["x.png"], [0, 0, 255], "file")


def test_load_task_reads_class_directories_and_test_directory(tmp_path):
    for name, shade in {"train/cat/1.png": 10, "train/dog/1.png": 20, "test/9.png": 30}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(encode_image(shade, mode="L"))
    task = load_task(train=tmp_path, test=tmp_path, sample=b"id,animal\n9,cat\n")
    assert (task.y.tolist(), task.X[:, 0, 0].tolist(), task.X_test.shape) == (
        ["cat", "dog"],
        [[10], [20]],
        (1, 8, 8, 1),
    )
    assert (task.test_ids, task.target_columns) == (["9"], ("animal",))


@pytest.mark.parametrize(
    ("train", "test", "classes"),
    [
        ("data/training/{}/1.png", "data/testing/9.png", ["bus", "train"]),
        ("train_test/seg_train/{}/images/1.png", "train_test/seg_test/images/9.png", ["bus", "train"]),
        ("Train/{}/1.png", "Test/9.png", [10, 2]),
    ],
)
def test_load_task_reads_both_parts_from_one_zip(write_files, train, test, classes):
    names = [*map(train.format, classes), test, train.partition("{")[0] + "cover.png"]
    path = write_files(data=dict.fromkeys(sorted(names), encode_image(0)))["data"]
    task = load_task(train=path, test=path)
    assert (task.y.tolist(), task.test_ids) == (classes, ["9.png"])
    assert task.notes == ["Left out 1 training sample with no label."]


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_IMAGES", 1), ("MAX_IMAGE_PIXELS", 63), ("MAX_IMAGE_BYTES", 10)]
)
def test_load_task_enforces_image_limits(write_files, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    images = {"a/1.png": encode_image(0), "b/2.png": encode_image(0)}
    assert_task_rejected("too_large", "limit", **write_files(train=images, test=images))
