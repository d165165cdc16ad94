import pytest

from tests.support.console import Console
from tests.support.scene import busy_day


@pytest.fixture
def as_staff(staff):
    return Console(staff)


@pytest.fixture
def as_admin(administrator):
    return Console(administrator)


@pytest.fixture
def day(administrator):
    return busy_day()
