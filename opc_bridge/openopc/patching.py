"""The list of seams: engine functions that the bridge wraps in memory. No engine file changes."""

from __future__ import annotations

import functools
import importlib
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from opc_bridge.import_hook import when_imported

SUPPORTED_ENGINE = "OpenOPC at commit d14f392"

Wrapper = TypeVar("Wrapper", bound=Callable[..., Any])
logger = logging.getLogger(__name__)


class UnsupportedEngine(RuntimeError):
    def __init__(self, missing: list[str]) -> None:
        super().__init__(
            f"Shadow roles cannot run on this version of OpenOPC, which lacks {', '.join(missing)}. "
            f"OpenOPC Shadow supports {SUPPORTED_ENGINE}."
        )


@dataclass(frozen=True)
class Seam:
    target: str  # "package.module:Class.method" or "package.module:function"
    why: str
    wrapper: Callable[..., Any]  # Takes the engine's function, then that function's own arguments.

    def install(self) -> None:
        owner, name = _locate(self.target)
        original = getattr(owner, name)
        if self in getattr(original, "shadow_seams", ()):
            return

        def call(*args: Any, **kwargs: Any) -> Any:
            return self.wrapper(original, *args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await self.wrapper(original, *args, **kwargs)

        replacement: Any = functools.wraps(original)(call_async if inspect.iscoroutinefunction(original) else call)
        replacement.shadow_seams = (*getattr(original, "shadow_seams", ()), self)
        setattr(owner, name, replacement)


@dataclass
class SeamGroup:
    """Seams with one purpose. They are installed together or not at all."""

    purpose: str
    uses: tuple[str, ...] = ()  # Engine names that the group calls without wrapping them.
    after_import: str = ""  # For seams on a module that most hosts never load: wait for it, do not import it.
    seams: list[Seam] = field(default_factory=list)

    def wrap(self, target: str, why: str) -> Callable[[Wrapper], Wrapper]:
        def add(wrapper: Wrapper) -> Wrapper:
            self.seams.append(Seam(target, why, wrapper))
            return wrapper

        return add

    def missing(self) -> list[str]:
        return [name for name in (*(seam.target for seam in self.seams), *self.uses) if not _exists(name)]

    def install(self) -> None:
        for seam in self.seams:
            seam.install()


class Registry:
    def __init__(self) -> None:
        self.groups: list[SeamGroup] = []
        self.missing: list[str] = []  # While this is not empty, shadow roles refuse to start.

    def add(self, *groups: SeamGroup) -> None:
        """Install the groups, once each. Those added in one call stand or fall together."""
        new = [group for group in groups if group not in self.groups]
        self.groups += new
        self._install([group for group in new if not group.after_import])
        for group in new:
            if group.after_import:
                when_imported(group.after_import, functools.partial(self._install, [group]))

    def require_support(self) -> None:
        if self.missing:
            raise UnsupportedEngine(self.missing)

    def _install(self, groups: list[SeamGroup]) -> None:
        self.missing += [name for group in groups for name in group.missing()]
        if self.missing:
            logger.info("%s", UnsupportedEngine(self.missing))
            return
        for group in groups:
            group.install()


registry = Registry()


def _locate(target: str) -> tuple[Any, str]:
    module, _, path = target.partition(":")
    *classes, name = path.split(".")
    return functools.reduce(getattr, classes, importlib.import_module(module)), name


def _exists(target: str) -> bool:
    try:
        return hasattr(*_locate(target))
    except (ImportError, AttributeError):
        return False
