"""The site's settings, cut off from whatever site the shell is set up for."""

import atexit
import os
import shutil
import tempfile

for name in ("REDIS_URL", "EMAIL_URL", "SIS_BASE_URL"):
    os.environ.pop(name, None)
os.environ["DATABASE_URL"] = os.environ.get("SIS_TEST_DATABASE_URL", "")
os.environ["SIS_DATA_DIR"] = tempfile.mkdtemp(prefix="sis-tests-")
atexit.register(shutil.rmtree, os.environ["SIS_DATA_DIR"], ignore_errors=True)

from sischallenge.settings import *  # noqa: E402, F403

HAS_MAIL_SERVER = True  # Django's outbox stands in for one
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # spares each test client a scan of all static files
