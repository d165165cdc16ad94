"""Runs a function once a module has been imported. Cheap enough to load at interpreter start."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing typing would cost more than the rest of this module.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_waiting: dict[str, list[Callable[[], None]]] = {}


def when_imported(module_name: str, callback: Callable[[], None]) -> None:
    """Call `callback` now if the module is loaded, and otherwise as soon as its code has run.

    A callback that raises fails the import and is kept, so a second import cannot succeed without it.
    """
    if module_name in sys.modules:
        callback()
        return
    _waiting.setdefault(module_name, []).append(callback)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, found), None)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_call_back(module: ModuleType) -> None:
            execute(module)
            for callback in _waiting.get(name, []):
                callback()
            _waiting.pop(name, None)

        spec.loader.exec_module = execute_then_call_back  # type: ignore[method-assign]
        return spec
