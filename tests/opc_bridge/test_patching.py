import asyncio
import importlib
import inspect
import sys

import pytest

from opc_bridge.openopc import admission, install  # noqa: F401  Declares the real patches.
from opc_bridge.openopc.patching import Need, Patches, UnsupportedEngine, patches
from tests.support.install import ROOT

SOURCE = """
class Engine:
    def name(self):
        return "engine"

    def greet(self, whom, *, loudly):
        return whom

    async def run(self):
        return "ran"
"""


@pytest.fixture(autouse=True)
def small_engine(tmp_path, monkeypatch):
    (tmp_path / "small_engine.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    yield
    sys.modules.pop("small_engine", None)


def engine():
    return importlib.import_module("small_engine").Engine()


def exclaim(original, self):
    return original(self) + "!"


def test_a_patch_goes_in_once_when_its_module_is_imported():
    ours = Patches()
    ours.wrap("small_engine:Engine.name", "For a test.")(exclaim)
    ours.install()
    ours.install()
    assert "small_engine" not in sys.modules
    assert engine().name() == "engine!"


def test_a_coroutine_function_stays_one():
    ours = Patches()

    @ours.wrap("small_engine:Engine.run", "For a test.")
    async def shout(original, self):
        return (await original(self)).upper()

    ours.install()
    assert inspect.iscoroutinefunction(engine().run)
    assert asyncio.run(engine().run()) == "RAN"


@pytest.mark.parametrize("need", [Need.REQUIRED, Need.OPTIONAL])
@pytest.mark.parametrize(
    "name, wrapper",
    [
        ("Engine.gone", exclaim),
        ("Gone.run", exclaim),
        ("Engine.greet", exclaim),
        ("Engine.greet", lambda original, self, whom, *, softly, **more: None),
    ],
)
def test_a_patch_that_does_not_fit_is_left_out_and_counts_as_missing_only_if_required(need, name, wrapper):
    ours = Patches()
    ours.wrap(f"small_engine:{name}", "For a test.", need)(wrapper)
    ours.wrap("small_engine:Engine.name", "For a test.")(exclaim)
    ours.install()

    assert (engine().name(), engine().greet("you", loudly=True)) == ("engine!", "you")
    named = [f"small_engine:{name}"]
    assert (ours.missing, ours.left_out) == ((named, []) if need == Need.REQUIRED else ([], named))


def test_at_most_25_patches_are_required_and_no_function_has_two():
    assert len([patch for patch in patches.declared if patch.need == Need.REQUIRED]) <= 25
    assert len({patch.target for patch in patches.declared}) == len(patches.declared)


def test_the_docs_list_every_patch_with_its_reason():
    lines = (ROOT / "docs/patches.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("| `")] == [
        f"| `{patch.target.partition(':')[2]}` | {patch.why} |"
        for need in Need
        for patch in patches.declared
        if patch.need == need
    ]


def test_a_fingerprint_follows_the_required_functions_and_nothing_else(tmp_path):
    def fingerprint(turn="a", other="b", cosmetic="c", newline="\n"):
        bodies = {"_run_task_once": turn, "_other": other, "_resume_company_runtime_via_final_decider": cosmetic}
        methods = "".join(f"    async def {name}(self):\n        return {body}\n\n" for name, body in bodies.items())
        (tmp_path / "opc").mkdir(exist_ok=True)
        (tmp_path / "opc/engine.py").write_text(f"import os\nclass OPCEngine:\n{methods}", newline=newline)
        return admission.fingerprint_of(tmp_path / "opc")

    assert fingerprint() == fingerprint(other="x") == fingerprint(cosmetic="x") == fingerprint(newline="\r\n")
    assert fingerprint() != fingerprint(turn="x")


def test_an_unknown_engine_is_refused_until_it_is_admitted_and_a_lacking_one_always(tmp_path):
    with pytest.raises(UnsupportedEngine, match="shadow-manage trial"):
        admission.grounds_for("0123", [], tmp_path)
    admission.admit("0123", tmp_path)

    assert "passed the trial" in admission.grounds_for("0123", [], tmp_path)
    with pytest.raises(UnsupportedEngine, match="has not been tried"):
        admission.grounds_for("4567", [], tmp_path)
    with pytest.raises(UnsupportedEngine, match="lacks a_function"):
        admission.grounds_for("0123", ["a_function"], tmp_path)
