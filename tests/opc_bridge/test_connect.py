import stat

import pytest

from opc_bridge.connecting import connect
from opc_bridge.openopc.org_editing import CannotEdit, mark_role
from opc_bridge.openopc.org_files import path_of
from shadowproject.config import SetupError

KEY = "preferred_external_agent"
ORG = """\
# Our company. 法务 🙂
organization_id: 'acme'
roles:
    - id: boss   # The top.
      name: "Boss"

    -   name: Legal
        id: legal  # Ada.
        responsibility: >
            Signs off
# The end."""
MARKED = ORG.replace("# Ada.\n", f"# Ada.\n        {KEY}: shadow\n")


def write_org(home, content=ORG, org_id="acme"):
    path = path_of(home, org_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run(home, role="legal", org_id=None):
    return connect(home, role, org_id, "no-such-python")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("roles:\n- id: a", f"roles:\n- id: a\n  {KEY}: shadow"),
        (f"roles:\n- id: a\n  {KEY}: null # None.\n", f"roles:\n- id: a\n  {KEY}: shadow # None.\n"),
        (f"roles:\n- id: a\n  {KEY}:\n  name: A\n", f"roles:\n- id: a\n  {KEY}: shadow\n  name: A\n"),
        (f"roles:\n- id: a\n  {KEY}: >-\n    x\n  name: A\n", f"roles:\n- id: a\n  {KEY}: shadow\n  name: A\n"),
        (f"roles: [{{id: a, {KEY}: 'codex'}}]", f"roles: [{{id: a, {KEY}: 'shadow'}}]"),
        ("roles:\n- {id: a, name: A}  # Flow.\n", f"roles:\n- {{id: a, {KEY}: shadow, name: A}}  # Flow.\n"),
        ('{"roles": [{"id": "a"}]}', f'{{"roles": [{{"id": "a", "{KEY}": "shadow"}}]}}'),
        (f"x: &x codex\nroles: [{{id: a, {KEY}: *x}}]", f"x: &x codex\nroles: [{{id: a, {KEY}: shadow}}]"),
        (
            f"x: &x {{{KEY}: codex}}\nroles:\n- <<: *x\n  id: a\n",
            f"x: &x {{{KEY}: codex}}\nroles:\n- <<: *x\n  id: a\n  {KEY}: shadow\n",
        ),
        (f"roles: [{{id: a, {KEY}: shadow, {KEY}: ~}}]", f"roles: [{{id: a, {KEY}: shadow, {KEY}: shadow}}]"),
    ],
)
def test_only_the_agent_changes(before, after):
    assert mark_role(before, "a", {}) == after


NEW = f"- id: a\n  name: A\n  {KEY}: shadow"
NEW_IN_FLOW = f'{{"id": "a", "name": "A", "{KEY}": "shadow"}}'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Nothing yet.\n", f"# Nothing yet.\nroles:\n{NEW}\n"),
        ("kind: x\n", f"kind: x\nroles:\n{NEW}\n"),
        ("roles:\nkind: x\n", f"roles:\n{NEW}\nkind: x\n"),
        ("roles: []  # None.\nkind: x\n", f"roles:  # None.\n{NEW}\nkind: x\n"),
        (
            "roles:\n- id: b\n  tools:\n  - x\n\n# Next.\nkind: x",
            f"roles:\n- id: b\n  tools:\n  - x\n{NEW}\n\n# Next.\nkind: x",
        ),
        ("roles:\n  - id: b\n", f"roles:\n  - id: b\n  - id: a\n    name: A\n    {KEY}: shadow\n"),
        ("roles: [{id: b}]", f"roles: [{{id: b}}, {NEW_IN_FLOW}]"),
        ('{"kind": "x"}', f'{{"roles": [{NEW_IN_FLOW}], "kind": "x"}}'),
    ],
)
def test_a_built_in_role_that_the_file_does_not_list_is_added(before, after):
    assert mark_role(before, "a", {"name": "A"}) == after


def test_an_edit_that_would_reach_another_role_is_refused():
    with pytest.raises(CannotEdit):
        mark_role("roles:\n- &a\n  id: a\n- <<: *a\n  id: b\n", "a", {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_file_stays_as_it_was_saved(tmp_path, encoding, ending):
    path = write_org(tmp_path, ORG.replace("\n", ending).encode(encoding))
    path.chmod(0o640)

    assert run(tmp_path).changed

    assert path.read_bytes() == MARKED.replace("\n", ending).encode(encoding)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert list(path.parent.iterdir()) == [path]
    written = path.stat()
    assert not run(tmp_path).changed
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_a_linked_file_stays_linked(tmp_path):
    link, real = write_org(tmp_path), tmp_path / "kept-in-git.yaml"
    link.rename(real)
    link.symlink_to(real)
    run(tmp_path)
    assert link.is_symlink()
    assert real.read_bytes() == MARKED.encode()


def test_choosing_the_organisation(tmp_path):
    acme, beta = write_org(tmp_path), write_org(tmp_path, org_id="beta")
    with pytest.raises(SetupError, match=r"connect legal --org acme\n.*connect legal --org beta"):
        run(tmp_path)
    with pytest.raises(SetupError, match="Roles of acme: boss, legal\nRoles of beta: boss, legal\nThe built-in roles"):
        run(tmp_path, "lgal")
    with pytest.raises(SetupError, match="There are: corporate, acme, beta"):
        run(tmp_path, org_id="gamma")

    run(tmp_path, org_id="beta")

    assert (acme.read_bytes(), beta.read_bytes()) == (ORG.encode(), MARKED.encode())


def test_a_file_that_the_engine_cannot_read_is_left_alone(tmp_path):
    path = write_org(tmp_path, ORG.encode("utf-16"))
    with pytest.raises(SetupError, match="not UTF-8"):
        run(tmp_path)
    assert path.read_bytes() == ORG.encode("utf-16")


def test_the_command_says_what_comes_next_and_creates_nothing(local_install):
    assert "Run `opc init` first" in local_install.manage("connect", "legal", check=False).stderr
    assert list(local_install.folder.iterdir()) == []
    write_org(local_install.folder / ".opc")

    said = local_install.manage("connect", "legal", "--python", "no-such-python").stdout

    assert "Role legal of acme is now a shadow role" in said
    assert "shadow-manage adduser NAME --role legal" in said
    assert not local_install.data.exists()
