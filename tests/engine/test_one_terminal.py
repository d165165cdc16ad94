"""`connect`, `doctor` and a server that hosts the engine, beside the stock `opc` command."""

import json
import signal

import psutil
import pytest
import yaml

from opc_bridge.openopc.org_files import path_of
from tests.engine.harness import org
from tests.engine.harness.company import GOAL, OPC_PYTHON, PATIENCE
from tests.engine.harness.stock import OPC, StockCompany
from tests.support.install import SERVE

CORPORATE_ROLES = """
import json
from opc.core.config import OPCConfig
from opc.layer2_organization.company_runtime_profiles import get_builtin_roles as roles
print(json.dumps([{role.id: role.model_dump() for role in roles("corporate", configured)}
                  for configured in (None, OPCConfig.load().org.roles)]))
"""


@pytest.fixture
def company(tmp_path):
    with StockCompany(tmp_path) as company:
        yield company


def connect(company, *arguments):
    return company.manage("connect", *arguments, "--python", OPC_PYTHON)


def assert_only_coo_differs(company):
    built_in, loaded = json.loads(company.run(OPC_PYTHON, "-c", CORPORATE_ROLES).stdout)
    built_in["coo"]["preferred_external_agent"] = "shadow"
    assert loaded == built_in


def test_a_built_in_role_parks_and_the_server_resumes_its_run(company):
    path = path_of(company.home, "corporate")
    assert not path.exists()
    connect(company, "coo")
    assert not company.data.exists()
    assert_only_coo_differs(company)
    written = path.stat().st_ino

    company.serve(command=[OPC_PYTHON, *SERVE[1:]])
    company.llm.plans = {"ceo": [org.item("B", "coo"), org.item("C", "cmo", after="B")]}
    flags = ("--project", company.project, "--mode", "company")
    company.exec(GOAL, *flags)
    company.exec("approve", "--resume", *flags)
    company.submit(company.open_task("B"), "OPINION")

    company.wait_for_delivery()
    assert "OPINION" in company.llm.prompts_of("cmo")
    assert not company.llm.calls_as("coo")
    assert path.stat().st_ino != written  # The engine has saved its own copy.
    assert_only_coo_differs(company)
    assert "Engine: Resuming the runs" in company.server.output()
    assert "INFO" not in company.server.output()

    [child] = psutil.Process(company.server.pid).children()
    company.server.kill()
    company.wait(lambda: not company.hosts())  # Only a host that stops in good order withdraws.
    company.wait(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_a_run_that_ctrl_c_cuts_off_goes_on_under_the_next_server(company):
    company.launch_with_exec()
    company.serve(command=[OPC_PYTHON, *SERVE[1:]])
    writer_may_finish = company.hold("writer")
    company.submit(company.open_task("B"), "OPINION")
    company.wait(lambda: company.llm.calls_as("writer"))

    company.server.send_signal(signal.SIGINT)

    assert company.server.wait(PATIENCE) == 0
    assert not company.hosts()
    assert "Not running" not in company.server.output()
    writer_may_finish.set()
    company.serve(command=[OPC_PYTHON, *SERVE[1:]])
    company.wait_for_delivery()
    assert company.phase("C") == "approved"
    assert not company.llm.calls_as("legal")


def test_a_corporate_file_that_does_not_list_the_role(company):
    company.write_config("company_orgs/org_corporate_config.yaml", "# Ours.\norganization_name: Ours\n")

    connect(company, "coo")

    assert path_of(company.home, "corporate").read_text().startswith("# Ours.\norganization_name: Ours\nroles:\n")
    assert_only_coo_differs(company)


def test_a_wrong_key_refuses_the_run_until_the_role_is_connected(company):
    roles = org.standard_roles(None)
    roles[2]["preferred_agent"] = "shadow"
    company.write_org(roles)

    refused = company.run(OPC, "exec", GOAL, "--project", "demo", "--mode", "org", "--org", "acme", check=False)

    assert "shadow-manage connect legal --org acme" in " ".join((refused.stdout + refused.stderr).split())
    assert not company.llm.calls
    connect(company, "legal")
    company.launch_with_exec()
    assert company.open_task("B")["assigned_role"] == "legal"
    assert not company.llm.calls_as("legal")


def test_a_wrong_key_in_the_corporate_file_refuses_an_engine_that_is_up_and_one_that_starts(company):
    company.mode = {"mode": "company", "company_profile": "corporate"}
    company.start_engine()
    path = path_of(company.home, "corporate")
    path.write_text(path.read_text().replace("- id: coo\n", "- id: coo\n  preferred_agent: shadow\n"))

    with pytest.raises(Exception, match="connect coo"):
        company.launch()()
    refused = company.run(OPC, "exec", GOAL, "--project", "demo", "--mode", "company", check=False)

    assert refused.returncode
    assert "connect coo" in " ".join((refused.stdout + refused.stderr).split())
    assert not company.llm.calls


def test_doctor_judges_org_files_with_the_engines_loader(company):
    def write(org_id, **changes):
        content = org.org_file(org.standard_roles(), org_id) | changes
        company.write_config(f"company_orgs/org_{org_id}_config.yaml", yaml.safe_dump(content))

    write("unnamed", roles=[{"id": "legal", "responsibility": "Signs"}])
    write("future", schema_version=3)
    write("empty", roles=[])
    write("anonymous", organization_id=None)
    write("Capital")
    before = {path: path.read_bytes() for path in company.home.rglob("*") if path.is_file()}

    said = company.doctor().stdout

    assert "org_unnamed_config.yaml. roles > entry 1 > name: Field required." in said
    assert "schema_version 3 is not supported" in said
    assert "`empty` has no roles" in said
    assert "It needs the line `organization_id: anonymous`" in said
    assert "Invalid organization_id: 'Capital'" in said
    assert said.count("is a shadow role") == 1
    assert {path: path.read_bytes() for path in company.home.rglob("*") if path.is_file()} == before
