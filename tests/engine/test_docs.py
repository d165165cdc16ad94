import re

from tests.engine.harness import org
from tests.engine.harness.company import OPC_PYTHON
from tests.support.install import ROOT


def example(language, document="docs/openopc.md"):
    return re.search(f"```{language}\n(.*?)```", (ROOT / document).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_org_file_in_the_readme_loads_and_parks(company):
    path = re.search(r"`\.opc/config/(\S+\.yaml)`", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    (company.home / "config/company_orgs/org_acme_config.yaml").unlink()
    company.write_config(path, example("yaml", "README.md"))
    company.llm.plans["boss"] = [org.item("B", "legal")]
    company.start_engine()

    reply = company.launch()()

    task = company.open_task("B")
    assert task["assigned_role"] == "legal"
    assert f"/tasks/{task['id']}" in reply
    assert company.phase("B") == "awaiting_human"
    assert company.llm.calls_as("boss")
    assert not company.llm.calls_as("legal")


def test_the_org_file_and_the_program_in_the_docs_work_as_written(company):
    company.write_config("company_orgs/org_acme_config.yaml", example("yaml"))
    company.llm.plans["boss"] = org.short_plan()
    company.env["SHADOW_API_PORT"] = "0"

    program = company.start(OPC_PYTHON, "-u", "-c", example("python"))
    company.url = company.wait(lambda: re.search(r"listening on (\S+)", program.output()))[1]
    company.submit(company.open_task("B"), "OPINION")

    company.wait_for_delivery()
    assert "OPINION" in company.llm.prompts_of("writer")
    assert not company.llm.calls_as("legal")
