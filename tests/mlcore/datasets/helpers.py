import io

import numpy as np
import pytest
from PIL import Image

from mlcore import InvalidFile
from mlcore.datasets import load_task


def encode_image(colour, size=(8, 8), mode="RGB", image_format="PNG"):
    buffer = io.BytesIO()
    Image.new(mode, size, colour).save(buffer, image_format)
    return buffer.getvalue()


def make_numbered_samples(sample_count, shape=(2, 16)):
    """Return samples of `shape` in which every value of sample i is i."""
    return np.broadcast_to(
        np.arange(sample_count, dtype=float).reshape(-1, *[1] * len(shape)), (sample_count, *shape)
    ).copy()


def assert_task_rejected(code, message_pattern, **arguments):
    with pytest.raises(InvalidFile, match=message_pattern) as exc_info:
        load_task(**arguments)
    assert exc_info.value.problems[0].code == code
