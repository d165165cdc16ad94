from opc_bridge.openopc import driver
from opc_bridge.openopc.hosts.install import GROUPS, ON_DEMAND
from tests.support.install import ROOT


def seam_rows():
    groups = (driver.group, *GROUPS, *ON_DEMAND)
    return [
        f"| {group.purpose} | `{seam.target.partition(':')[2]}` | {seam.why} |"
        for group in groups
        for seam in group.seams
    ]


def test_the_docs_list_every_hosting_seam_with_its_reason():
    section = (ROOT / "docs/hosting.md").read_text(encoding="utf-8").partition("## Seams")[2]

    assert [line for line in section.splitlines() if line.startswith("| ")][1:] == seam_rows()
