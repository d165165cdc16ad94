"""Wraps functions of the engine in memory, each as its module finishes loading. No engine file changes."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from importlib.util import find_spec
from typing import Any, TypeVar

from opc_bridge.import_hook import when_imported

ENGINE = "opc.engine:OPCEngine"
EXECUTOR = "opc.layer2_organization.company_mode:CompanyWorkItemExecutor"
STORE = "opc.database.store:OPCStore"
LEASES = "opc.core.company_controller"

Wrapper = TypeVar("Wrapper", bound=Callable[..., Any])


class UnsupportedEngine(RuntimeError):
    def __init__(self, why: str) -> None:
        super().__init__(f"Shadow roles cannot run on this version of OpenOPC, {why}")


class Need(Enum):
    REQUIRED = "required"  # Without it an answer could be wrong or lost, so shadow roles refuse to start.
    OPTIONAL = "optional"  # Without it something is slower or less clear.
    WITH_LEASES = "required on 1.0"  # For an engine whose runs have a controller's lease, and not put into others.


@functools.cache
def has_leases() -> bool:
    return find_spec(LEASES) is not None


@dataclass(frozen=True)
class Patch:
    target: str  # "package.module:Class.method" or "package.module:function"
    why: str
    wrapper: Callable[..., Any]  # Takes the engine's function, then that function's own arguments.
    need: Need

    @property
    def module(self) -> str:
        return self.target.partition(":")[0]

    def install(self) -> bool:
        """False if the module has no such function, or if it takes other arguments."""
        *classes, name = self.target.partition(":")[2].split(".")
        owner: Any = sys.modules[self.module]
        for part in classes:
            owner = getattr(owner, part, None)
        original = getattr(owner, name, None)
        if original is None or not self._fits(original):
            return False

        def call(*args: Any, **kwargs: Any) -> Any:
            return self.wrapper(original, *args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await self.wrapper(original, *args, **kwargs)

        replacement: Any = functools.wraps(original)(call_async if inspect.iscoroutinefunction(original) else call)
        replacement.shadow_patches = (*getattr(original, "shadow_patches", ()), self)
        setattr(owner, name, replacement)
        return True

    def _fits(self, original: Callable[..., Any]) -> bool:
        """The function takes each argument that the wrapper names, and the wrapper takes each that it requires."""
        ours, theirs = inspect.signature(functools.partial(self.wrapper, original)), inspect.signature(original)
        try:
            _bind(theirs.bind_partial, list(ours.parameters.values()))
            _bind(ours.bind_partial, [one for one in theirs.parameters.values() if one.default is one.empty])
        except TypeError:
            return False
        return True


def _bind(bind: Callable[..., object], parameters: list[inspect.Parameter]) -> None:
    positional = [None for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
    bind(*positional, **{one.name: None for one in parameters if one.kind == one.KEYWORD_ONLY})


class Patches:
    def __init__(self) -> None:
        self.declared: list[Patch] = []
        self.called: list[str] = []  # Private functions that the bridge calls without wrapping them.
        self.missing: list[str] = []  # While this is not empty, shadow roles refuse to start.
        self.left_out: list[str] = []  # Optional ones that this engine has no place for.
        self._installing = 0

    def wrap(self, target: str, why: str, need: Need = Need.REQUIRED) -> Callable[[Wrapper], Wrapper]:
        def declare(wrapper: Wrapper) -> Wrapper:
            self.declared.append(Patch(target, why, wrapper, need))
            return wrapper

        return declare

    def calls(self, *targets: str) -> None:
        self.called += targets

    def install(self) -> None:
        """Install those declared since the last call."""
        new, self._installing = self.declared[self._installing :], len(self.declared)
        for one in new:
            when_imported(one.module, functools.partial(self._install, one))

    def _install(self, patch: Patch) -> None:
        if (patch.need != Need.WITH_LEASES or has_leases()) and not patch.install():
            (self.left_out if patch.need == Need.OPTIONAL else self.missing).append(patch.target)


patches = Patches()
