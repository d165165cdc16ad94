import signal

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from shadow_tasks.db import triggers
from tests.support import cast, services
from tests.support.install import Install

# A shell starts a background job with Ctrl-C ignored, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def upload_folder(tmp_path):
    """A test that asks for this works on the files themselves, so it gets a folder even in a run on S3."""
    return tmp_path / "uploads"


@pytest.fixture(autouse=True)
def empty_storage(request, settings, tmp_path):
    storage = {"BACKEND": "artifacts.storage.SyncedFileStorage", "OPTIONS": {"location": tmp_path / "uploads"}}
    if services.S3.hostname and "upload_folder" not in request.fixturenames:
        storage = {"BACKEND": "artifacts.s3.BucketStorage", "OPTIONS": services.new_bucket_folder()}
    settings.STORAGES = settings.STORAGES | {"default": storage}


@pytest.fixture
def committed_db(transactional_db):
    """For tests with threads, or that need real commits. Use it in place of `transactional_db`."""
    yield
    triggers.remove()  # They would refuse the clean-up, after which they are put back.


@pytest.fixture
def install(tmp_path):
    with Install(tmp_path / "install", **services.settings_of_this_run()) as install:
        yield install


@pytest.fixture
def local_install(tmp_path):
    """On SQLite and a folder, whatever the rest of the run is on."""
    with Install(tmp_path / "local") as install:
        yield install


@pytest.fixture
def lawyer(db):
    return cast.account("lawyer", "legal")


@pytest.fixture
def colleague(db):
    return cast.account("colleague", "legal")


@pytest.fixture
def outsider(db):
    return cast.account("outsider", "design")


@pytest.fixture
def machine(db):
    return cast.account("machine", "legal", machine=True)


@pytest.fixture
def staff(db):
    return cast.account("staff", staff=True)


@pytest.fixture
def administrator(db):
    return cast.account("administrator", admin=True)


@pytest.fixture
def task(db):
    return cast.parked()
