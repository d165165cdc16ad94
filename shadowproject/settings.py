"""Django settings. Importing this reads the environment and writes nothing; `boot` prepares the data folder."""

import secrets
from typing import Any
from urllib.parse import urlsplit

import environ

from shadow_tasks import __version__
from shadowproject import config

MB = 1024 * 1024

SHADOW_DB_PATH = config.path("SHADOW_DB_PATH", config.opc_home() / "shadow" / "shadow.db")
SHADOW_DATA_DIR = SHADOW_DB_PATH.parent
SHADOW_UPLOAD_DIR = config.path("SHADOW_UPLOAD_DIR", SHADOW_DATA_DIR / "shadow_uploads")
SHADOW_OPC_STORE_PATH = config.text("SHADOW_OPC_STORE_PATH")
SHADOW_API_HOST = config.text("SHADOW_API_HOST", "127.0.0.1")
SHADOW_API_PORT = config.number("SHADOW_API_PORT", 8800, least=0, most=65535)
SHADOW_PUBLIC_URL = config.url("SHADOW_PUBLIC_URL", "http", "https").rstrip("/")
SHADOW_MAX_FILES_PER_SUBMISSION = config.number("SHADOW_MAX_FILES_PER_SUBMISSION", 5)
SHADOW_MAX_FILE_SIZE_MB = config.number("SHADOW_MAX_FILE_SIZE_MB", 50)
SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB = config.number("SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB", 50)
SHADOW_ACCESS_TOKEN_SECONDS = config.number("SHADOW_ACCESS_TOKEN_SECONDS", 3600)
SHADOW_LEASE_SECONDS = config.number("SHADOW_LEASE_SECONDS", 30)
SHADOW_MAX_ATTEMPTS = config.number("SHADOW_MAX_ATTEMPTS", 3)
SHADOW_MAX_ROUNDS = config.number("SHADOW_MAX_ROUNDS", 10)
SHADOW_LOCK_TIMEOUT_SECONDS = config.number("SHADOW_LOCK_TIMEOUT_SECONDS", 20)
SHADOW_REQUESTS_PER_MINUTE = config.number("SHADOW_REQUESTS_PER_MINUTE", 60_000)
SHADOW_METRICS_TOKEN = config.text("SHADOW_METRICS_TOKEN")
SHADOW_DEMO = bool(config.text("SHADOW_DEMO"))

SHADOW_JWT_SECRET = config.text("SHADOW_JWT_SECRET")
# Without a given secret, `boot` puts the stored one here. Commands that need no data folder never sign anything.
SECRET_KEY = SHADOW_JWT_SECRET or secrets.token_urlsafe(48)
DEBUG = False
# Any name may reach the server. No link is built from the Host header, and no page trusts it.
ALLOWED_HOSTS = ["*"]

_public = urlsplit(SHADOW_PUBLIC_URL)
if _public.path:
    raise config.SetupError("SHADOW_PUBLIC_URL cannot have a path. Give the server a host name of its own.")
CSRF_TRUSTED_ORIGINS = [SHADOW_PUBLIC_URL] if SHADOW_PUBLIC_URL else []
# An https address means a proxy that ends TLS. Only these peers' X-Forwarded-For and -Proto are believed.
SHADOW_TRUSTED_PROXIES = config.networks("SHADOW_TRUSTED_PROXIES", "127.0.0.1,::1" if _public.scheme == "https" else "")
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^api/", "^metrics$"]  # Probes and workers beside the server skip the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and its preload list, would bind sites that are not ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

ROOT_URLCONF = "shadowproject.urls"

INSTALLED_APPS = [
    "artifacts",
    "shadow_tasks",  # Before channels, so that our runworker command wins.
    "opc_bridge",
    "shadow_tasks.admin_app.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "channels",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "shadowproject.static.StaticFiles",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": SHADOW_DB_PATH,
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": SHADOW_LOCK_TIMEOUT_SECONDS,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
if _database_url := config.url("SHADOW_DATABASE_URL", "postgres", "postgresql"):
    config.require("psycopg", setting="SHADOW_DATABASE_URL", extra="postgres")
    _database = environ.Env.db_url_config(_database_url)
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # A server that vanishes in mid-write must not keep the write lock for ever.
        "options": f"-c lock_timeout={SHADOW_LOCK_TIMEOUT_SECONDS}s -c idle_in_transaction_session_timeout=60s",
        **_database.get("OPTIONS", {}),
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "artifacts.storage.SyncedFileStorage", "OPTIONS": {"location": SHADOW_UPLOAD_DIR}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := config.text("SHADOW_S3_BUCKET"):
    config.require("boto3", setting="SHADOW_S3_BUCKET", extra="s3")
    STORAGES["default"] = {
        "BACKEND": "artifacts.s3.BucketStorage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "location": config.text("SHADOW_S3_PREFIX").strip("/"),
            "endpoint_url": config.url("SHADOW_S3_ENDPOINT_URL", "http", "https") or None,
            "region_name": config.text("SHADOW_S3_REGION") or None,
            "access_key": config.text("SHADOW_S3_ACCESS_KEY_ID") or None,
            "secret_key": config.text("SHADOW_S3_SECRET_ACCESS_KEY") or None,
        },
    }
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "shadow_tasks.Account"
AUTHENTICATION_BACKENDS = ["shadow_tasks.accounts.auth_backend.PasswordBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.BCryptSHA256PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore ports, so these names keep clear of other Django sites on the same host.
SESSION_COOKIE_NAME = "shadow_session"
CSRF_COOKIE_NAME = "shadow_csrf"

TIME_ZONE = "UTC"
USE_TZ = True
USE_I18N = False
# Django's logging set-up closes the handlers of a host program. The console scripts set up their own.
LOGGING_CONFIG = None

EMAIL_CONFIGURED = bool(_email_url := config.url("SHADOW_EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl"))
if EMAIL_CONFIGURED:
    globals().update(environ.Env.email_url_config(_email_url))
DEFAULT_FROM_EMAIL = config.text("SHADOW_EMAIL_FROM", "openopc-shadow@localhost")
EMAIL_TIMEOUT = 15

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["shadow_tasks.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["shadow_tasks.api.throttling.RequestsPerMinute"],
    "DEFAULT_PARSER_CLASSES": [
        "shadow_tasks.api.parsers.JsonParser",
        "shadow_tasks.api.parsers.FormParser",
        "shadow_tasks.api.parsers.MultipartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["shadow_tasks.api.rendering.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "shadow_tasks.api.rendering.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "shadow_tasks.api.schema.Schema",
    "EXCEPTION_HANDLER": "shadow_tasks.api.exceptions.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "OpenOPC Shadow",
    "VERSION": __version__,
    "DESCRIPTION": "Claim and answer the work that an OpenOPC company has parked for people and remote machines.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
}
