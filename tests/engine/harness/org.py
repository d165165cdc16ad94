"""The tests use the trial's organisations and plans."""

from opc_bridge.trial.org import item, org_file, role, short_plan, standard_plan, standard_roles, title

__all__ = ["item", "org_file", "role", "short_plan", "standard_plan", "standard_roles", "title"]
