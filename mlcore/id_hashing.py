"""Vectorised hashing of string ids on Arrow's buffers. Hashes can collide, so callers must verify a match."""

import numpy as np
import pyarrow as pa

from mlcore.tables import arrays

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK_ROWS = 32_768


def hash_strings(strings: arrays.Column, word_count: int) -> np.ndarray:
    """Return a 64-bit hash of the last `word_count` 8-byte words of each of `strings`."""
    hashes, row = np.empty(len(strings), np.uint64), 0
    for chunk in arrays.get_chunks(strings):
        for start in range(0, len(chunk), _BLOCK_ROWS):
            block = chunk[start : start + _BLOCK_ROWS]
            hashes[row : row + len(block)] = _hash_block(block, word_count)
            row += len(block)
    return hashes


def argsort_by_hash(strings: arrays.Column, word_count: int) -> np.ndarray:
    """Return the row indices of `strings` in order of hash.

    The index replaces the low bits of each hash, because `sort` is faster than `argsort`.
    """
    packed = hash_strings(strings, word_count)
    index_mask = np.uint64((1 << len(strings).bit_length()) - 1)
    packed &= ~index_mask
    packed |= np.arange(len(strings), dtype=np.uint64)
    packed.sort()
    packed &= index_mask
    return packed.view(np.int64)


def _get_string_buffers(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets of `strings` and the bytes that they span."""
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    return offsets, np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]


def to_byte_matrix(strings: pa.Array) -> np.ndarray | None:
    """Return `strings` as a matrix with one row of bytes each, or None if their lengths differ."""
    offsets, content = _get_string_buffers(strings)
    lengths = np.diff(offsets)
    return content.reshape(len(strings), -1) if lengths.min() == lengths.max() else None


def _hash_block(strings: pa.Array, word_count: int) -> np.ndarray:

    offsets, content = _get_string_buffers(strings)
    offsets = np.subtract(offsets, offsets[0], dtype=np.intp)
    padded = np.concatenate([np.zeros(8, np.uint8), content])
    # Element i is the eight bytes before offset i.
    windows = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, ends = offsets[:-1], offsets[1:]
    lengths = ends - starts
    min_length, max_length = int(lengths.min()), int(lengths.max())
    hashes = np.zeros(len(strings), np.uint64)
    for word_index in range(word_count):
        if min_length == max_length:
            words = windows[max(max_length - 8 * word_index, min(8, max_length)) :: max_length]
        else:
            words = windows[starts + np.maximum(lengths - 8 * word_index, np.minimum(8, lengths))]
        words = words[: len(strings)]
        if min_length < 8:
            # The window of a string shorter than eight bytes includes bytes of the previous string.
            words = words >> (8 * np.maximum(8 - lengths, 0)).astype(np.uint64)
        hashes ^= hashes >> np.uint64(29)
        hashes ^= words
        hashes *= _HASH_MULTIPLIER
    return hashes
