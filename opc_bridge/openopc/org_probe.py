"""Run as a script by the engine's Python. Loads the named organisations of OPC_HOME as a run would, and reports."""

import json
import sys
from typing import Any


def probe(org_ids: list[str]) -> dict[str, Any]:
    from opc.core import org_config
    from opc.core.config import OPCConfig, get_opc_home
    from opc.layer2_organization.company_runtime_profiles import get_builtin_roles

    folder = get_opc_home() / "config"

    def roles_of(org_id: str) -> Any:
        if org_id == "corporate":
            return get_builtin_roles(org_id, configured_roles=OPCConfig.load(folder).org.roles)
        payload, path = org_config.load_org_config_payload(folder, org_id)
        config = org_config.apply_org_config_payload_to_config(OPCConfig(), payload, source_path=path)
        org_config.validate_runnable_org_config(config, organization_id=org_id)
        return config.org.roles

    report: dict[str, Any] = {}
    for org_id in org_ids:
        try:
            fields = {"id", "name", "responsibility", "preferred_external_agent"}
            report[org_id] = {"roles": [role.model_dump(include=fields) for role in roles_of(org_id)]}
        except Exception as error:
            report[org_id] = {"error": _explain(error)}
    return report


def _explain(error: Any) -> str:
    if not hasattr(error, "errors"):
        return str(error)
    # Pydantic's own text counts entries from 0, and is mostly links.
    return " ".join(
        f"{' > '.join(f'entry {part + 1}' if isinstance(part, int) else part for part in fault['loc'][1:])}: "
        f"{fault['msg']}."
        for fault in error.errors()
    )


if __name__ == "__main__":
    del sys.path[0]  # This folder, whose modules would hide others of the same name.
    print(f"\n{json.dumps(probe(sys.argv[1:]))}")
