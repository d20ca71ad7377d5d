"""Finding and saving the server's URL and the API token. A token is never paired with another server."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_config_path

from heldout.client.exceptions import ClientError


@dataclass(frozen=True)
class Credentials:
    """A server's base URL and an API token for it."""

    url: str
    token: str = field(repr=False)


def find_credentials(url: str | None = None, token: str | None = None) -> Credentials:
    """Take `url` and `token` from the arguments, else HELDOUT_URL and HELDOUT_TOKEN, else the saved file.

    Raise ClientError if either is missing or malformed.
    """
    environment_url = os.environ.get("HELDOUT_URL")
    url = url or environment_url or _read_saved_credentials().get("url")
    if not url:
        raise ClientError("no_server", "Run `heldout login URL` first, or set HELDOUT_URL and HELDOUT_TOKEN.")
    url = normalise_site_url(url)
    if not token and (not environment_url or normalise_site_url(environment_url) == url):
        token = os.environ.get("HELDOUT_TOKEN")
    token = (token or _read_saved_credentials().get("tokens", {}).get(url, "")).strip()
    if not token:
        raise ClientError("no_token", f"Run `heldout login {url}` first, or set HELDOUT_TOKEN.")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ClientError("bad_token", f"The token is malformed. Copy one from {url}/account/tokens/.")
    return Credentials(url, token)


def normalise_site_url(url: str) -> str:
    """Reduce `url` to its scheme, host and port. The default scheme is https, or http on loopback.

    Raise ClientError if it is not an HTTP URL.
    """
    url = url.strip()
    try:
        scheme = "" if "://" in url else "https://" if is_remote_url(f"//{url}") else "http://"
        parts = urlsplit(scheme + url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    except ValueError:
        pass
    raise ClientError("bad_url", f"“{url}” is not a URL such as https://heldout.example.edu.")


def is_remote_url(url: str) -> bool:
    """Return whether the host of `url` is not loopback."""
    return urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1")


def save_credentials(credentials: Credentials) -> Path:
    """Save the token, make its server the default one, and return the path of the file."""
    tokens = {**_read_saved_credentials().get("tokens", {}), credentials.url: credentials.token}
    directory = get_config_directory()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is created with mode 0600, and keeps it when it is renamed.
    with NamedTemporaryFile("w", dir=directory, delete=False) as temporary_file:
        json.dump({"url": credentials.url, "tokens": tokens}, temporary_file, indent=2)
    return Path(temporary_file.name).replace(_get_credentials_path())


def get_config_directory() -> Path:
    """Return the user's configuration directory for Heldout, which may not exist yet."""
    return user_config_path("heldout", appauthor=False)


def _get_credentials_path() -> Path:
    return get_config_directory() / "credentials.json"


def _read_saved_credentials() -> dict[str, Any]:
    path = _get_credentials_path()
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except ValueError, TypeError:
        raise ClientError("bad_config", f"{path} is damaged. Delete it, and log in again.") from None
