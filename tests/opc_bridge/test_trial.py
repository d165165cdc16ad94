"""What `shadow-manage trial` does with no engine. tests/engine/test_trial.py has the rest."""

import sys
from importlib.util import find_spec

import httpx
import pytest

from opc_bridge.trial import engine, org
from opc_bridge.trial.checks import Failed
from opc_bridge.trial.engine import EngineSandbox
from opc_bridge.trial.llm import ScriptedLLM


@pytest.fixture
def llm():
    llm = ScriptedLLM()
    yield llm
    llm.stop()


@pytest.mark.skipif(find_spec("opc") is not None, reason="this Python has an engine")
def test_with_no_engine_it_says_so_and_leaves_nothing(local_install, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    local_install.env["TMPDIR"] = str(temporary)

    done = local_install.manage("trial", check=False)

    assert done.returncode == 1
    assert f"is not installed for {sys.executable}" in done.stderr
    assert "--python" in done.stderr
    assert "Traceback" not in done.stderr
    assert [*temporary.iterdir(), *local_install.folder.iterdir()] == []


def test_a_python_that_does_not_exist_is_named(local_install):
    done = local_install.manage("trial", "--python", "no-such-python", check=False)

    assert done.returncode == 1
    assert "Cannot run no-such-python" in done.stderr


def test_it_needs_no_test_tools_and_its_checks_survive_optimisation(local_install):
    program = """
import sys
sys.modules.update(dict.fromkeys(["pytest", "psutil", "hypothesis", "tests"]))
import opc_bridge.management.commands.trial
from opc_bridge.trial.checks import check
check(False, "Still checked.")
"""
    assert local_install.run(sys.executable, "-O", "-c", program, check=False).stderr.endswith("Still checked.\n")


@pytest.mark.parametrize("word", ["delegate", "decide"])
def test_the_model_delegates_whichever_word_the_engine_has_for_it(llm, word):
    llm.plans["boss"] = org.short_plan()
    prompt = f"## Current Role\nboss\n## Turn Mode\n- Required action: {word} — Plan."

    call = llm.answer({"tools": [{}], "messages": [{"role": "user", "content": prompt}]})

    assert (call.name, call.arguments["items"]) == ("delegate_work", org.short_plan())


def test_as_a_proxy_the_model_passes_nothing_on(llm):
    with httpx.Client(proxy=llm.address, trust_env=False) as client:
        assert client.post(f"{llm.url}/chat/completions", json={}).status_code == 403
        with pytest.raises(httpx.ProxyError):
            client.get(llm.url.replace("http:", "https:"))
    assert llm.calls == []


def test_patience_covers_a_killed_engines_lease_but_not_a_plain_stall(tmp_path):
    with EngineSandbox(tmp_path, sys.executable) as sandbox:
        sandbox.start_host("-c", f"open({engine.scripted.EVENTS!r}, 'w').write('{{\"event\": \"ready\"}}\\n'); input()")
        looks = iter([False, False, True])
        with pytest.raises(Failed, match="Waited 0 s for a third look"):
            sandbox.wait(lambda: next(looks), 0, what="a third look")

        sandbox.kill_engine()

        looks = iter([False, False, True])
        assert sandbox.wait(lambda: next(looks), 0)


def test_an_engine_that_dies_fails_the_wait_with_its_last_words(tmp_path):
    with EngineSandbox(tmp_path, sys.executable) as sandbox, pytest.raises(Failed, match="No such column"):
        sandbox.start_host("-c", "raise SystemExit('No such column')")
