"""Becomes `opc.core.workspace_trust`. A folder named `.opc` is read only if its workspace is listed as trusted."""

import json
import os
from pathlib import Path

from opc.shim import replaces


class WorkspaceTrustRequired(RuntimeError):
    def __init__(self, workspace, config_dir, *, reason="untrusted", current_fingerprint=""):
        super().__init__(f"Nobody has trusted this workspace. Run: autoswarm trust add {workspace}")
        self.workspace, self.config_dir = workspace, config_dir
        self.reason, self.current_fingerprint = reason, current_fingerprint


def impose(config_class, get_home):
    @replaces(config_class)
    def load(config_dir=None, *, trusted_source=False):
        config_dir = Path(config_dir or get_home() / "config")
        home = config_dir.parent.resolve()
        if home.name == ".opc" and not trusted_source:
            record = Path(os.environ["XDG_CONFIG_HOME"], "openopc", "trusted_workspaces.json")
            if str(home.parent) not in json.loads(record.read_text()):
                raise WorkspaceTrustRequired(home.parent, config_dir)
        return load.old(config_dir)

    config_class.load = staticmethod(load)
