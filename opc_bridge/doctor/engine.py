"""Is there an engine, is it supported, and does the bridge load itself into it?"""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from opc_bridge.doctor.findings import Finding, ok, problem
from opc_bridge.openopc.patching import UnsupportedEngine

PROBE = Path(__file__).parents[1] / "openopc" / "hosts" / "probe.py"
PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class EngineReport:
    findings: list[Finding]
    built_in_roles: list[str] = field(default_factory=list)


def check_engine(python: str) -> EngineReport:
    offline = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}  # Or importing the engine downloads a price list.
    try:
        done = subprocess.run([python, PROBE], env=offline, capture_output=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return EngineReport([problem(f"Cannot run {python}: {error}")])
    if done.returncode or not done.stdout.rstrip().endswith(b"}"):
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return EngineReport([problem(f"{python} cannot load OpenOPC. {last_line}")])

    found = json.loads(done.stdout.splitlines()[-1])
    if not found["engine"]:
        advice = "Install both packages in one environment, or name the engine's Python with --python."
        return EngineReport([problem(f"OpenOPC is not installed for {python}. {advice}")])
    findings = [ok(f"OpenOPC is in {Path(found['engine']).parent}.")]
    if not found["package"]:
        findings.append(problem(f"OpenOPC Shadow is not installed for {python}, so an AI does the shadow roles' work."))
    else:
        missing = found["missing"]
        findings.append(
            problem(str(UnsupportedEngine(missing))) if missing else ok("It has every seam the bridge needs.")
        )
        findings.append(_hook(found["hook"]))
    return EngineReport(findings, found["built_in_roles"])


def _hook(active: bool) -> Finding:
    if active:
        return ok("The hook is active: the stock `opc` commands load the bridge.")
    cause = "openopc_shadow.pth is not in the engine's environment. Install this package there with pip"
    if os.environ.get("SHADOW_AUTOLOAD") == "0":
        cause = "SHADOW_AUTOLOAD is 0. Unset it"
    return problem(f"The hook is off, so the stock `opc` commands give shadow roles' work to an AI. {cause}.")
