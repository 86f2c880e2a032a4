"""The real settings, in a home of their own. Set DATABASE_URL to test on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["KAPPADESK_HOME"] = tempfile.mkdtemp(prefix="kappadesk-test-")
atexit.register(shutil.rmtree, os.environ["KAPPADESK_HOME"], ignore_errors=True)
for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "KAPPADESK_URL", "KAPPADESK_DEBUG", "REDIS_URL"):
    os.environ.pop(name, None)
for name in [name for name in os.environ if name.startswith(("KAPPADESK_OIDC_", "KAPPADESK_PASSWORDS"))]:
    del os.environ[name]
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running in the test's thread

from kappadesk.settings import *  # noqa: E402, F403
from kappadesk.settings import DATABASES, HOME  # noqa: E402

_database = DATABASES["default"]
_database["CONN_MAX_AGE"] = 0
if "sqlite" in _database["ENGINE"]:
    # A file, so that threads lock it as they do in use.
    _database["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    _database["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
else:
    _database["TEST"] = {"NAME": f"test_kappadesk_{os.getpid()}"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # spares each test client a scan of the static files
