"""A company whose engine is a copy of d14f392 with the shim built in."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from opc_bridge.openopc import admission, install  # noqa: F401  The fingerprint covers what `install` declares.
from tests.engine.harness.stock import StockCompany

SHIM = Path(__file__).with_name("shim")
# Run as the last lines of each module, and so before the bridge wraps anything in it.
LAST_LINES = {
    "core/config.py": "from opc.core.workspace_trust import impose; impose(OPCConfig, get_opc_home)",
    "database/store.py": "import opc.shim.writes",
    "layer2_organization/work_item_transition.py": "import opc.shim.moves",
    "layer2_organization/company_mode.py": "import opc.shim.executor",
    "engine.py": "import opc.shim.engine",
}


def build_in_shim(package):
    shutil.copytree(SHIM, package / "shim")
    for name in ("company_controller.py", "workspace_trust.py"):
        (package / "shim" / name).rename(package / "core" / name)
    for module, line in LAST_LINES.items():
        with (package / module).open("a", encoding="utf-8") as file:
            file.write(f"\n{line}\n")


class FrozenCompany(StockCompany):
    def __init__(self, folder):
        super().__init__(folder)
        package = self.use_copy_of_engine()
        build_in_shim(package)
        self.admission = admission.admit(admission.fingerprint_of(package), self.data)
        self.env["XDG_CONFIG_HOME"] = str(self.folder.parent / "settings")
        self.trust(self.folder)

    def trust(self, *workspaces):
        record = Path(self.env["XDG_CONFIG_HOME"], "openopc", "trusted_workspaces.json")
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps([str(workspace.resolve()) for workspace in workspaces]))

    def engine_log(self):
        return self.read("engine.log")

    def has_live_lease(self):
        query = "SELECT 1 FROM delegation_runs WHERE controller_lease_expires_at > ?"
        return bool(self.engine_sql(query, datetime.now().isoformat()))  # noqa: DTZ005

    def let_lease_last(self, *, seconds):
        """For the lease of a killed engine, so that no test depends on how soon the next one is up."""
        end = datetime.now() + timedelta(seconds=seconds)  # noqa: DTZ005
        with closing(sqlite3.connect(self.home / "projects" / self.project / "tasks.db")) as database, database:
            database.execute("UPDATE delegation_runs SET controller_lease_expires_at = ?", [end.isoformat()])

    def wait_for_lease_to_end(self):
        self.wait(lambda: not self.has_live_lease(), what="the run's lease to end")

    def wait_for_delivery(self):
        """An answer to the card would get Busy before that. The real engine tries again, and the shim does not."""
        super().wait_for_delivery()
        self.wait_for_lease_to_end()

    def restart_engine(self):
        self.wait_for_lease_to_end()
        self.quit_engine()
        self.start_engine()
