"""What `doctor` makes of org files with no engine to ask. tests/engine/ has the verdicts of a real one."""

import pytest

from opc_bridge.doctor.roles import check_roles
from opc_bridge.openopc.org_files import path_of

MARKED = "roles: [{id: legal, name: Légal, preferred_external_agent: shadow}]"


def findings(home, content, org_id="acme", python=None):
    path_of(home, org_id).parent.mkdir(parents=True)
    path_of(home, org_id).write_bytes(content)
    return "\n".join(f"{found.level}: {found.text}" for found in check_roles(home, ["ceo"], False, python))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_an_encoding_that_the_engine_cannot_read(tmp_path, encoding):
    found = findings(tmp_path, MARKED.encode(encoding))
    assert "problem: OpenOPC cannot load" in found
    assert "Save it with the UTF-8 encoding" in found
    assert "is a shadow role" not in found


def test_a_byte_order_mark_is_fine(tmp_path):
    assert "Role legal of acme is a shadow role" in findings(tmp_path, MARKED.encode("utf-8-sig"))


def test_each_place_that_says_shadow_in_vain_is_named(tmp_path):
    content = b"""roles:
    - {id: legal, preferred_agent: shadow}
    - {id: tax, runtime_policy: {agent: shadow}}
    - {id: audit, agent: shadow, preferred_external_agent: shadow}
    """
    path = path_of(tmp_path, "acme")
    found = findings(tmp_path, content)
    assert f"problem: {path}, line 2, says `shadow`, but OpenOPC reads no agent from `preferred_agent`" in found
    assert f"problem: {path}, line 3," in found
    assert f"note: {path}, line 4, can go" in found


def test_a_role_that_is_not_built_in_does_not_pass_as_corporate(tmp_path):
    found = findings(tmp_path, MARKED.encode(), "corporate")
    assert "drops any role that is not built in" in found
    assert "is a shadow role" not in found


def test_a_copied_file_that_kept_its_id(tmp_path):
    assert "Write `organization_id: acme`" in findings(tmp_path, f"organization_id: old\n{MARKED}".encode())


def test_it_says_when_the_engine_could_not_be_asked(tmp_path):
    assert "note: Only the org files' encoding and shape" in findings(
        tmp_path, MARKED.encode(), python="no-such-python"
    )
