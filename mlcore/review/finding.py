"""The result of a check. Codes and subjects are stored when an instructor accepts a finding."""

from dataclasses import dataclass
from typing import Literal

type FindingLevel = Literal["error", "warning", "info"]

MISMATCH_CODES = ("test_data_mismatch", "test_rows_missing")
# These errors come from heuristics, so an instructor may accept them.
ACCEPTABLE_CODES = ("telling_column", "duplicate_rows", *MISMATCH_CODES)
MAX_SUBJECT_LENGTH = 200


@dataclass(frozen=True)
class Finding:
    """A problem or remark about the data. An error must block publishing.

    `message` may quote hidden labels, so only staff may see it.
    """

    level: FindingLevel
    code: str
    message: str
    # The column name for `telling_column`. For other codes, the data file's name if one is concerned.
    subject: str = ""

    @property
    def is_acceptable(self) -> bool:
        return self.level == "error" and self.code in ACCEPTABLE_CODES
