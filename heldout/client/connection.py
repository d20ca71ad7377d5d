"""HTTP requests to one server's API, with retries after transient failures."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import count
from typing import Any

import requests
from urllib3 import encode_multipart_formdata
lazy from tqdm import tqdm

from heldout.client.credentials import Credentials
from heldout.client.exceptions import ClientError, Refused

logger = logging.getLogger("heldout.client")

# Their sum exceeds the time that the server needs to restart.
RETRY_DELAYS_SECONDS = (0.2, 0.5, 1, 2, 4, 8, 15)
RETRYABLE_STATUS_CODES = (502, 503, 504)
RETRYABLE_ERRORS = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
CONNECT_TIMEOUT_SECONDS = 10
READ_TIMEOUT_SECONDS = 120
MIN_PROGRESS_BAR_BYTES = 2**20


class ApiConnection:
    """An authenticated HTTP session. Each `path` is relative to /api/v1/."""

    def __init__(
        self,
        credentials: Credentials,
        *,
        show_progress: bool,
        retry_delays_seconds: Sequence[float] = RETRY_DELAYS_SECONDS,
    ) -> None:
        self.credentials = credentials
        self.show_progress = show_progress
        self.retry_delays_seconds = retry_delays_seconds
        self._session = requests.Session()
        # An entry in ~/.netrc would replace a session header, but not `auth`.
        self._session.auth = self._add_bearer_token

    def get_json(self, path: str, **query: Any) -> dict[str, Any]:
        """Return the JSON object at `path`, retrying after transient failures."""
        return self.call_with_retries(lambda: self._parse_json(self.send_request("GET", path, params=query)))

    def list_results(self, path: str, **query: Any) -> list[dict[str, Any]]:
        """Return the `results` of every page of the list at `path`.

        Pages are requested by number, so the token is never sent to a URL that a response names.
        """
        results = []
        for page_number in count(1):
            page = self.get_json(path, **query, page=page_number)
            results += page["results"]
            if not page["next"]:
                break
        return results

    def post_file(
        self, path: str, file_name: str, content: bytes, fields: dict[str, str], **options: Any
    ) -> dict[str, Any]:
        """POST `content` and `fields` as a multipart form, with retries, and return the JSON response."""
        body, content_type = encode_multipart_formdata({**fields, "file": (file_name, content)})
        headers = {**options.pop("headers", {}), "Content-Type": content_type}

        def send_form() -> dict[str, Any]:
            with self.open_progress_bar(file_name, len(body)) as report_progress:
                stream = _ProgressStream(body, report_progress)
                response = self.send_request("POST", path, data=stream, headers=headers, **options)
                return self._parse_json(response)

        return self.call_with_retries(send_form)

    def send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send one request and return its successful response. Redirects are not followed.

        Raise one of `RETRYABLE_ERRORS` for a transient failure, and ClientError for any other.
        """
        response = self._session.request(
            method,
            f"{self.credentials.url}/api/v1/{path}",
            timeout=(CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS),
            allow_redirects=False,
            **options,
        )
        if response.status_code in RETRYABLE_STATUS_CODES or self._is_account_busy(response):
            raise requests.ConnectionError(response=response)
        if response.is_redirect:
            location = response.headers["Location"]
            raise ClientError(
                "redirected", f"The server redirects to {location}. If that is correct, log in with that URL."
            )
        if not response.ok:
            raise self._build_error(response)
        return response

    def call_with_retries[Result](self, operation: Callable[[], Result]) -> Result:
        """Call `operation`, and repeat it after each of `RETRYABLE_ERRORS` until the delays run out.

        `operation` must be idempotent: a read, or an upload with an idempotency key.
        """
        url, delays = self.credentials.url, iter(self.retry_delays_seconds)
        while True:
            try:
                return operation()
            except requests.exceptions.SSLError as error:
                raise ClientError("untrusted", f"No secure connection to {url}: {error}") from None
            except RETRYABLE_ERRORS as error:
                if (delay := next(delays, None)) is None:
                    if error.response is not None:
                        raise self._build_error(error.response) from None
                    detail = f"{url} does not respond. Check the URL and your network."
                    raise ClientError("unreachable", detail) from error
                if delay >= 1:
                    logger.warning("%s is not available. Trying again in %s s.", url, delay)
                time.sleep(delay)

    @contextmanager
    def open_progress_bar(
        self, label: str, total_bytes: int, initial_bytes: int = 0
    ) -> Iterator[Callable[[int], object]]:
        """Yield a function that advances a progress bar by a byte count. Small transfers show no bar."""
        if not self.show_progress or total_bytes < MIN_PROGRESS_BAR_BYTES:
            yield lambda byte_count: None
            return
        with tqdm(desc=label, total=total_bytes, initial=initial_bytes, unit="B", unit_scale=True) as bar:
            yield bar.update

    def _add_bearer_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.credentials.token}"
        return request

    def _is_account_busy(self, response: requests.Response) -> bool:
        """Return whether the account has too many requests in progress. A used-up quota also gives 429."""
        return response.status_code == 429 and self._parse_json(response).get("code") == "too_many_requests"

    def _parse_json(self, response: requests.Response) -> dict[str, Any]:
        try:
            return dict(response.json())
        except ValueError, TypeError:
            raise self._build_protocol_error(response) from None

    def _build_error(self, response: requests.Response) -> ClientError:
        body = self._parse_json(response)
        if {"code", "detail"} <= body.keys():
            return Refused(body["code"], body["detail"], body)
        return self._build_protocol_error(response)

    def _build_protocol_error(self, response: requests.Response) -> ClientError:
        status = f"{response.status_code} {response.reason}"
        detail = f"{self.credentials.url} returned “{status}”, which is not a response of Heldout's API."
        return ClientError("unexpected_reply", detail)


class _ProgressStream(BytesIO):
    """A request body that passes the size of each block that is read to `report_progress`."""

    def __init__(self, content: bytes, report_progress: Callable[[int], object]) -> None:
        super().__init__(content)
        self._report_progress = report_progress

    def read(self, size: int | None = -1) -> bytes:
        block = super().read(size)
        self._report_progress(len(block))
        return block
