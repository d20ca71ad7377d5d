"""The exceptions that the client raises."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self


class ClientError(Exception):
    """An operation failed. `code` is a stable identifier, and `detail` tells the user what to do."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that a command prints with `--json`."""
        return {"code": self.code, "detail": self.detail}


class Refused(ClientError):
    """The server rejected a request or a file.

    `problems` lists the errors in a file. `resets_at` is set if the daily submission limit was reached.
    """

    def __init__(self, code: str, detail: str, response_body: Mapping[str, Any] | None = None) -> None:
        super().__init__(code, detail)
        self.response_body = response_body or {}
        self.problems: list[dict[str, str]] = self.response_body.get("problems", [])
        resets_at = self.response_body.get("resets_at")
        self.resets_at = datetime.fromisoformat(resets_at) if resets_at else None

    @classmethod
    def from_problems(cls, code: str, response_body: Mapping[str, Any]) -> Self:
        """Build the error for a file that cannot be scored, with a line for each of its `problems`."""
        lines = (f"- {problem['message']} [{problem['code']}]" for problem in response_body["problems"])
        return cls(code, "\n".join(["The file cannot be scored:", *lines]), response_body)

    def to_dict(self) -> dict[str, Any]:
        return {**self.response_body, **super().to_dict()}
