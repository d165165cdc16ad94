import asyncio
import importlib
import inspect
import sys

import pytest

from opc_bridge.openopc.patching import Registry, SeamGroup, UnsupportedEngine

SOURCE = """
class Engine:
    def name(self):
        return "engine"

    async def run(self):
        return "ran"
"""


@pytest.fixture(autouse=True)
def small_engine(tmp_path, monkeypatch):
    (tmp_path / "small_engine.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("small_engine", None)


def engine():
    return importlib.import_module("small_engine").Engine()


def adding(mark, **options):
    group = SeamGroup(f"Add {mark}", **options)
    group.wrap("small_engine:Engine.name", "For a test.")(lambda original, self: original(self) + mark)
    return group


def test_a_seam_is_installed_once_however_often_it_is_asked_for():
    first, second = adding("!"), adding("?")
    for registry in (Registry(), Registry()):
        registry.add(first, second)
        registry.add(first)
    assert engine().name() == "engine!?"


def test_a_coroutine_function_stays_one():
    group = SeamGroup("Shout")

    @group.wrap("small_engine:Engine.run", "For a test.")
    async def shout(original, self):
        return (await original(self)).upper()

    Registry().add(group)
    assert inspect.iscoroutinefunction(engine().run)
    assert asyncio.run(engine().run()) == "RAN"


@pytest.mark.parametrize("name", ["small_engine:Engine.gone", "small_engine:Gone.run", "gone_module:run"])
def test_one_missing_name_keeps_all_the_groups_out_and_is_named(name):
    registry = Registry()
    registry.add(adding("!"), adding("?", uses=(name,)))

    assert engine().name() == "engine"
    with pytest.raises(UnsupportedEngine, match=f"lacks {name}. .* commit d14f392"):
        registry.require_support()


def test_a_group_can_wait_for_its_module_without_importing_it():
    Registry().add(adding("!", after_import="small_engine"))
    assert "small_engine" not in sys.modules
    assert engine().name() == "engine!"
