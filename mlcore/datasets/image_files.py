"""Reads images of any size from a zip or a directory."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from statistics import mode
from typing import IO

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from mlcore.datasets import limits
from mlcore.datasets.archives import open_member, open_zip
from mlcore.datasets.file_names import find_path_part
from mlcore.exceptions import InvalidFile
from mlcore.formatting import quote_value
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.unpacking import ARCHIVE_ERRORS, list_members

IMAGE_EXTENSIONS = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
# Pillow decodes some other formats by running external programs.
IMAGE_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


@dataclass(frozen=True)
class StoredImage:
    """An image file that has not been read. `path` is relative to its zip or directory."""

    path: PurePosixPath
    open: Callable[[], IO[bytes]]


@contextmanager
def open_images(path: Path) -> Iterator[list[StoredImage]]:
    """Yield the images in the zip or directory at `path`, sorted by path. Any other file has none."""
    if path.is_dir():
        yield _select_images(_walk_directory(path))
        return
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    if not is_zip:
        yield []
        return
    with open_zip(path) as archive:
        # Office documents are zips too, and may contain a logo or a thumbnail.
        is_document = not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
        members = [] if is_document else list_members(archive)
        yield _select_images(
            StoredImage(
                PurePosixPath(member.filename.replace("\\", "/")), partial(open_member, archive, member)
            )
            for member in members
        )


def select_part_images(images: list[StoredImage], part: str) -> list[StoredImage]:
    """Return the images of `part`, 'train' or 'test', if both have a directory. Otherwise return all."""
    part_by_directory = {
        directory: find_path_part(directory.parts) for directory in {image.path.parent for image in images}
    }
    if {"train", "test"} <= set(part_by_directory.values()):
        return [image for image in images if part_by_directory[image.path.parent] == part]
    return images


def read_directory_labels(images: list[StoredImage]) -> np.ndarray | None:
    """Return each image's class, from the innermost directory level whose names differ. None if none does.

    An image above the most common depth has no class.
    """
    paths = [image.path.parent.parts for image in images]
    depth = mode(map(len, paths))
    for level in reversed(range(depth)):
        names = pd.Series([path[level] if len(path) >= depth else None for path in paths])
        if names.nunique() > 1:
            are_numbers = names.dropna().str.fullmatch(r"0|[1-9]\d{0,8}").all()
            return np.asarray(pd.to_numeric(names) if are_numbers else names)
    return None


def choose_image_shape(images: list[StoredImage]) -> tuple[int, int, int]:
    """Return the height, width and channel count to which `images` are scaled, from a sample of them."""
    sampled_images = [np.asarray(_decode_image(image)) for image in images[:: max(1, len(images) // 25)]]
    size = np.median([pixels.shape[:2] for pixels in sampled_images], axis=0)
    height, width = (size * min(1, limits.MAX_IMAGE_SIDE_PIXELS / size.max())).round().clip(2)
    has_colour = any(np.ptp(pixels, axis=2).any() for pixels in sampled_images)
    return int(height), int(width), 3 if has_colour else 1


def read_images(images: list[StoredImage], shape: tuple[int, ...]) -> np.ndarray:
    """Decode `images` and scale them to `shape`. Raises InvalidFile."""
    height, width, channel_count = shape
    limits.check_array_bytes(len(images) * height * width * channel_count)
    pixels = np.empty((len(images), *shape), np.uint8)
    for row, stored_image in enumerate(images):
        image = _decode_image(stored_image).resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        pixels[row] = np.asarray(image if channel_count == 3 else image.convert("L")).reshape(shape)
    return pixels


def _walk_directory(directory: Path) -> Iterator[StoredImage]:
    for path in directory.rglob("*"):
        relative_path = PurePosixPath(path.relative_to(directory).as_posix())
        if not any(part.startswith((".", "__MACOSX")) for part in relative_path.parts):
            yield StoredImage(relative_path, partial(io.FileIO, path))


def _select_images(files: Iterator[StoredImage]) -> list[StoredImage]:
    image_files = (file for file in files if file.path.suffix.lower() in IMAGE_EXTENSIONS)
    images = list(islice(image_files, limits.MAX_IMAGES + 1))
    if len(images) > limits.MAX_IMAGES:
        raise limits.make_limit_error(f"more than {limits.MAX_IMAGES:,} images")
    return sorted(images, key=lambda image: str(image.path))


def _decode_image(stored_image: StoredImage) -> Image.Image:
    """Decode `stored_image` to RGB and apply its EXIF rotation. A large JPEG is decoded at reduced size."""
    try:
        with stored_image.open() as file:
            content = file.read(limits.MAX_IMAGE_BYTES + 1)
        if len(content) > limits.MAX_IMAGE_BYTES:
            raise limits.make_limit_error(f"an image of more than {limits.MAX_IMAGE_BYTES // 2**20} MB")
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=IMAGE_FORMATS)
        if image.width * image.height > limits.MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
        image.draft("RGB", (limits.MAX_IMAGE_SIDE_PIXELS, limits.MAX_IMAGE_SIDE_PIXELS))
        ImageOps.exif_transpose(image, in_place=True)
        return _convert_to_rgb(image)
    except InvalidFile:
        raise
    except Image.DecompressionBombError as error:
        raise limits.make_limit_error(f"an image of more than {limits.MAX_IMAGE_PIXELS:,} pixels") from error
    except (*ARCHIVE_ERRORS, SyntaxError) as error:
        raise make_unreadable_error(
            f"The image {quote_value(stored_image.path)} is damaged, or is not an image."
        ) from error


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Min-max scaling, because `convert` clips values above 255 and a fixed divisor darkens 12-bit scans.
        values = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray(((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8))
    if image.has_transparency_data:
        # Mid-grey keeps both black and white drawings visible.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    return image.convert("RGB")
