"""Environment variables, the data directory and the site's URL. All of it works before Django is set up."""

import gc
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path
lazy import django

lazy from heldout.ops.database import apply_migrations

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
LISTEN_URL_FILE_NAME = "address"


def get_int_env(variable: str, default: int) -> int:
    """Return the positive integer in `variable`, or `default` if it is empty. Exit on any other value."""
    value = os.environ.get(variable, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise SystemExit(f"{variable} must be a positive integer, not “{value}”.")
    return int(value)


def get_choice_env(variable: str, default: str, *other_choices: str) -> str:
    """Return `variable` in lower case, or `default` if it is empty. Exit if it is not among the choices."""
    choices = [default, *other_choices]
    value = os.environ.get(variable, "").strip().lower() or default
    if value not in choices:
        raise SystemExit(f"{variable} must be one of {', '.join(choices)}, not “{value}”.")
    return value


def get_data_directory() -> Path:
    """Return the directory of the SQLite database, the files and the secret key. Create it if necessary."""
    directory = Path(os.environ.get("HELDOUT_DATA_DIR") or user_data_path("heldout", appauthor=False))
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory.resolve()


def use_demo_data_directory() -> None:
    """Select the demo's own data directory, unless HELDOUT_DATA_DIR is set."""
    os.environ.setdefault("HELDOUT_DATA_DIR", str(user_data_path("heldout-demo", appauthor=False)))


def get_secret_key() -> str:
    """Return HELDOUT_SECRET_KEY, or else the key in the data directory, which the first call generates."""
    if secret_key := os.environ.get("HELDOUT_SECRET_KEY"):
        return secret_key
    path = get_data_directory() / "secret_key"
    if not path.exists():
        # A hard link is atomic and never overwrites, so concurrent processes all read the same, complete key.
        with NamedTemporaryFile("w", dir=path.parent) as temporary_file, suppress(FileExistsError):
            temporary_file.write(secrets.token_urlsafe(50))
            temporary_file.flush()
            path.hardlink_to(temporary_file.name)
    return path.read_text()


def get_public_url() -> str:
    """Return HELDOUT_PUBLIC_URL without a trailing slash, or "" if it is unset."""
    return os.environ.get("HELDOUT_PUBLIC_URL", "").rstrip("/")


def get_site_url() -> str:
    """Return the base of the links that commands print: the public URL, or where the server last listened."""
    path = get_data_directory() / LISTEN_URL_FILE_NAME
    return get_public_url() or (
        path.read_text() if path.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    )


def save_listen_url(url: str) -> None:
    """Store the `url` on which the server listens, for `get_site_url` in other processes."""
    (get_data_directory() / LISTEN_URL_FILE_NAME).write_text(url)


@contextmanager
def freeze_new_objects() -> Iterator[None]:
    """Suspend garbage collection in the block, then exclude every existing object from later collections.

    Use it around imports. Their objects live as long as the process, so scanning them only costs time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def set_up_django(*, migrate: bool = False) -> None:
    """Load Heldout's settings and apps. With `migrate`, also apply pending migrations."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "heldout.settings"
    with freeze_new_objects():
        django.setup()
    if migrate:
        apply_migrations()
