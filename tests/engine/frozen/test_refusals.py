"""What must not start: ways round a shadow role that only 1.0 has, an untried engine, and an untrusted workspace."""

import pytest

from tests.engine.harness.company import GOAL, OPC_PYTHON, EngineError
from tests.support.install import ROOT


def test_no_team_stands_in_for_a_shadow_role(company):
    company.start_engine()
    with pytest.raises(EngineError, match="works in task mode only"):
        company.say(GOAL, preferred_agent="shadow")()
    company.say(GOAL)()

    def approve_with_team(role):
        return company.say("approve", message_metadata={"external_team_bindings": [{"boundary_role_id": role}]})()

    assert "An automatic team would leave out legal" in company.say("auto team")()
    for role in ("legal", "boss"):
        assert "An external team cannot cover legal" in approve_with_team(role)
    assert not company.items()

    assert "Role legal" in approve_with_team("ops")
    assert not company.llm.calls_as("legal")


def test_an_engine_that_has_passed_no_trial_is_refused(company):
    company.admission.unlink()

    refusal = company.run(OPC_PYTHON, str(ROOT / "manage.py"), "runengine", check=False)

    assert refusal.returncode
    assert "shadow-manage trial" in refusal.stderr


def test_an_untrusted_workspace_is_explained_and_never_trusted_for_the_user(company):
    company.tasks()
    company.trust()
    advice = f"autoswarm trust add {company.folder.resolve()}"

    host = company.run(OPC_PYTHON, str(ROOT / "manage.py"), "runengine", check=False)
    doctor = company.doctor()

    for done in (host, doctor):
        assert done.returncode
        assert advice in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
    company.trust(company.folder)
    assert "trust" not in company.doctor().stdout.replace(str(company.folder.parent), "")
