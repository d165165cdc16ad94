import pytest

from tests.engine.frozen.company import FrozenCompany
from tests.engine.harness import org


@pytest.fixture
def company(tmp_path):
    with FrozenCompany(tmp_path) as company:
        company.llm.plans["boss"] = org.standard_plan()
        yield company
