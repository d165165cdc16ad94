"""Is there an engine, is it admitted, and does the bridge load itself into it?"""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from opc_bridge.doctor.findings import Finding, note, ok, problem
from opc_bridge.openopc import admission
from opc_bridge.openopc.patching import UnsupportedEngine

PROBE = Path(__file__).parents[1] / "openopc" / "probe.py"
PATIENCE_SECONDS = 180


class ProbeFailed(Exception):
    """The message is for users."""


@dataclass(frozen=True)
class EngineProbe:
    """What a stock command would load. Without this package beside the engine, only the first four are known."""

    hook: bool
    path: str
    version: str
    built_in_roles: list[str]
    package: bool = False
    fingerprint: str = ""
    missing: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    untrusted: str = ""


@dataclass(frozen=True)
class EngineReport:
    findings: list[Finding]
    built_in_roles: list[str] = field(default_factory=list)


def probe_engine(python: str) -> EngineProbe:
    offline = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}  # Or importing the engine downloads a price list.
    try:
        done = subprocess.run([python, PROBE], env=offline, capture_output=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProbeFailed(f"Cannot run {python}: {error}") from None
    if done.returncode or not done.stdout.rstrip().endswith(b"}"):
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ProbeFailed(f"{python} cannot load OpenOPC. {last_line}")
    found = json.loads(done.stdout.splitlines()[-1])
    if "path" not in found:
        advice = "Install both packages in one environment, or name the engine's Python with --python."
        raise ProbeFailed(f"OpenOPC is not installed for {python}. {advice}")
    return EngineProbe(**found)


def check_engine(python: str) -> EngineReport:
    try:
        engine = probe_engine(python)
    except ProbeFailed as error:
        return EngineReport([problem(str(error))])
    findings = [ok(f"OpenOPC ({engine.version}) is in {Path(engine.path).parent}.")]
    if not engine.package:
        findings.append(problem(f"OpenOPC Shadow is not installed for {python}, so an AI does the shadow roles' work."))
        return EngineReport(findings, engine.built_in_roles)
    findings += [_admission(engine), _hook(engine.hook)]
    if engine.left_out:
        findings.append(note(f"Roles run without these optional patches: {', '.join(engine.left_out)}."))
    if engine.untrusted:
        findings.append(problem(engine.untrusted))
    return EngineReport(findings, engine.built_in_roles)


def _admission(engine: EngineProbe) -> Finding:
    try:
        grounds = admission.grounds_for(engine.fingerprint, engine.missing, settings.SHADOW_DATA_DIR)
    except UnsupportedEngine as error:
        return problem(str(error))
    return ok(f"It is admitted: {grounds}.")


def _hook(active: bool) -> Finding:
    if active:
        return ok("The hook is active: the stock `opc` commands load the bridge.")
    cause = "openopc_shadow.pth is not in the engine's environment. Install this package there"
    if os.environ.get("SHADOW_AUTOLOAD") == "0":
        cause = "SHADOW_AUTOLOAD is 0. Unset it"
    return problem(f"The hook is off, so the stock `opc` commands give shadow roles' work to an AI. {cause}.")
