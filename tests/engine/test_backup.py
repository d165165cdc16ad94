import shutil

import pytest

from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.stock import StockCompany
from tests.support.install import PASSWORD, SERVE

KEY = "sk-never-in-a-backup"


@pytest.mark.parametrize("place", ["old", "elsewhere"])
def test_a_parked_run_resumes_from_a_backup_alone(tmp_path, place):
    backup = tmp_path / "backup"
    with StockCompany(tmp_path / "old") as old:
        model = {"default_model": "openai/gpt-4o", "api_key": KEY, "api_base": old.llm.url}
        old.write_config("llm_config.yaml", {"llm": model})
        old.launch_with_exec()
        task = old.open_task("B")
        old.manage("backup", str(backup))
    shutil.rmtree(tmp_path / "old")
    assert not [path for path in backup.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    with StockCompany(tmp_path / place) as new:
        shutil.rmtree(new.home / "config" / "company_orgs")
        new.manage("restore", str(backup))
        new.serve(command=[OPC_PYTHON, *SERVE[1:]])
        new.api = new.client("ada", PASSWORD)
        new.submit(task, "OPINION")

        new.wait_for_delivery()
        assert "OPINION" in new.llm.prompts_of("writer")
        assert not new.llm.calls_as("legal")
