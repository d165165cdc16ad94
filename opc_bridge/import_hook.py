"""Runs a function once a module has been imported. Cheap enough to load at interpreter start."""

import sys

TYPE_CHECKING = False  # Importing typing, or even __future__, would cost more than the rest of this module.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_waiting: "dict[str, list[Callable[[], None]]]" = {}


def when_imported(module_name: str, callback: "Callable[[], None]") -> None:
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
    def find_spec(
        cls, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _waiting:
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, found), None)
        # A loader that serves many modules, as pytest's and zipimport's do, must not be changed for one of them.
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: object) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        name = module.__name__
        module.__loader__ = module.__spec__.loader = self._loader  # type: ignore[assignment,union-attr]
        self._loader.exec_module(module)  # type: ignore[attr-defined]
        for callback in _waiting.get(name, []):
            callback()
        _waiting.pop(name, None)
