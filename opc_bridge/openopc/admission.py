"""Which engines may run shadow roles: those that we have run, and those that have passed a trial on this machine.

An engine is known by the source of the functions that the bridge must wrap or call privately. Their names can stay
while their meaning changes, and then work would park and never resume.
"""

from __future__ import annotations

import hashlib
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from opc_bridge.openopc.patching import Need, UnsupportedEngine, patches

KNOWN = {
    "e7dd63a56eb253e6": "OpenOPC d14f392",
}
ADMITTED_FOLDER = "admitted_engines"


def require_admitted() -> None:
    """Blocks."""
    engine = fingerprint()
    grounds_for(engine, patches.missing, Path() if engine in KNOWN else _data_folder())


def grounds_for(engine: str, missing: list[str], data_folder: Path) -> str:
    """Why the engine with this fingerprint may run shadow roles. Raises if it may not."""
    if missing:
        raise UnsupportedEngine(f"which lacks {', '.join(missing)}.")
    if engine in KNOWN:
        return f"the parts that the bridge relies on are those of {KNOWN[engine]}"
    if (data_folder / ADMITTED_FOLDER / engine).exists():
        return "it has passed the trial here"
    raise UnsupportedEngine(
        f"because it has not been tried (fingerprint {engine}). Run `shadow-manage trial` where you run `opc`. "
        "It takes about three minutes, and a pass admits the engine."
    )


def admit(engine: str, data_folder: Path) -> Path:
    data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    record = data_folder / ADMITTED_FOLDER / engine
    record.parent.mkdir(exist_ok=True)
    record.touch()
    return record


@cache
def fingerprint() -> str:
    """Of the installed engine. It reads the files, so it is the same whatever has been imported or wrapped."""
    spec = find_spec("opc")
    if spec is None or spec.origin is None:
        raise UnsupportedEngine("because its source cannot be found.")
    return fingerprint_of(Path(spec.origin).parent)


def fingerprint_of(package: Path) -> str:
    if not patches.declared:
        raise RuntimeError("Import opc_bridge.openopc.install first. The fingerprint covers what it declares.")
    targets = {patch.target for patch in patches.declared if patch.need != Need.OPTIONAL} | {*patches.called}
    sources: dict[str, str] = {}
    digest = hashlib.sha256()
    for target in sorted(targets):
        module, _, name = target.partition(":")
        if module not in sources:
            file = package.parent / f"{module.replace('.', '/')}.py"
            sources[module] = file.read_text(encoding="utf-8") if file.exists() else ""
        digest.update(f"{target}\n{_definition(sources[module], name)}\n".encode())
    return digest.hexdigest()[:16]


def _definition(source: str, name: str, indent: str = "") -> str:
    """The text of `function` or `Class.method`. Parsing the engine's longest files would take a second."""
    first, _, rest = name.partition(".")
    start = re.search(rf"\n{indent}(?:async def|def|class) {first}\b", source)
    if start is None:
        return ""
    end = re.compile(rf"\n {{0,{len(indent)}}}(?:async def |def |class |@)").search(source, start.end())
    text = source[start.start() : end.start() if end else None]
    return _definition(text, rest, indent + "    ") if rest else text.strip()


def _data_folder() -> Path:
    return Path(import_module("shadowproject.settings").SHADOW_DATA_DIR)
