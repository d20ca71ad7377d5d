"""Reads the training and test samples from tables, arrays or images."""

from pathlib import Path
from typing import Literal

import numpy as np

from mlcore.datasets.image_files import (
    choose_image_shape,
    open_images,
    read_directory_labels,
    read_images,
    select_part_images,
)
from mlcore.datasets.layouts import apply_layout, guess_layout
from mlcore.datasets.messages import TEST_PREFIX, TRAIN_PREFIX, prefix_errors
from mlcore.datasets.numpy_files import choose_array, open_arrays
from mlcore.datasets.parts import DatasetPart, ReadContext
from mlcore.datasets.sidecar_files import build_label_frame
from mlcore.datasets.table_files import read_table_parts
from mlcore.datasets.task import describe_shape
from mlcore.exceptions import InvalidFile
from mlcore.tables.errors import make_unreadable_error

type FileKind = Literal["images", "array", "table"]


def detect_file_kind(path: Path) -> FileKind:
    """Return the kind of the file or directory at `path`, from its content. Raises InvalidFile."""
    with open_images(path) as images:
        if images:
            return "images"
    if path.is_dir():
        raise make_unreadable_error("The directory contains no images.")
    with open_arrays(path) as arrays:
        return "array" if arrays else "table"


def read_parts(train_path: Path, test_path: Path, context: ReadContext) -> tuple[DatasetPart, DatasetPart]:
    """Read the training and the test samples. Raises InvalidFile, also if their kinds or shapes differ."""
    with prefix_errors(TRAIN_PREFIX):
        kind = detect_file_kind(train_path)
    with prefix_errors(TEST_PREFIX):
        if (test_kind := detect_file_kind(test_path)) != kind:
            raise InvalidFile.from_problem(
                "wrong_shape", f"Its format ({test_kind}) differs from that of the training data ({kind})."
            )
    readers = {"images": _read_image_parts, "array": _read_array_parts, "table": read_table_parts}
    train_part, test_part = readers[kind](train_path, test_path, context)
    if train_part.samples.shape[1:] != test_part.samples.shape[1:]:
        raise InvalidFile.from_problem(
            "wrong_shape",
            f"The training data is {describe_shape(train_part.samples)}, "
            f"but the test data is {describe_shape(test_part.samples)}.",
        )
    return train_part, test_part


def _read_image_parts(
    train_path: Path, test_path: Path, context: ReadContext
) -> tuple[DatasetPart, DatasetPart]:
    with prefix_errors(TRAIN_PREFIX), open_images(train_path) as all_images:
        images = select_part_images(all_images, "train")
        shape = choose_image_shape(images)
        train_part = DatasetPart(read_images(images, shape), [str(image.path) for image in images])
        if (labels := read_directory_labels(images)) is not None:
            train_part.labels = build_label_frame(labels, context.targets or context.target_hints)
    with prefix_errors(TEST_PREFIX), open_images(test_path) as all_images:
        images = select_part_images(all_images, "test")
        names = [image.path.name for image in images]
        ids = names if len(set(names)) == len(names) else [str(image.path) for image in images]
        return train_part, DatasetPart(read_images(images, shape), ids)


def _read_array_parts(
    train_path: Path, test_path: Path, context: ReadContext
) -> tuple[DatasetPart, DatasetPart]:
    with prefix_errors(TRAIN_PREFIX):
        train_part = _read_array_part(train_path, "train", context)
        layout = context.layout or guess_layout(np.asarray(train_part.samples), context.notes)
        train_part.samples = apply_layout(np.asarray(train_part.samples), layout)
    with prefix_errors(TEST_PREFIX):
        test_part = _read_array_part(test_path, "test", context)
        test_part.samples = apply_layout(np.asarray(test_part.samples), layout)
    return train_part, test_part


def _read_array_part(path: Path, part_name: str, context: ReadContext) -> DatasetPart:
    """Read the samples of `part_name`, 'train' or 'test', with any arrays of ids, labels and groups."""
    with open_arrays(path) as arrays:
        array = arrays[0] if len(arrays) == 1 else choose_array(arrays, "samples", part_name)
        if array is None or not 1 <= len(array.shape) <= 4 or 0 in array.shape:
            raise InvalidFile.from_problem(
                "wrong_shape", "It contains no array of samples with one to four axes."
            )
        values = array.read()
        if values.dtype.kind in "US":
            raise make_unreadable_error("It is an array of text. Save text as a table.")
        part = DatasetPart(values[:, None] if values.ndim == 1 else values)
        aligned_arrays = [
            other for other in arrays if other is not array and other.shape[:1] == array.shape[:1]
        ]
        if ids := choose_array(aligned_arrays, "ids", part_name):
            part.ids = ids.read().ravel().astype(str).tolist()
        if part_name == "train":
            named = [other for other in aligned_arrays if other.name in context.targets]
            if labels := named[0] if named else choose_array(aligned_arrays, "labels", part_name):
                part.labels = build_label_frame(labels.read(), context.targets or context.target_hints)
            if groups := choose_array(aligned_arrays, "groups", part_name):
                part.groups = groups.read().ravel()
        return part
