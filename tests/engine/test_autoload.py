"""The hook that openopc_shadow.pth puts into every Python program of the engine's environment."""

import pytest

from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.stock import OPC, StockCompany

REPORT = """
import opc.engine, opc.cli.app, opc.plugins.office_ui.ws_handler as ui
from opc_bridge.openopc.patching import patches
wrapped = opc.engine.OPCEngine._run_task_once, opc.cli.app._progress_callback, ui.WSHandler.restore_persisted_mode
print(patches.missing + patches.left_out, [len(getattr(function, "shadow_patches", ())) for function in wrapped])
"""


@pytest.fixture
def company(tmp_path):
    with StockCompany(tmp_path) as company:
        yield company


def python(company, code):
    return company.run(OPC_PYTHON, "-c", code).stdout.strip()


def test_other_programs_load_only_the_hook(company):
    code = "import sys; print(*sys.modules)"
    with_hook = set(python(company, code).split())
    company.env["SHADOW_AUTOLOAD"] = "0"

    assert with_hook - set(python(company, code).split()) == {
        "opc_bridge",
        "opc_bridge.autoload",
        "opc_bridge.import_hook",
    }


@pytest.mark.parametrize(
    "first",
    ["opc.plugins.office_ui.ws_handler", "opc.plugins.office_ui.services.factory", "opc_bridge.openopc.adapter"],
)
def test_each_patch_goes_in_once_whatever_is_imported_first(company, first):
    assert python(company, f"import {first}\n{REPORT}") == "[] [1, 1, 1]"


def test_it_can_be_turned_off(company):
    company.env["SHADOW_AUTOLOAD"] = "0"

    assert python(company, REPORT) == "[] [0, 0, 0]"
    assert "SHADOW_AUTOLOAD is 0" in company.doctor().stdout


def test_the_collaboration_command_gets_the_sign_off_guard_without_an_engine(company):
    code = """
import sys, opc.layer4_tools.collaboration_dispatch as tools
print(len(tools.OPCStore._write_delegation_work_item.shadow_patches), "opc.engine" in sys.modules)
"""
    assert python(company, code) == "1 False"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("engine.py", "_reconcile_interrupted_project_tasks", "_reconcile_at_start"),
        ("engine.py", "phase=Phase.READY,\n", "phase=Phase.READY_FOR_REWORK,\n"),
    ],
    ids=["a function renamed", "a function changed"],
)
def test_on_an_unsupported_engine_shadow_is_refused_and_other_work_runs(company, file, old, new):
    source = company.use_copy_of_engine() / file
    source.write_text(source.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    refused = company.run(OPC, "exec", "Review ITEM<T>.", "--agent", "shadow", check=False)

    assert refused.returncode != 0
    assert "Shadow roles cannot run on this version" in refused.stderr
    assert not company.llm.calls
    assert "Shadow roles cannot run on this version" in company.doctor().stdout
    assert "AI-OUTPUT-N" in company.exec("Draft ITEM<N>.")
    assert not company.data.exists()


def test_a_renamed_cosmetic_function_refuses_nothing(company):
    source = company.use_copy_of_engine() / "cli/app.py"
    source.write_text(source.read_text(encoding="utf-8").replace("_progress_callback", "_on_progress"), "utf-8")
    company.tasks()

    assert "The run is waiting for" in company.launch_with_exec()
    assert "without these optional patches: opc.cli.app:_progress_callback" in company.doctor().stdout
