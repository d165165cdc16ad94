import pytest

from opc_bridge.openopc.roles import MAPPING_FILE, find_shadow_roles

ORG = {"boss": None, "legal": "codex"}


def write_mapping_file(home, content):
    (home / MAPPING_FILE).parent.mkdir(parents=True)
    (home / MAPPING_FILE).write_bytes(content)


@pytest.mark.parametrize("agent", ["shadow", "Shadow", " shadow ", "SHADOW\n"])
def test_the_agents_name_may_be_typed_in_any_case(agent, tmp_path):
    assert find_shadow_roles(ORG | {"legal": agent}, tmp_path).ids == {"legal"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "roles",
    ["{legal: {title: 法务, preferred_external_agent: shadow}}", "[{id: legal, preferred_external_agent: Shadow}]"],
)
def test_a_role_named_in_the_mapping_file_is_honoured(tmp_path, roles, encoding):
    write_mapping_file(tmp_path, f"roles: {roles}\r\n".encode(encoding))
    found = find_shadow_roles(ORG, tmp_path)
    assert (found.ids, found.problems) == ({"legal"}, ())


def test_a_role_that_the_org_lacks_is_explained(tmp_path):
    write_mapping_file(tmp_path, b"roles: {counsel: {preferred_external_agent: shadow}}")
    found = find_shadow_roles(ORG, tmp_path)
    assert not found.ids
    assert "Its roles are: boss, legal" in found.problems[0]
    assert "- id: counsel" in found.problems[0]


def test_a_broken_mapping_file_stops_the_engine_only_if_it_speaks_of_shadow(tmp_path):
    write_mapping_file(tmp_path, b"roles: {legal: [codex")
    assert not find_shadow_roles(ORG, tmp_path).ids

    (tmp_path / MAPPING_FILE).write_bytes(b"roles: {legal: [shadow")
    with pytest.raises(ValueError, match=r"company_config\.yaml may name shadow roles, but is not valid YAML"):
        find_shadow_roles(ORG, tmp_path)
