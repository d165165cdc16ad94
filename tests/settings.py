"""Settings for tests that run Django in their own process: a scratch data folder, and cheap password hashes."""

import atexit
import os
import shutil
import tempfile

from shadowproject import config

_folder = tempfile.mkdtemp(prefix="shadow-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
config.override(
    SHADOW_DB_PATH=f"{_folder}/shadow.db",
    SHADOW_UPLOAD_DIR=f"{_folder}/uploads",
    SHADOW_JWT_SECRET="a secret for tests, and for nothing else",
    SHADOW_DATABASE_URL=os.environ.get("TEST_POSTGRES_URL", ""),
    SHADOW_S3_BUCKET="",
    SHADOW_EMAIL_URL="",
    SHADOW_PUBLIC_URL="",
)

from shadowproject.settings import *  # noqa: E402, F403
from shadowproject.settings import DATABASES, PASSWORD_HASHERS  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/shadow.db"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
