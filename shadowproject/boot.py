"""Brings Django up in any process, leaving the host's time zone, logging and environment as they were."""

import os
import secrets
import threading
from importlib import import_module

import django
from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock

from shadowproject.config import SetupError

SHORTEST_SECRET = 32
POSTGRES_MIGRATION_LOCK = 0x5AD1

_booting = threading.RLock()
_prepared = False


def configure() -> None:
    """Load the settings and the apps. Touches no file."""
    with _booting:
        if not settings.configured:
            # A settings module would make Django set the process's time zone; configure() does not.
            module = import_module("shadowproject.settings")
            settings.configure(**{name: value for name, value in vars(module).items() if name.isupper()})
        if "shadow_tasks" not in settings.INSTALLED_APPS:
            raise SetupError("This process already runs another Django project. Host the engine in its own process.")
        if not apps.ready:
            django.setup()


def boot() -> None:
    """Configure Django, and create or upgrade the data folder. Safe to repeat, and to call from an event loop."""
    global _prepared
    with _booting:
        if _prepared:
            return
        configure()
        failures: list[Exception] = []

        def prepare() -> None:
            try:
                _prepare_data_folder()
            except (OSError, DatabaseError) as error:
                in_postgres = isinstance(error, DatabaseError) and connection.vendor == "postgresql"
                place = "SHADOW_DATABASE_URL" if in_postgres else settings.SHADOW_DATA_DIR
                failures.append(SetupError(f"Cannot use the data in {place}: {error}"))
            except Exception as error:
                failures.append(error)
            finally:
                connection.close()

        # Django refuses database calls on a thread that runs an event loop.
        thread = threading.Thread(target=prepare, name="shadow-boot")
        thread.start()
        thread.join()
        if failures:
            raise failures[0]
        _prepared = True


def _prepare_data_folder() -> None:
    given_secret = settings.SHADOW_JWT_SECRET
    if given_secret and len(given_secret) < SHORTEST_SECRET:
        raise SetupError(
            f"SHADOW_JWT_SECRET must have at least {SHORTEST_SECRET} characters. Unset it to have one generated."
        )
    settings.SHADOW_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{settings.SHADOW_DB_PATH}.setup.lock"):
        settings.SECRET_KEY = given_secret or _stored_secret()
        if connection.vendor == "sqlite" and not settings.SHADOW_DB_PATH.exists():
            settings.SHADOW_DB_PATH.touch(mode=0o600)
        _migrate()


def _stored_secret() -> str:
    path = settings.SHADOW_DATA_DIR / "shadow.secret"
    if not path.exists():
        draft = path.with_suffix(".new")
        with open(draft, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_urlsafe(48))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    secret = path.read_text(encoding="ascii").strip()
    if len(secret) < SHORTEST_SECRET:
        raise SetupError(f"{path} holds fewer than {SHORTEST_SECRET} characters. Delete it to have a new one made.")
    return secret


def _migrate() -> None:
    from shadow_tasks.db.migrating import migrate

    if connection.vendor == "postgresql":  # Other machines do not see the lock file. Closing the connection unlocks.
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = 0; SELECT pg_advisory_lock(%s)", [POSTGRES_MIGRATION_LOCK])
    migrate()
