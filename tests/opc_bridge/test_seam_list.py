from opc_bridge.openopc.install import GROUPS, startup
from tests.support.install import ROOT


def test_the_docs_list_every_seam_with_its_reason():
    section = (ROOT / "docs/openopc.md").read_text(encoding="utf-8").partition("## Seams")[2]
    assert [line for line in section.splitlines() if "`" in line and line.startswith("|")] == [
        f"| {group.purpose} | `{seam.target.partition(':')[2]}` | {seam.why} |"
        for group in (startup, *GROUPS)
        for seam in group.seams
    ]
