"""Installed away from the checkout, as users install it, the product runs its demo."""

import re
import sys

import pytest

from tests.support.install import ROOT, wait_for

pytestmark = pytest.mark.packaging


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(local_install, source):
    site = local_install
    del site.env["PYTHONPATH"]
    site.run(sys.executable, "-m", "venv", "venv")
    programs = site.folder / "venv" / "bin"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        site.run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        [package] = (site.folder / "dist").glob("*.whl")
    site.run(programs / "pip", "install", package)

    site.serve("--demo", command=[programs / "shadow-serve"])
    client = site.client("contractor", wait_for(lambda: re.search(r"Password +(\S+)", site.server.output()))[1])
    [task] = wait_for(lambda: client.get("/tasks", params={"role": "designer"}).json())
    client.post(f"/tasks/{task['id']}/claim")
    client.post(f"/tasks/{task['id']}/submit", json={"deliverable_text": "A bag of beans."})
    wait_for(lambda: "banner: resumed. [OpenOPC Shadow] Delivered by contractor" in site.server.output())

    for page in ("/", "/admin/login/", "/api/v1/docs"):
        files = re.findall(r'(?:src|href)="(/static/[^"]+)"', client.get(site.url + page).text)
        assert files and all(client.get(site.url + file).is_success for file in files), page
    assert "--server-url" in site.run(programs / "shadow-worker", "--help").stdout
    assert "adduser" in site.run(programs / "shadow-manage", "help").stdout
    assert list((site.folder / "venv").glob("lib/*/site-packages/openopc_shadow.pth"))
