import pytest

from tests.engine.harness.company import NO_ENGINE, OPC_PYTHON, Company


@pytest.fixture
def company(tmp_path):
    if not OPC_PYTHON:
        pytest.skip(NO_ENGINE)
    with Company(tmp_path) as company:
        yield company
