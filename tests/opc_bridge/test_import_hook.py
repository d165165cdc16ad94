import importlib
import sys
import uuid
from importlib.machinery import SourceFileLoader

import pytest

from opc_bridge import import_hook


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])

    def write(code):
        name = f"module_{uuid.uuid4().hex}"
        (tmp_path / f"{name}.py").write_text(code)
        return name

    return write


def test_the_callback_sees_the_whole_module_and_leaves_its_loader_alone(write_module):
    name, seen = write_module("LAST = 1"), []
    import_hook.when_imported(name, lambda: seen.append(sys.modules[name].LAST))

    module = importlib.import_module(name)
    importlib.reload(module)

    assert seen == [1]
    assert type(module.__loader__) is type(module.__spec__.loader) is SourceFileLoader


def test_no_import_succeeds_while_the_callback_fails(write_module):
    name = write_module("")
    import_hook.when_imported(name, lambda: 1 / 0)

    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            importlib.import_module(name)
