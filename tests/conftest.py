import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from shadow_tasks.db import triggers
from tests.support import cast
from tests.support.install import Install

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def upload_folder(settings, tmp_path):
    folder = tmp_path / "uploads"
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": folder}}
    }
    return folder


@pytest.fixture
def committed_db(transactional_db):
    """For tests with threads, or that need real commits. Use it in place of `transactional_db`."""
    yield
    triggers.remove()  # They would refuse the clean-up, after which they are put back.


@pytest.fixture
def install(tmp_path):
    with Install(tmp_path / "install") as install:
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
