"""Runs a function once a module has been imported. Cheap enough to load at interpreter start."""

import sys

TYPE_CHECKING = False  # Importing typing, or even __future__, would cost more than the rest of this module.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_waiting: "dict[str, list[Callable[[], None]]]" = {}
_packages: "set[str]" = set()
_running: "set[str]" = set()  # In sys.modules already, but with their code only partly run.


def watch_package(name: str) -> None:
    """Have `when_imported` wait for this package's modules even if it is called in the middle of their import."""
    _packages.add(name)
    _add_finder()


def when_imported(module_name: str, callback: "Callable[[], None]") -> None:
    """Call `callback` now if the module is loaded, and otherwise as soon as its code has run.

    A callback that raises fails the import and is kept, so a second import cannot succeed without it.
    """
    if module_name in sys.modules and module_name not in _running:
        callback()
        return
    _waiting.setdefault(module_name, []).append(callback)
    _add_finder()


def _add_finder() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _waiting and name.partition(".")[0] not in _packages:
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
        _running.add(name)
        try:
            self._loader.exec_module(module)  # type: ignore[attr-defined]
        finally:
            _running.discard(name)
        for callback in _waiting.get(name, []):
            callback()
        _waiting.pop(name, None)
