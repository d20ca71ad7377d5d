"""Small answer keys and submissions for tests, written on one line with ' / ' as the line break."""

import pytest

from mlcore import AnswerKey, InvalidSubmission


def encode_lines(text):
    return text.replace(" / ", "\n").encode() + b"\n"


def build_key(text, metric="accuracy", **options):
    return AnswerKey.from_file(encode_lines(text), metric, **options)


def get_problems(key, text):
    """Return the messages, by problem code, with which `key` rejects the submission `text`."""
    with pytest.raises(InvalidSubmission) as caught:
        key.check(encode_lines(text))
    return {problem.code: problem.message for problem in caught.value.problems}


BINARY_SOLUTION = "Id,Survived,Usage / 11,0,Public / 12,1,Public / 13,1,Private / 14,0,Private"
TEXT_SOLUTION = (
    "file,label,Usage / 007,cat,Public / 7,dog,Public / 139e5324,NA,Private / 0013_01,None,Private"
)
NUMERIC_SOLUTION = "Id,Price,Usage / 0,1000,Public / 1,2000.5,Public / 2,3,Private"
MULTICLASS_SOLUTION = "id,y / 1,a / 2,b / 3,c"
