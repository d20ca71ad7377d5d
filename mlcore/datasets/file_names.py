"""Infers the role of a file, directory or array from its name."""

import re
from collections.abc import Iterable

_WORDS_BY_PART = {
    "train": {"train", "training", "trainset", "labelled", "labeled"},
    "test": {"test", "testing", "testset", "unlabelled", "unlabeled"},
}


def tokenise_name(name: str) -> set[str]:
    """Return the lowercase words of `name`: x, train, v and npy for 'XTrain_v2.npy' or 'xtrain_v2.npy'."""
    words = re.findall(r"[XYxy](?=train|test|val)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return {word.lower() for word in words}


def find_named_parts(name: str) -> set[str]:
    """Return those of 'train' and 'test' that `name` mentions, directly or by a synonym."""
    return {part for part, words in _WORDS_BY_PART.items() if words & tokenise_name(name)}


def find_path_part(components: Iterable[str]) -> str:
    """Return 'train' or 'test' if one of a path's `components` names only that part, and otherwise ''.

    The outermost component decides, because a class directory may be called 'train'.
    """
    return next((parts.pop() for parts in map(find_named_parts, components) if len(parts) == 1), "")
