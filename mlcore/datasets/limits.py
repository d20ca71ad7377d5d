"""Size limits for arrays and images. Tables have the limits of `mlcore.tables`."""

from mlcore.exceptions import InvalidFile

MAX_ARRAY_BYTES = 2 * 2**30
MAX_IMAGES = 200_000
MAX_IMAGE_BYTES = 64 * 2**20
MAX_IMAGE_PIXELS = 64_000_000
# Larger images are scaled down to this many pixels on their longer side.
MAX_IMAGE_SIDE_PIXELS = 64


def make_limit_error(excess: str) -> InvalidFile:
    """Return the `too_large` error for a file that has `excess`, such as 'more than 200,000 images'."""
    return InvalidFile.from_problem("too_large", f"It has {excess}, which is the limit for a baseline.")


def check_array_bytes(byte_count: int) -> None:
    """Raise InvalidFile if `byte_count` exceeds MAX_ARRAY_BYTES."""
    if byte_count > MAX_ARRAY_BYTES:
        raise make_limit_error(f"more than {MAX_ARRAY_BYTES // 2**30} GB of values")
