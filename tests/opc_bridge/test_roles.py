import pytest

from opc_bridge.openopc.org_files import path_of
from opc_bridge.openopc.roles import MAPPING_FILE, UnclearRoles, find_shadow_roles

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


def write_org(home, content, org_id="acme"):
    path = path_of(home, org_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ("preferred_agent: shadow", "reads no agent from `preferred_agent`"),
        ("Preferred_External_Agent: ' Shadow'", "`Preferred_External_Agent`"),
        ("agents: [codex, shadow]", "`agents`"),
        ("shadow: true", "`shadow`"),
        ("role_type: shadow", "`role_type`"),
        ("runtime_policy: {preferred_external_agent: shadow}", "`runtime_policy.preferred_external_agent`"),
        ("runtime_policy: {execution_strategy:shadow}", "`runtime_policy.execution_strategy:shadow`"),
        ("<<: {agent: shadow}", "from `agent`"),
        ("preferred_external_agent: shadow\n  preferred_external_agent: null", "overrides it"),
        ("preferred_external_agent: shadow\n- id: legal", "overrides it"),
    ],
)
def test_shadow_under_a_key_that_the_engine_drops_refuses_the_run(tmp_path, lines, why):
    write_org(tmp_path, f"roles:\n- id: boss\n- id: legal\n  {lines}\n")

    with pytest.raises(UnclearRoles, match=r"org_acme_config\.yaml, line 4, .* connect legal --org acme") as refusal:
        find_shadow_roles(ORG, tmp_path, "acme")

    assert why in str(refusal.value)
    assert not find_shadow_roles(ORG, tmp_path, "other").ids


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("roles:\n- id: legal\npreferred_external_agent: shadow", "line 3, .* outside every role"),
        ("roles: [{id: legal, preferred_external_agent: shadow}]".encode("utf-16"), "not UTF-8"),
        ("roles: [{id: legal, preferred_external_agent: shadow", "not valid YAML"),
    ],
)
def test_other_files_that_say_shadow_in_vain(tmp_path, content, expected):
    write_org(tmp_path, content)
    with pytest.raises(UnclearRoles, match=expected):
        find_shadow_roles(ORG, tmp_path, "acme")


@pytest.mark.parametrize(
    "role",
    [
        "{id: shadow, name: Shadow, responsibility: shadow, reports_to: shadow, can_spawn: [shadow]}",
        "{id: legal, runtime_policy: {review_role: shadow}, notes: Casts a shadow, shadow: false}",
        "{<<: {preferred_external_agent: shadow}, id: legal, preferred_external_agent: codex}",
        "&self {id: legal, name: shadow, again: *self}",
    ],
)
def test_the_word_may_mean_something_else(tmp_path, role):
    write_org(tmp_path, f"roles: [{role}]")
    assert not find_shadow_roles(ORG, tmp_path, "acme").ids


def test_a_mended_file_counts_at_once_even_if_the_engines_copy_is_older(tmp_path):
    write_org(tmp_path, "roles: [{id: legal, agent: shadow}]")
    with pytest.raises(UnclearRoles):
        find_shadow_roles(ORG, tmp_path, "acme")

    write_org(tmp_path, "roles: [{id: legal, agent: shadow, preferred_external_agent: shadow}]")
    assert find_shadow_roles(ORG, tmp_path, "acme").ids == {"legal"}


def test_an_org_is_found_by_the_id_inside_its_file(tmp_path):
    write_org(tmp_path, "organization_id: inner\nroles: [{id: legal, agent: shadow}]")
    with pytest.raises(UnclearRoles, match="--org acme"):
        find_shadow_roles(ORG, tmp_path, "inner")


def test_a_misspelt_agent_refuses_the_run(tmp_path):
    with pytest.raises(UnclearRoles, match="has the agent 'shadwo'"):
        find_shadow_roles(ORG | {"legal": "shadwo"}, tmp_path, "acme")


def test_a_shadow_role_that_the_corporate_org_drops_refuses_the_run(tmp_path):
    write_org(tmp_path, "roles: [{id: legal, preferred_external_agent: shadow}]", "corporate")
    with pytest.raises(UnclearRoles, match="drops any role that is not built in"):
        find_shadow_roles({"ceo": None}, tmp_path, "corporate")
