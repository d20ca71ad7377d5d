"""The client, its commands and `mlcore` as a wheel, which the site builds from its own source files.

Students therefore need no package index for Heldout, and their version always matches the site's.
"""

import hashlib
import re
from base64 import urlsafe_b64encode
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from competition.common.downloads import serve_generated_file
from competition.common.zip_stream import build_zip

DISTRIBUTION = distribution("heldout")
SOURCE_ROOT = Path(__file__).parents[1]
WHEEL_NAME = f"heldout-{DISTRIBUTION.version}-py3-none-any.whl"

CLIENT_COMMANDS = [
    "baseline",
    "check",
    "download",
    "kaggle",
    "leaderboard",
    "login",
    "score",
    "submissions",
    "submit",
]
MODULE_PATTERNS = [
    "mlcore/**/*.py",
    "heldout/__*__.py",
    "heldout/client/*.py",
    "heldout/cli/_*.py",
    *(f"heldout/cli/{command}.py" for command in CLIENT_COMMANDS),
]
CLIENT_DEPENDENCIES = {
    "chardet", "click", "joblib", "numpy", "pandas", "pillow", "platformdirs",
    "pyarrow", "python-calamine", "requests", "scikit-learn", "scipy", "threadpoolctl", "tqdm",
}  # fmt: skip


@login_not_required
def download_client_wheel(request: HttpRequest) -> HttpResponseBase:
    """Serve the wheel, which contains only public source code, without authentication: pip cannot sign in."""
    return serve_generated_file(request, _build_wheel(), WHEEL_NAME)


@cache
def _build_wheel() -> bytes:
    """Return the wheel. Its bytes are the same in every process."""
    paths = sorted(path for pattern in MODULE_PATTERNS for path in SOURCE_ROOT.glob(pattern))
    dist_info = f"heldout-{DISTRIBUTION.version}.dist-info"
    files = {path.relative_to(SOURCE_ROOT).as_posix(): path.read_bytes() for path in paths}
    files |= {f"{dist_info}/{name}": text.encode() for name, text in _build_metadata_files().items()}
    record = [f"{name},sha256={_compute_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{dist_info}/RECORD"] = "".join([*record, f"{dist_info}/RECORD,,\n"]).encode()
    return build_zip(files.items())


def _build_metadata_files() -> dict[str, str]:
    copied_fields = ("Metadata-Version", "Name", "Version", "Summary", "Requires-Python")
    fields = [f"{name}: {DISTRIBUTION.metadata[name]}" for name in copied_fields]
    requirements = [
        line for line in DISTRIBUTION.requires or [] if re.split(r"[^\w-]", line)[0] in CLIENT_DEPENDENCIES
    ]
    fields += [f"Requires-Dist: {requirement}" for requirement in requirements]
    return {
        "METADATA": "\n".join([*fields, ""]),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: heldout\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        **{name: DISTRIBUTION.read_text(name) or "" for name in ("entry_points.txt", "licenses/LICENSE")},
    }


def _compute_digest(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
