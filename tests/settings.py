"""The product's settings, with a temporary data directory."""

import atexit
import os
import shutil
import tempfile

os.environ["HELDOUT_DATA_DIR"] = tempfile.mkdtemp(prefix="heldout-tests-")
atexit.register(shutil.rmtree, os.environ["HELDOUT_DATA_DIR"], ignore_errors=True)
# Tests must not connect to a real installation's services. HELDOUT_TEST_DATABASE_URL selects their database.
for name in ("DATABASE_URL", "REDIS_URL", "HELDOUT_PUBLIC_URL", "HELDOUT_SMTP_HOST", "HELDOUT_S3_BUCKET"):
    os.environ.pop(name, None)
if url := os.environ.get("HELDOUT_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from heldout.settings import *  # noqa: E402, F403
from heldout.settings import DATA_DIR, DATABASES  # noqa: E402

if not url:
    # A file, because races on SQLite's in-memory databases behave differently.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    # Skip fsync in the test database. Servers that tests start keep the product's setting.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# Without this, every test client would scan the static files again.
WHITENOISE_AUTOREFRESH = True
