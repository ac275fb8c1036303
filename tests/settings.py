"""The real settings, over a temporary home folder."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("HEADRACE_")]:
    if not name.startswith("HEADRACE_TEST_"):
        del os.environ[name]
os.environ["HEADRACE_HOME"] = tempfile.mkdtemp(prefix="headrace-tests-")
# Runs the engine's and the studio's tests on another database.
os.environ["HEADRACE_DATABASE_URL"] = os.environ.get("HEADRACE_TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["HEADRACE_HOME"], ignore_errors=True)

from studio.home_files import secrets_key  # noqa: E402
from studio.settings import *  # noqa: E402, F403
from studio.settings import DATABASES, HEADRACE_HOME  # noqa: E402

# A file, as in real use: threads cannot share SQLite's in-memory database safely.
if not os.environ["HEADRACE_DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": HEADRACE_HOME / "tests.sqlite3"}
HEADRACE_SECRETS_KEY = secrets_key(HEADRACE_HOME, is_new=True)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
